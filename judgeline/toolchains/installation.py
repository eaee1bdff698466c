"""Putting a toolchain's environment on this machine, and showing it to a sandbox."""

import hashlib
import os
import subprocess
from pathlib import Path

from judgeline import conda
from judgeline.errors import HostError
from judgeline.locks import file_lock
from judgeline.sandbox.interface import Mount
from judgeline.text import readable
from judgeline.toolchains.record import TOOLCHAIN_FOLDER, Command, Environment, Toolchain

_PREPARE_SECONDS = 1800


def folder_of(environment: Environment) -> Path:
    return environment.folder or conda.environment_folder(
        environment.name, environment.packages, seen_at=TOOLCHAIN_FOLDER
    )


def is_installed(environment: Environment) -> bool:
    if environment.folder:
        return environment.folder.is_dir()
    return _prepared_mark(environment).exists()


def install(environment: Environment) -> Path:
    if is_installed(environment):
        return folder_of(environment)
    if environment.folder:
        raise HostError("broken_toolchain", f"the folder of {environment.name} does not exist")
    folder = conda.ensure_environment(
        environment.name, environment.packages, seen_at=TOOLCHAIN_FOLDER
    )
    with file_lock(folder / ".preparing"):
        if not is_installed(environment):
            _prepare(environment, folder)
            _prepared_mark(environment).touch()
    return folder


def mounts_for(toolchain: Toolchain, command: Command) -> tuple[Mount, ...]:
    """Nothing for a command that needs no toolchain, such as a static binary."""
    if not command.mentions(TOOLCHAIN_FOLDER):
        return ()
    folder = install(toolchain.environment)
    return (Mount(folder, TOOLCHAIN_FOLDER),)


def require_program(toolchain: Toolchain, path: str) -> None:
    """A missing compiler or interpreter must never look like the contestant's fault."""
    below = path.removeprefix(f"{TOOLCHAIN_FOLDER}/")
    # A link may hold a path that only makes sense inside the sandbox.
    if below != path and not os.path.lexists(folder_of(toolchain.environment) / below):
        raise HostError("broken_toolchain", f"{toolchain.id} lacks {below} on this machine")


def _prepared_mark(environment: Environment) -> Path:
    digest = hashlib.sha256(environment.prepare.encode()).hexdigest()[:8]
    return folder_of(environment) / f".prepared-{digest}"


def _prepare(environment: Environment, folder: Path) -> None:
    failure = f"cannot prepare {environment.name}"
    try:
        subprocess.run(
            ["/bin/sh", "-ec", environment.prepare],
            cwd=folder,
            env={"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PREPARE_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        output = readable((error.output or b"")[-2000:])
        raise HostError("install_failed", f"{failure}: {output}") from error
