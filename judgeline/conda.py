"""Programs from conda-forge, installed once into the cache folder, without root.

The solver runs in a process of its own, because it takes more memory than a whole stage.
It inherits the lock, so nobody clears a folder that a killed judge's installer still writes to.
"""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from judgeline.announce import announced
from judgeline.cache import cache_folder
from judgeline.errors import HostError
from judgeline.locks import file_lock

CHANNEL = "conda-forge"
_COMPLETE = ".complete"
READABLE_BY_ALL = 0o022
"""The umask for whatever a sandbox's user has to read."""


def environment_folder(name: str, specs: Sequence[str], *, seen_at: str | None = None) -> Path:
    """Other specs give another folder, so an upgrade never changes one that is in use."""
    recipe = "\n".join([*sorted(specs), seen_at or ""])
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
    return cache_folder() / "environments" / f"{name}-{digest}"


def is_installed(prefix: Path) -> bool:
    return (prefix / _COMPLETE).exists()


def ensure_environment(name: str, specs: Sequence[str], *, seen_at: str | None = None) -> Path:
    """`seen_at` is where a sandbox will mount it; the paths written into its files say that."""
    prefix = environment_folder(name, specs, seen_at=seen_at)
    if is_installed(prefix):
        return prefix
    try:
        with (
            announced(f"Installing {name} from {CHANNEL}"),
            file_lock(prefix.with_name(f"{prefix.name}.lock")) as lock,
        ):
            if not is_installed(prefix):
                shutil.rmtree(prefix, ignore_errors=True)
                _install_in_child(name, prefix, seen_at or str(prefix), specs, lock)
                (prefix / _COMPLETE).touch()
    except OSError as error:
        raise HostError(
            "install_failed", f"cannot install {name}: {error.strerror}", private=str(error)
        ) from error
    return prefix


def _install_in_child(
    name: str, prefix: Path, seen_at: str, specs: Sequence[str], lock: int
) -> None:
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(prefix), seen_at, *specs],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        pass_fds=[lock],
        umask=READABLE_BY_ALL,
    )
    if child.returncode:
        cause = child.stdout.strip() or f"the installer ended with status {child.returncode}"
        raise HostError("install_failed", f"cannot install {name} from {CHANNEL}: {cause}")


async def _install(prefix: str, seen_at: str, *specs: str) -> None:
    import rattler

    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        [CHANNEL],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", alternative_target_prefix=seen_at
    )


if __name__ == "__main__":
    import asyncio
    import os

    try:
        asyncio.run(_install(*sys.argv[1:]))
    except Exception as failure:
        print(failure, flush=True)
        os._exit(1)
    # rattler's threads can crash an interpreter that shuts down in the ordinary way.
    os._exit(0)
