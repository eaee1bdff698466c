"""Finds where this process may create cgroups, and keeps one for each sandbox there.

We stay beneath our own cgroups, so that limits on the worker also bind its runs. A sandbox holds a
lock on its cgroup's folder. The kernel drops that lock when the owner dies, which tells a leftover
from a living neighbour's folder across process namespaces too.
"""

import errno
import os
import re
import secrets
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from judgeline.files.locks import try_lock_folder
from judgeline.sandbox.system import UNIFIED, own_cgroups

PREFIX = "judgeline-"
_V1_CONTROLLERS = ("memory", "pids", "cpuacct")

LEAF = "judgeline.processes"
_CONTROLLERS = {"memory", "pids"}
_SCOPE_SECONDS = 5
_MOVE_TRIES = 20


class CgroupUnavailable(Exception):
    def __init__(self, reason: object, version: int) -> None:
        fix = (
            "Run it as root, or boot with systemd.unified_cgroup_hierarchy=1."
            if version == 1
            else "Start it with `systemd-run --user --scope -p Delegate=yes`, give its service "
            "`Delegate=yes`, or give its container a writable /sys/fs/cgroup."
        )
        super().__init__(
            f"Judgeline has no cgroup of its own ({reason}), so memory and processes are limited "
            f"only by sampling, and a program can exceed them. {fix}"
        )


@dataclass(frozen=True)
class Hierarchy:
    version: int
    parents: tuple[Path, ...]
    """The parent cgroups for memory, processes and CPU time.

    Version 2 has the same one three times.
    """


def find_hierarchy() -> Hierarchy:
    own = own_cgroups()
    if all(controller in own for controller in _V1_CONTROLLERS):
        return Hierarchy(1, tuple(own[controller] for controller in _V1_CONTROLLERS))
    if UNIFIED not in own:
        raise CgroupUnavailable("none is mounted", 2)
    try:
        return Hierarchy(2, (delegated_cgroup(),) * 3)
    except OSError as error:
        raise CgroupUnavailable(error, 2) from error


class SandboxCgroup:
    def __init__(self, hierarchy: Hierarchy, owner: str) -> None:
        self.hierarchy = hierarchy
        self.warnings: tuple[str, ...] = ()
        self.loose_limits: tuple[str, ...] = ()
        self._held = ExitStack()
        try:
            for parent in set(hierarchy.parents):
                _sweep(parent)
            while not self._create(re.sub(r"[^A-Za-z0-9_]", "_", owner)[:64] or str(os.getpid())):
                self.remove()
            self._configure(hierarchy.parents[0] / self.name)
        except OSError as error:
            self.remove()
            raise CgroupUnavailable(error, hierarchy.version) from error

    def remove(self) -> None:
        self._held.close()

    def _create(self, label: str) -> bool:
        """Create and lock our cgroups.

        Return False if another process swept one away before it was locked.
        """
        self.name = f"{PREFIX}{label}-{secrets.token_hex(4)}"
        for parent in set(self.hierarchy.parents):
            folder = parent / self.name
            folder.mkdir()
            if not try_lock_folder(folder, self._held) or not folder.exists():
                return False
            self._held.callback(_remove_tree, folder)
        return True

    def _configure(self, memory: Path) -> None:
        if self.hierarchy.version == 1:
            (memory / "memory.swappiness").write_text("0")
            (memory / "memory.oom_control").write_text("0")
            return
        (memory / "cgroup.subtree_control").write_text("+memory +pids")
        if (memory / "memory.swap.max").exists():
            (memory / "memory.swap.max").write_text("0")
        elif not re.search(r"SwapTotal:\s+0 ", Path("/proc/meminfo").read_text()):
            self.loose_limits = ("memory",)
            self.warnings = (
                "The kernel does not count swap, so a program can exceed its memory limit. "
                "Boot with swapaccount=1, or turn swap off.",
            )


def _sweep(parent: Path) -> None:
    for folder in parent.iterdir():
        if re.fullmatch(rf"{PREFIX}\w+-[0-9a-f]{{8}}", folder.name):
            with ExitStack() as held, suppress(PermissionError):
                if try_lock_folder(folder, held):
                    _remove_tree(folder)


def _remove_tree(folder: Path) -> None:
    """Remove a cgroup and those below it. One that is still busy is left for the next sweep."""
    for path, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            Path(path).rmdir()


def delegated_cgroup() -> Path:
    """Return a version 2 cgroup whose children can have limits, or raise `OSError`.

    Such a cgroup may hold no process itself, so those in ours move to a leaf beneath it. Where
    systemd manages our cgroup and has not delegated it, we first ask for a scope of our own.
    """
    folder = own_cgroups()[UNIFIED]
    if folder.name == LEAF:
        folder = folder.parent
    elif _needs_scope(folder):
        folder = _enter_scope() or folder
    if missing := _CONTROLLERS - set((folder / "cgroup.controllers").read_text().split()):
        raise OSError(f"{folder} lacks the {' and '.join(sorted(missing))} controller")
    _enable_controllers(folder)
    return folder


def _needs_scope(folder: Path) -> bool:
    # Leaving a service's cgroup would take us out of reach of its limits and its stop command.
    if not Path("/run/systemd/system").exists() or folder.suffix == ".service":
        return False
    return not {"user.delegate", "trusted.delegate"} & set(os.listxattr(folder))


def _enter_scope() -> Path | None:
    unit = f"judgeline-{secrets.token_hex(4)}.scope"
    command = ["busctl", "--system" if os.geteuid() == 0 else "--user", "call"]
    command += ["org.freedesktop.systemd1", "/org/freedesktop/systemd1"]
    command += ["org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))"]
    properties = [("PIDs", "au", "1", str(os.getpid())), ("Delegate", "b", "true")]
    command += [unit, "fail", str(len(properties)), *chain(*properties), "0"]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=_SCOPE_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return None
    deadline = time.monotonic() + _SCOPE_SECONDS
    while time.monotonic() < deadline:
        if (folder := own_cgroups()[UNIFIED]).name == unit:
            return folder
        time.sleep(0.005)
    return None


def _enable_controllers(folder: Path) -> None:
    for tries_left in reversed(range(_MOVE_TRIES)):
        try:
            (folder / "cgroup.subtree_control").write_text("+memory +pids")
            return
        except OSError as error:
            if error.errno != errno.EBUSY or not tries_left:
                raise
        (folder / LEAF).mkdir(exist_ok=True)
        for process in (folder / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                (folder / LEAF / "cgroup.procs").write_text(process)
