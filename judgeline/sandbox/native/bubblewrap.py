"""Finds bubblewrap, and describes the jail to it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from judgeline.errors import HostError
from judgeline.sandbox.system import SANDBOX_ID, SYSTEM_PATHS

OLDEST_VERSION = (0, 5)
PACKAGES = ("bubblewrap=0.11",)
_DEVICES = ("null", "zero", "full", "random", "urandom")
_DEVICE_LINKS = {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}
_CAPABILITIES = (
    "SYS_ADMIN",
    "SYS_CHROOT",
    "SYS_NICE",
    "SYS_PTRACE",
    "SETUID",
    "SETGID",
    "SETPCAP",
    "KILL",
    "CHOWN",
    "FOWNER",
    "DAC_OVERRIDE",
)


@cache
def find_bubblewrap(cache_folder: Path) -> Path:
    if (found := shutil.which("bwrap")) and _is_suitable(Path(found)):
        return Path(found)
    from judgeline.conda.environments import ensure_environment

    try:
        return ensure_environment(cache_folder, "bubblewrap", PACKAGES) / "bin" / "bwrap"
    except HostError as error:
        raise HostError(
            "no_bubblewrap",
            f"The native sandbox needs bubblewrap 0.5 or later, not set-user-id ({error}). "
            "Install the system's package, for example with `sudo apt-get install bubblewrap`.",
        ) from error


def _is_suitable(program: Path) -> bool:
    if program.stat().st_mode & 0o4000:
        return False  # A set-user-id bubblewrap grants no capabilities inside the jail.
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return tuple(map(int, re.findall(r"\d+", answer.stdout))) >= OLDEST_VERSION


def jail_options(launcher: Path, etc_files: Mapping[str, int]) -> Iterator[str]:
    """Yield bubblewrap's options.

    `etc_files` has a descriptor with the content of each of `ETC_FILES`.
    """
    yield from ("--unshare-pid", "--as-pid-1", "--unshare-net", "--unshare-ipc", "--unshare-uts")
    if os.geteuid() != 0:
        yield from ("--unshare-user", "--uid", str(SANDBOX_ID), "--gid", str(SANDBOX_ID))
    yield from ("--cap-drop", "ALL")
    for capability in _CAPABILITIES:
        yield from ("--cap-add", f"CAP_{capability}")
    # A container moves these into its root, which costs less than binding all that is below them.
    for folder in ("/usr", "/etc", "/dev"):
        yield from ("--perms", "0755", "--tmpfs", folder)
    for folder in ("/dev/shm", "/container"):
        yield from ("--perms", "0755", "--dir", folder)
    for path in map(Path, SYSTEM_PATHS):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            yield from ("--ro-bind", str(path), str(path))
    for name, descriptor in etc_files.items():
        yield from ("--perms", "0444", "--file", str(descriptor), f"/etc/{name}")
    yield from ("--symlink", "/.passwd", "/etc/passwd")  # Each container writes its own /.passwd.
    for name in _DEVICES:
        yield from ("--dev-bind", f"/dev/{name}", f"/dev/{name}")
    for name, number in _DEVICE_LINKS.items():
        yield from ("--symlink", f"/proc/self/fd{number}", f"/dev/{name}")
    yield from ("--proc", "/proc", "--ro-bind", "/", "/host")
    yield from ("--ro-bind", str(launcher), "/launcher", "--chdir", "/")
