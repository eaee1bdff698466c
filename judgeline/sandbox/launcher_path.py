"""Where the compiled launcher is."""

import os
from pathlib import Path

from judgeline.errors import HostError


def launcher_path() -> Path:
    built = Path(__file__).parent / "bin" / "launcher"
    path = Path(os.environ.get("JUDGELINE_LAUNCHER") or built).absolute()
    if not os.access(path, os.X_OK):
        raise HostError(
            "no_launcher",
            f"The sandbox's launcher is missing at {path}. Install make, a C compiler and a static "
            "C library (Debian: build-essential; Fedora: gcc glibc-static), then reinstall "
            "Judgeline (`make setup`).",
        )
    return path
