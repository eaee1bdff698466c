"""The entry point of the native back end, and the resource limits that its runs inherit from us."""

import os
import resource
import threading
from collections.abc import Sequence

from judgeline.errors import HostError, InfrastructureError
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.interface import Container, RunSpec
from judgeline.sandbox.native.cgroups import CgroupUnavailable, Hierarchy, find_hierarchy
from judgeline.sandbox.native.container import NativeContainer
from judgeline.sandbox.native.jail import start_jail

_LEAST_FILES = 1024
# All of a user's threads count together: a compiler or a JVM on each core, and the servers.
_LEAST_THREADS = 256 * len(os.sched_getaffinity(0)) + 1024
# Each limit has its flag for `ulimit`, its name in systemd, and the least value that does no harm.
_NEEDS = {
    resource.RLIMIT_STACK: ("s", "STACK", None),
    resource.RLIMIT_AS: ("v", "AS", None),
    resource.RLIMIT_DATA: ("d", "DATA", None),
    resource.RLIMIT_FSIZE: ("f", "FSIZE", None),
    resource.RLIMIT_CPU: ("t", "CPU", None),
    resource.RLIMIT_NPROC: ("u", "NPROC", _LEAST_THREADS),
    resource.RLIMIT_NOFILE: ("n", "NOFILE", _LEAST_FILES),
}


class NativeSandbox:
    shares_pipes = True

    def __init__(self, settings: JudgeSettings, owner: str = "") -> None:
        self._settings, self._owner = settings, owner
        self._lock = threading.Lock()
        self._closed = False
        self._hierarchy: Hierarchy | None
        lift_soft_limits()
        try:
            self._hierarchy = find_hierarchy()
            self._jail = start_jail(self._hierarchy, settings, owner)
        except CgroupUnavailable as error:
            self._hierarchy = None
            self._jail = start_jail(None, settings, owner)
            self.isolation = "native/no-cgroup"
            self.warnings: tuple[str, ...] = (str(error),)
            self.loose_limits: tuple[str, ...] = ("memory", "processes")
        else:
            self.isolation = f"native/cgroup-v{self._hierarchy.version}"
            self.warnings = self._jail.warnings
            self.loose_limits = self._jail.loose_limits
        self.warnings += ceiling_warnings()

    def start(self, spec: RunSpec) -> Container:
        try:
            return NativeContainer(spec, self._send)
        except OSError as error:
            raise HostError("sandbox_failed", f"The sandbox cannot start a run: {error}") from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._jail.close()

    def _send(self, descriptors: Sequence[int]) -> None:
        with self._lock:
            if self._closed:
                raise InfrastructureError("sandbox_failed", "The sandbox is closed.")
            if self._jail.send(descriptors):
                return
            self._jail.close()
            try:
                self._jail = start_jail(self._hierarchy, self._settings, self._owner)
            except CgroupUnavailable as error:
                message = f"The sandbox cannot make a new cgroup: {error.__cause__}"
                raise HostError("sandbox_failed", message) from error
            if not self._jail.send(descriptors):
                raise HostError("sandbox_failed", "The sandbox's launcher keeps dying.")


def lift_soft_limits() -> None:
    """Raise the soft limits on the counts that runs share with us when we are not root.

    A user namespace keeps its creator's soft limits as ceilings, so the launcher could not raise
    them. Also, we can pass a descriptor only while our user has fewer in flight than we may have
    open.
    """
    for limit in (resource.RLIMIT_NPROC, resource.RLIMIT_SIGPENDING, resource.RLIMIT_NOFILE):
        _, ceiling = resource.getrlimit(limit)
        resource.setrlimit(limit, (ceiling, ceiling))


def ceiling_warnings() -> tuple[str, ...]:
    warnings = []
    for limit, (flag, name, least) in _NEEDS.items():
        _, ceiling = resource.getrlimit(limit)
        if ceiling != resource.RLIM_INFINITY and (least is None or ceiling < least):
            warnings.append(
                f"Programs inherit a hard `ulimit -{flag}`, so a right one may fail. Start from a "
                f"shell without it, or set Limit{name}={least or 'infinity'} in the service."
            )
    return tuple(warnings)
