"""Putting a toolchain's environment on this machine, and showing it to a sandbox."""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from judgeline.conda import environments
from judgeline.errors import HostError
from judgeline.files.locks import file_lock
from judgeline.files.text import readable
from judgeline.model.base import MIB
from judgeline.sandbox.interface import Mount
from judgeline.toolchains.record import TOOLCHAIN_FOLDER, Command, Environment, Toolchain

_SCRIPT_SECONDS = 1800
_OPTIMISING_BUILD = 10


def folder_of(environment: Environment) -> Path:
    return environment.folder or environments.environment_folder(
        environment.cache_folder, environment.name, environment.packages, seen_at=TOOLCHAIN_FOLDER
    )


def is_installed(environment: Environment) -> bool:
    if environment.image:
        return True  # Only the sandbox can tell whether an image is there, at the first run.
    if environment.folder:
        return environment.folder.is_dir()
    if environment.prepare:
        return _mark(environment, environment.prepare).exists()
    return environments.is_installed(folder_of(environment))


def install(environment: Environment) -> Path:
    if is_installed(environment):
        return folder_of(environment)
    if environment.folder:
        raise HostError(
            "broken_toolchain",
            f"the folder of {environment.name} does not exist",
            private=str(environment.folder),
        )
    folder = environments.ensure_environment(
        environment.cache_folder, environment.name, environment.packages, seen_at=TOOLCHAIN_FOLDER
    )
    _run_once(environment, environment.prepare, f"Preparing {environment.name}")
    return folder


def optimise(environment: Environment, *, wait: bool = True) -> None:
    install(environment)
    activity = f"Making {environment.name} builds quicker"
    _run_once(environment, environment.optimise, activity, wait=wait)


def optimise_if_due(environment: Environment) -> None:
    """Count a build, and run the optimising script once it is due.

    A failure, as in a folder that is mounted read-only, only leaves builds slower. No build waits
    for another process that is running the script, since that one may be frozen.
    """
    if not environment.optimise:
        return
    install(environment)
    mark = _mark(environment, environment.optimise)
    with suppress(HostError, OSError):
        if not mark.exists() and is_due(mark.with_suffix(".wanted"), _OPTIMISING_BUILD):
            optimise(environment, wait=False)


def version_of(environment: Environment) -> str | None:
    """Return the version of the environment's first package, without installing anything.

    An operator's own packages have no lock, so theirs is known only where they are installed.
    """
    if environment.version or not environment.packages:
        return environment.version
    lock = environments.lock_for(environment.name, environment.packages)
    packages = lock.packages if lock else environments.installed_packages(folder_of(environment))
    wanted = re.split(r"[^\w.-]", environment.packages[0])[0]
    named = (path.partition("/")[2].rsplit("-", 2) for path in packages)
    return next((version for name, version, _ in named if name == wanted), None)


def fingerprint(toolchain: Toolchain) -> str:
    """Identify what is installed, so that different installations of one record share no builds."""
    environment = toolchain.environment
    if environment.packages:
        recipe = environment.cache_folder, environment.name, environment.packages
        return repr(sorted(environments.packages_of(*recipe, seen_at=TOOLCHAIN_FOLDER).items()))
    if not environment.folder or not toolchain.build:
        return ""
    # The operator's folder may be all of /usr, so only the files that the build names are read.
    arguments, _ = toolchain.fill(toolchain.build, MIB, sources=(), entry="", precompiled=())
    inside = (word for word in arguments if word.startswith(f"{TOOLCHAIN_FOLDER}/"))
    files = (environment.folder / Path(word).relative_to(TOOLCHAIN_FOLDER) for word in inside)
    stats = ((file, file.stat()) for file in files if file.is_file())
    return repr([_digest(file, (stat.st_ctime_ns, stat.st_size)) for file, stat in stats])


@cache
def _digest(file: Path, _stamped: tuple[int, int]) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def mounts_for(toolchain: Toolchain, command: Command) -> tuple[Mount, ...]:
    """Return the toolchain's mount, unless the command needs none, as a static binary does not."""
    if toolchain.environment.image:
        return ()
    if command is toolchain.run and not command.mentions(TOOLCHAIN_FOLDER):
        return ()
    return (Mount(install(toolchain.environment), TOOLCHAIN_FOLDER),)


def require_program(toolchain: Toolchain, path: str) -> None:
    """Raise `HostError` for a missing compiler or interpreter, which is no contestant's fault."""
    if toolchain.environment.image:
        return  # The sandbox fails a run whose program is missing.
    below = path.removeprefix(f"{TOOLCHAIN_FOLDER}/")
    # A link may hold a path that only makes sense inside the sandbox.
    if below != path and not os.path.lexists(folder_of(toolchain.environment) / below):
        raise HostError("broken_toolchain", f"{toolchain.id} lacks {below} on this machine")


def _mark(environment: Environment, script: str) -> Path:
    """Return the path of a file that exists once the script has run to its end."""
    digest = hashlib.sha256("".join([script, *environment.files.values()]).encode()).hexdigest()[:8]
    return folder_of(environment) / f".prepared-{digest}"


def _run_once(environment: Environment, script: str, activity: str, *, wait: bool = True) -> None:
    mark = _mark(environment, script)
    if script and not mark.exists():
        with (
            environments.announced(activity),
            file_lock(mark.with_suffix(".lock"), wait=wait) as lock,
        ):
            if not mark.exists():
                _write_files(environment)
                _run(environment, script, lock)
                environments.mark_finished(mark)


def _write_files(environment: Environment) -> None:
    for name, text in environment.files.items():
        path = folder_of(environment) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def _run(environment: Environment, script: str, lock: int) -> None:
    folder = folder_of(environment)
    try:
        subprocess.run(
            ["/bin/sh", "-ec", script],
            cwd=folder,
            env={"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[lock],
            umask=environments.READABLE_BY_ALL,
            timeout=_SCRIPT_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        output = readable((error.output or b"")[-2000:])
        raise HostError("install_failed", f"cannot prepare {environment.name}: {output}") from error


def is_due(tally: Path, every: int) -> bool:
    """Count one more build, over all processes, and return True for each `every`-th.

    This decides when to pay for something that makes later builds quicker, and only one build pays.
    """
    tally.parent.mkdir(parents=True, exist_ok=True)
    with tally.open("ab", buffering=0) as file:
        file.write(b".")
        return file.tell() % every == 0
