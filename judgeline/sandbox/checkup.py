"""Finding out what a back end enforces on this host, by running programs that break limits."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from judgeline.errors import InfrastructureError
from judgeline.model.base import MIB
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.backends import open_sandbox
from judgeline.sandbox.interface import RunFacts, RunLimits, RunSpec, Sandbox, Stop

_ROOMY = RunLimits(cpu_ms=30_000, wall_ms=60_000, memory_bytes=256 * MIB)


@dataclass(frozen=True)
class _Probe:
    name: str
    line: str
    """A shell command. Where no limit holds, it ends by itself before it has used much."""
    limits: RunLimits
    passes: Callable[[RunFacts], bool]


_PROBES = (
    _Probe(
        "isolation",
        'test "$(id -u)" != 0 && test ! -w / && test -w /tmp && test ! -e /etc/shadow',
        _ROOMY,
        lambda facts: facts.exit_code == 0,
    ),
    _Probe(
        "CPU time",
        "i=0; while [ $i -lt 5000000 ]; do i=$((i + 1)); done",
        replace(_ROOMY, cpu_ms=20),
        lambda facts: facts.stopped is Stop.CPU_LIMIT,
    ),
    _Probe(
        "wall time",
        "sleep 10",
        replace(_ROOMY, wall_ms=20),
        lambda facts: facts.stopped is Stop.WALL_LIMIT,
    ),
    _Probe(
        "memory",
        "x=0123456789abcdef; for i in $(seq 23); do x=$x$x; done; sleep 1",
        replace(_ROOMY, memory_bytes=32 * MIB),
        lambda facts: facts.out_of_memory,
    ),
    _Probe(
        "processes",
        "for i in $(seq 100); do sleep 10 & done; sleep 1",
        replace(_ROOMY, processes=4),
        lambda facts: facts.exit_code != 0,
    ),
)


@dataclass(frozen=True)
class Checkup:
    sandbox: str
    isolation: str | None
    checks: dict[str, bool]
    partly_enforced: tuple[str, ...] = ()
    """The checks that passed, though a program can exceed their limits."""
    warnings: tuple[str, ...] = ()
    """What is enforced only in part, with the fix. A worker refuses such a host."""
    problem: str | None = None
    """Why nothing can be judged here, with the fix."""


def check_host(backend: str, settings: JudgeSettings) -> Checkup:
    try:
        with closing(open_sandbox(backend, settings)) as sandbox:
            return check_sandbox(backend, sandbox)
    except InfrastructureError as error:
        return Checkup(backend, None, {}, problem=str(error))


def check_sandbox(backend: str, sandbox: Sandbox) -> Checkup:
    checks = {probe.name: probe.passes(_run(sandbox, probe)) for probe in _PROBES}
    failed = ", ".join(name for name, passed in checks.items() if not passed)
    problem = f"The sandbox starts, but does not enforce: {failed}. Try another `--sandbox`."
    partly = tuple(name for name in sandbox.loose_limits if checks[name])
    return Checkup(
        backend, sandbox.isolation, checks, partly, sandbox.warnings, problem if failed else None
    )


def _run(sandbox: Sandbox, probe: _Probe) -> RunFacts:
    spec = RunSpec(("/bin/sh", "-c", probe.line), probe.limits, {"PATH": "/usr/bin:/bin"})
    with sandbox.start(spec) as container:
        return container.wait()
