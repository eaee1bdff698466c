"""The host's processes, as /proc shows them.

A process may end while it is listed. `glob.glob` passes over that, where `Path.glob` raises.
"""

import glob
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

_START_TIME_FIELD = 19


def naming_itself(name):
    """A line of Python. The kernel keeps 15 bytes of a name."""
    return f"import ctypes; ctypes.CDLL(None).prctl(15, {name.encode()})\n"


def process_named(name):
    for path in map(Path, glob.glob("/proc/[0-9]*/comm")):  # noqa: PTH207
        with suppress(OSError):
            if path.read_bytes() == f"{name}\n".encode():
                return int(path.parent.name)
    return None


def parent_of(pid):
    return int(re.search(r"(?m)^PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def _stat_after_name(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def state_of(pid):
    return _stat_after_name(pid)[0]


def with_start_ticks(pids):
    """Pairs each id that runs with its start, since the kernel soon gives an id to another."""
    found = set()
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            if (fields := _stat_after_name(pid))[0] != "Z":
                found.add((pid, int(fields[_START_TIME_FIELD])))
    return found


def is_running(pid):
    try:
        return state_of(pid) != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants(pid):
    """Parents come before their children."""
    children = []
    for listing in map(Path, glob.glob(f"/proc/{pid}/task/*/children")):  # noqa: PTH207
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, listing.read_text().split())
    return [*children, *(further for child in children for further in descendants(child))]


def family_of(pid):
    return [pid, *descendants(pid)]


@contextmanager
def spinning(core, count):
    """Other processes that want the core. Each stops by itself if we do not."""
    line = f"import os, time; os.sched_setaffinity(0, [{core}]); print(flush=True)\n"
    line += "while time.process_time() < 60: pass"
    command = [sys.executable, "-S", "-c", line]
    # Linux may share a core equally between sessions, so each needs a session of its own.
    others = [
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        for _ in range(count)
    ]
    try:
        for other in others:
            other.stdout.readline()
        yield
    finally:
        for other in others:
            other.kill()
            other.communicate()
