"""Programs from conda-forge, installed once into the cache folder, without root.

An environment that has a lock gets exactly its packages; any other is solved when it is installed.
The installer runs in a process of its own, because it takes more memory than a whole stage. It
inherits the file lock, so nobody clears a folder that a killed judge's installer still writes to.
"""

import ctypes
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from judgeline.errors import HostError
from judgeline.files.locks import file_lock
from judgeline.model.base import Frozen

CHANNEL = "conda-forge"
_COMPLETE = ".complete"
_INSTALLER = "judgeline.conda.installer"
READABLE_BY_ALL = 0o022
"""The umask for whatever a sandbox's user has to read."""

LOCK_FOLDER = Path(__file__).with_name("locks")
LOCKED_MACHINE = "x86_64"


class LockFile(Frozen):
    """Every package of an environment, by name, version, build and hash, but not by host.

    A lock is found by the environment's name. It holds only for the specs and the processor that
    it was made for, so an operator who asks for other packages gets a freshly solved environment.
    """

    specs: tuple[str, ...]
    """The package specs that were asked for, sorted."""
    host_needs: tuple[str, ...]
    """What the packages ask of the machine, such as `__glibc >=2.34`."""
    packages: dict[str, str]
    """The SHA-256 of each `SUBDIR/NAME-VERSION-BUILD.EXTENSION`."""


def lock_for(name: str, specs: Sequence[str]) -> LockFile | None:
    lock = _read_lock(LOCK_FOLDER / f"{name}.json")
    fits = lock and lock.specs == tuple(sorted(specs)) and platform.machine() == LOCKED_MACHINE
    return lock if fits else None


@cache
def _read_lock(file: Path) -> LockFile | None:
    return LockFile.model_validate_json(file.read_bytes()) if file.exists() else None


def environment_folder(
    cache_folder: Path, name: str, specs: Sequence[str], *, seen_at: str | None = None
) -> Path:
    """Return an environment's folder.

    Other packages give another folder, so an upgrade never changes one that is in use.
    """
    lock = lock_for(name, specs)
    recipe = "\n".join([*sorted(lock.packages.values() if lock else specs), seen_at or ""])
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
    return cache_folder / "environments" / f"{name}-{digest}"


def is_installed(prefix: Path) -> bool:
    return (prefix / _COMPLETE).exists()


def ensure_environment(
    cache_folder: Path, name: str, specs: Sequence[str], *, seen_at: str | None = None
) -> Path:
    """Install the environment unless it is there, and return its folder.

    `seen_at` is where a sandbox will mount it, and so is the path that is written into its files.
    """
    prefix = environment_folder(cache_folder, name, specs, seen_at=seen_at)
    if is_installed(prefix):
        return prefix
    downloads = cache_folder / "downloads"
    try:
        with (
            announced(f"Installing {name} from {CHANNEL}"),
            file_lock(prefix.with_name(f"{prefix.name}.lock")) as held_lock,
        ):
            if not is_installed(prefix):
                shutil.rmtree(prefix, ignore_errors=True)
                _install_in_child(name, prefix, downloads, seen_at or str(prefix), specs, held_lock)
                mark_finished(prefix / _COMPLETE)
    except OSError as error:
        raise HostError(
            "install_failed", f"cannot install {name}: {error.strerror}", private=str(error)
        ) from error
    return prefix


def mark_finished(mark: Path) -> None:
    """Create the file that says that some work is finished, once that work is on the disk.

    A power cut could otherwise keep the mark and leave a header or a module empty, and right
    programs would be blamed for that.
    """
    folder = os.open(mark.parent, os.O_DIRECTORY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(folder) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(folder)
    mark.touch()


def packages_of(
    cache_folder: Path, name: str, specs: Sequence[str], *, seen_at: str | None = None
) -> dict[str, str]:
    """Return an environment's packages and their hashes. Without a lock, this installs them."""
    if lock := lock_for(name, specs):
        return lock.packages
    prefix = ensure_environment(cache_folder, name, specs, seen_at=seen_at)
    return _installed_at(prefix, (prefix / _COMPLETE).stat().st_mtime_ns)


def installed_packages(prefix: Path) -> dict[str, str]:
    records = (json.loads(file.read_bytes()) for file in (prefix / "conda-meta").glob("*.json"))
    return dict(sorted((f"{r['subdir']}/{r['fn']}", r.get("sha256", "")) for r in records))


@cache
def _installed_at(prefix: Path, _completed_ns: int) -> dict[str, str]:
    return installed_packages(prefix)


def _install_in_child(
    name: str, prefix: Path, downloads: Path, seen_at: str, specs: Sequence[str], held_lock: int
) -> None:
    lock = lock_for(name, specs)
    child = subprocess.run(
        [sys.executable, "-P", "-m", _INSTALLER, str(prefix), str(downloads), seen_at, *specs],
        input=lock.model_dump_json() if lock else "",
        stdout=subprocess.PIPE,
        text=True,
        pass_fds=[held_lock],
        umask=READABLE_BY_ALL,
    )
    if child.returncode:
        cause = child.stdout.strip() or f"the installer ended with status {child.returncode}"
        raise HostError("install_failed", f"cannot install {name} from {CHANNEL}: {cause}")


@contextmanager
def announced(activity: str, every_seconds: float = 10) -> Iterator[None]:
    """Announce slow work on stderr, and repeat the announcement for as long as the work lasts."""
    started, done = time.monotonic(), threading.Event()

    def remind() -> None:
        while not done.wait(every_seconds):
            _say(f"{activity}: {time.monotonic() - started:.0f} s so far...")

    _say(f"{activity} (once)...")
    reminder = threading.Thread(target=remind, daemon=True)
    reminder.start()
    try:
        yield
    finally:
        done.set()
        reminder.join()


def _say(text: str) -> None:
    over_progress_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(over_progress_line + text, file=sys.stderr, flush=True)
