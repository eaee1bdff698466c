"""Runs the sandbox suite's specimens and shell lines, and gathers what they print."""

import os
import select
from dataclasses import dataclass, replace

import pytest

from judgeline.model.base import MIB
from judgeline.sandbox.interface import Mount, RunFacts, RunLimits, RunSpec
from judgeline.sandbox.native import cgroups

PATIENCE_SECONDS = 120
ROOMY = RunLimits(cpu_ms=60_000, wall_ms=PATIENCE_SECONDS * 1000, memory_bytes=256 * MIB)

on_the_hosts_kernel = pytest.mark.parametrize(
    "run", ["native", "docker", "native-without-cgroup"], indirect=True
)
"""For a promise that gVisor does not make: see docs/docker.md."""


@dataclass(frozen=True)
class Finished:
    facts: RunFacts
    stdout: str
    stderr: str


class Runner:
    def __init__(self, sandbox, specimens):
        self.sandbox = sandbox
        self.specimens = specimens
        self.is_gvisor = sandbox.isolation.startswith("gvisor")

    def spec(self, *argv, mounts=(), **changes):
        """A change may name a field of the spec or of its limits."""
        limits = {name: changes.pop(name) for name in vars(ROOMY) if name in changes}
        changes.setdefault("environment", {"PATH": "/specimens:/usr/bin:/bin"})
        command = argv[0] if argv[0].startswith("/") else f"/specimens/{argv[0]}"
        return RunSpec(
            (command, *map(str, argv[1:])),
            replace(ROOMY, **limits),
            mounts=(Mount(self.specimens, "/specimens"), *mounts),
            **changes,
        )

    def start(self, *argv, **changes):
        return self.sandbox.start(self.spec(*argv, **changes))

    def __call__(self, *argv, **changes):
        with self.start(*argv, **changes) as container:
            return finish(container)

    def shell(self, line, **changes):
        return self("/bin/sh", "-c", line, **changes)

    def allows(self, *call, **changes):
        return {"allowed\n": True, "refused\n": False}[self("guard", *call, **changes).stdout]


def finish(container):
    stdout, stderr = read_to_end(container.stdout), read_to_end(container.stderr)
    return Finished(container.wait(), stdout.decode(), stderr.decode())


def is_readable(descriptor, seconds=PATIENCE_SECONDS):
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(seconds * 1000))


def read_some(descriptor):
    assert is_readable(descriptor)
    return os.read(descriptor, 65536)


def read_to_end(descriptor):
    return b"".join(iter(lambda: read_some(descriptor), b""))


def deny_cgroups(monkeypatch):
    monkeypatch.setattr(cgroups, "own_cgroups", dict)


def public_folder(path, **files):
    path.mkdir(exist_ok=True)
    path.chmod(0o755)
    for name, text in files.items():
        (path / name).write_text(text)
        (path / name).chmod(0o644)
    return path
