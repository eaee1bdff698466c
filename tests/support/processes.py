"""Finding a test's own program from outside its container."""

import re
from contextlib import suppress
from pathlib import Path


def naming_itself(name):
    """A line of Python. The kernel keeps 15 bytes of a name."""
    return f"import ctypes; ctypes.CDLL(None).prctl(15, {name.encode()})\n"


def process_named(name):
    for path in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if path.read_bytes() == f"{name}\n".encode():
                return int(path.parent.name)
    return None


def parent_of(pid):
    return int(re.search(r"(?m)^PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
