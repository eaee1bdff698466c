"""The bubblewrap jail that holds the resident launcher, and advice for when it cannot start."""

import logging
import os
import platform
import re
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from judgeline.errors import HostError, InfrastructureError
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.interface import RunLimits, RunSpec
from judgeline.sandbox.native.bubblewrap import find_bubblewrap, jail_options
from judgeline.sandbox.native.cgroups import Hierarchy, SandboxCgroup
from judgeline.sandbox.native.container import NativeContainer
from judgeline.sandbox.system import ETC_FILES, SHARED_USER, memory_file, users_for_runs
from judgeline.sandbox.wire import launcher_path

_PROBE = RunSpec(("/bin/sh",), RunLimits(10_000, 10_000, 64 << 20), held=True)
_LOG_BYTES = 4096
_START_TRIES = 5
_MOUNTS_CHANGED = re.compile(r"bind mount .{0,4096}/host\b")

logger = logging.getLogger(__name__)

OLDEST_KERNEL = (5, 12)

_BLOCKS_ON_USER_NAMESPACES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0", "AppArmor blocks"),
    ("kernel.unprivileged_userns_clone", "0", "1", "The kernel blocks"),
    ("user.max_user_namespaces", "0", "15000", "The kernel allows no"),
)


class Jail:
    """The launcher cleans up when our socket closes, so nothing outlives even a killed owner."""

    def __init__(self, hierarchy: Hierarchy | None, settings: JudgeSettings, owner: str) -> None:
        with ExitStack() as cleanup:
            cgroup = SandboxCgroup(hierarchy, owner) if hierarchy else None
            if cgroup:
                cleanup.callback(cgroup.remove)
            self.warnings = cgroup.warnings if cgroup else ()
            self.loose_limits = cgroup.loose_limits if cgroup else ()
            self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            cleanup.enter_context(self._socket)
            log = memory_file("log")
            cleanup.callback(os.close, log)
            with theirs:
                process = _spawn(theirs.fileno(), cgroup, log, settings)
            cleanup.callback(process.wait)
            cleanup.callback(self._socket.shutdown, socket.SHUT_RDWR)
            self._check_health(log)
            self._cleanup = cleanup.pop_all()
            self._process, self._log = process, log

    def send(self, descriptors: Sequence[int]) -> bool:
        """Send a run's descriptors to the launcher. Return False if the launcher is gone."""
        with suppress(ConnectionError):
            if self._socket.fileno() >= 0:
                return bool(socket.send_fds(self._socket, [b"run"], descriptors))
        return False

    def close(self) -> None:
        if self._socket.fileno() < 0:
            return
        with self._cleanup:
            self._socket.shutdown(socket.SHUT_RDWR)
            status, complaint = self._process.wait(), _complaint_in(self._log)
            if status or complaint:
                logger.warning("The sandbox's launcher ended with status %d. %s", status, complaint)

    def _check_health(self, log: int) -> None:
        """Make one whole container, so that a host that cannot is found out before any run."""
        if self._socket.recv(16) != b"ready":
            raise HostError("sandbox_unavailable", explain_failure(_complaint_in(log)))
        try:
            with NativeContainer(_PROBE, self.send):
                pass
        except InfrastructureError as error:
            raise HostError("sandbox_unavailable", explain_failure(str(error))) from error


def start_jail(hierarchy: Hierarchy | None, settings: JudgeSettings, owner: str) -> Jail:
    """Start a jail, with retries.

    Bubblewrap gives up if a mount vanishes while it copies the host's, as Docker's mounts often do.
    """
    for _ in range(_START_TRIES - 1):
        try:
            return Jail(hierarchy, settings, owner)
        except HostError as error:
            if not _MOUNTS_CHANGED.search(str(error)):
                raise
    return Jail(hierarchy, settings, owner)


def _complaint_in(log: int) -> str:
    return os.pread(log, _LOG_BYTES, 0).decode(errors="replace").strip()


def _spawn(
    connection: int, cgroup: SandboxCgroup | None, log: int, settings: JudgeSettings
) -> subprocess.Popen[bytes]:
    launcher = launcher_path(settings)
    with ExitStack() as stack:
        etc_files = {name: memory_file(name) for name in ETC_FILES}
        for name, descriptor in etc_files.items():
            stack.callback(os.close, descriptor)
            os.pwrite(descriptor, ETC_FILES[name].encode(), 0)
        command = [str(find_bubblewrap(settings.cache)), *jail_options(launcher, etc_files)]
        users = users_for_runs() if os.geteuid() == 0 else SHARED_USER
        command += ["/launcher", "resident", *map(str, (connection, users.start, len(users)))]
        inherited = [connection, *etc_files.values()]
        if cgroup:
            folders = [os.open(parent, os.O_DIRECTORY) for parent in cgroup.hierarchy.parents]
            for folder in folders:
                stack.callback(os.close, folder)
            command += [str(cgroup.hierarchy.version), cgroup.name, *map(str, folders)]
            inherited += folders
        # A session of its own keeps a terminal's Ctrl-C from killing it before it has cleaned up.
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=inherited,
            env={},
            start_new_session=True,
        )


def explain_failure(complaint: str, proc: Path = Path("/proc")) -> str:
    return f"The native sandbox cannot start ({complaint.rstrip('.')}). {_remedy(complaint, proc)}"


def _remedy(complaint: str, proc: Path) -> str:
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < OLDEST_KERNEL:
        return "It needs Linux 5.12 or later: upgrade the kernel, or use `--sandbox docker`."
    for setting, blocking, allowing, cause in _BLOCKS_ON_USER_NAMESPACES:
        file = proc / "sys" / setting.replace(".", "/")
        if os.geteuid() != 0 and file.exists() and file.read_text().strip() == blocking:
            return (
                f"{cause} user namespaces for ordinary users. Run `sudo sysctl -w "
                f"{setting}={allowing}`, and put that setting in /etc/sysctl.d to keep it."
            )
    if re.search(r"\bproc\b", complaint) and " /proc/" in (proc / "self" / "mountinfo").read_text():
        return (
            "Parts of /proc are masked, so the kernel refuses to mount a new one. Give Docker "
            "`--security-opt systempaths=unconfined`, or a pod `procMount: Unmasked`."
        )
    return (
        "It has to create namespaces and mounts. In a container or a pod, give it what "
        "docs/deployment.md lists for workers, or `--privileged`. Or use `--sandbox docker`."
    )
