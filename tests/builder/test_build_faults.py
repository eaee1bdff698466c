"""Our stall is never a compilation error, and no source can make its own failure ours."""

import os
from contextlib import contextmanager
from dataclasses import replace

import pytest

from judgeline.build.step import BuildFailure, BuildStep
from judgeline.errors import HostError
from judgeline.model.base import GIB, MIB
from judgeline.model.limits import BuildLimits
from judgeline.model.verdict import Verdict
from judgeline.sandbox.interface import RunLimits, RunSpec, Stop
from tests.support.building import build, output_of, program_of
from tests.support.processes import spinning

BRIEF = BuildLimits(time_ms=3000)
# What the sandbox says of a 13 s build whose compiler crawled, and whose linker met the wall guard.
CRAWLED = {
    "stopped": Stop.WALL_LIMIT,
    "exit_code": None,
    "signal": 9,
    "cpu_us": 13_000_000,
    "wall_ms": 121_000,
    "stalled_ms": 900,
    "at_work": True,
}
KILLED = {"exit_code": None, "signal": 9}


class Misreporting:
    """The real sandbox, but the facts of its first runs are changed."""

    def __init__(self, sandbox, *changes):
        self.sandbox, self.changes, self.walls_ms = sandbox, list(changes), []

    @contextmanager
    def start(self, spec):
        self.walls_ms.append(spec.limits.wall_ms)
        change = self.changes.pop(0) if self.changes else {}
        with self.sandbox.start(spec) as container:
            wait = container.wait
            container.wait = lambda: replace(wait(), **change)
            yield container


def step_with(sandbox, script="echo built", **options):
    spec = RunSpec(argv=("/bin/sh", "-c", script), limits=RunLimits(60_000, 121_000, 2 * GIB))
    return BuildStep(sandbox, BuildLimits()).run(spec, "refused", **options)


@pytest.mark.parametrize(
    "fault", [CRAWLED, CRAWLED | {"at_work": False, "stalled_ms": 100_000}, KILLED]
)
def test_a_compiler_that_the_host_held_up_is_repeated_and_never_refused(sandbox, fault):
    assert step_with(Misreporting(sandbox, fault, fault)) == "built\n"
    with pytest.raises(HostError, match="stalled or killed"):
        step_with(Misreporting(sandbox, fault, fault, fault))


def test_a_stalled_build_gets_more_than_twice_the_time(sandbox):
    stalling = Misreporting(sandbox, CRAWLED)
    step_with(stalling)
    assert stalling.walls_ms[1] > 2 * stalling.walls_ms[0]


@pytest.mark.parametrize(
    ("change", "options"),
    [({"at_work": False}, {}), ({"memory_bytes": 2 * GIB}, {}), ({}, {"runs_source": True})],
    ids=["asleep", "thrashing", "feigning work"],
)
def test_a_wait_of_the_programs_own_making_is_refused_at_once(sandbox, change, options):
    with pytest.raises(BuildFailure, match="time limit of 60 s") as raised:
        step_with(Misreporting(sandbox, CRAWLED | change), **options)
    assert raised.value.rejection.timed_out


def test_a_compiler_whose_child_was_killed_is_repeated(sandbox):
    said = "gcc: fatal error: Killed signal terminated program cc1"
    assert said in step_with(Misreporting(sandbox, {"exit_code": 1}), f"echo {said}")
    assert step_with(Misreporting(sandbox, {"exit_code": 137})) == "built\n"


@pytest.mark.extended
def test_many_short_compilations_on_a_crowded_core_are_not_refused(builder):
    """The waits of a compiler that has ended are lost, so this stall cannot be measured."""
    files = {f"{n}.c": f"int f{n}(void) {{ return {n}; }}" for n in range(35)}
    program = program_of(builder.blobs, "c11-gcc", files | {"main.c": "int main(void) {}"})
    core = max(os.sched_getaffinity(0))
    with spinning(core, 16):
        try:
            ending = builder.build(program, BuildLimits(time_ms=2500), core=core).kind
        except HostError as error:
            ending = error.cause
    assert ending in ("executable", "host_stalled")


@pytest.mark.parametrize(
    ("script", "at_work"), [("while :; do :; done", True), ("sleep 99", False)]
)
def test_the_sandbox_tells_a_run_at_work_from_one_that_sleeps(any_sandbox, script, at_work):
    limits = RunLimits(cpu_ms=60_000, wall_ms=2000, memory_bytes=64 * MIB)
    with any_sandbox.start(RunSpec(argv=("/bin/sh", "-c", script), limits=limits)) as container:
        facts = container.wait()
    assert (facts.stopped, facts.at_work) == (Stop.WALL_LIMIT, at_work)


def test_a_source_that_only_claims_a_kill_is_refused(builder):
    rejection = build(builder, "c11-gcc", "#error Killed signal terminated program cc1")
    assert rejection.detail == "the program does not compile"


@pytest.mark.extended
@pytest.mark.parametrize(
    ("signal", "cause"), [("KILL", "as it was loaded"), ("STOP", "time limit")]
)
def test_a_class_that_signals_its_own_check_is_refused(builder, signal, cause):
    source = f"""public class Game {{
        static {{ try {{
            new ProcessBuilder("/bin/sh", "-c", "kill -{signal} $PPID").start().waitFor();
        }} catch (Exception failure) {{}} }}
        public static void main(String[] none) {{}} }}"""
    rejection = build(builder, "java8", source, BRIEF, profile="marathon")
    assert rejection.verdict == Verdict.COMPILATION_ERROR
    assert cause in rejection.detail


LONG_NAMES = {f"{'d' * 250}/{'e' * 250}/{'f' * 250}/{'g' * 200}{n}.py": "" for n in range(999)}


@pytest.mark.parametrize(
    "others",
    [LONG_NAMES, {"d/" * 509 + "a.py": ""}, {"{x} \n\x7f\\.py": "", ".judgeline.cjs/a": ""}],
    ids=["many long names", "deep folders", "odd names"],
)
def test_no_names_of_files_make_a_build_fail_as_ours(builder, others):
    built = build(builder, "python3", {"main.py": "print(42)"} | others)
    assert output_of(builder, built) == "42"


@pytest.mark.parametrize(
    ("id", "files", "cause"),
    [
        ("build-script", {"run": "", "build": "#!/bin/sh\ntouch $(printf '\\377')"}, "not UTF-8"),
        ("java8", f"package {'a.' * 99}a; class A {{}}", "product size limit"),
        ("java8", f"class {'A' * 300} {{}}", "does not compile"),
    ],
    ids=["bytes", "deep", "long"],
)
@pytest.mark.extended
def test_products_that_cannot_be_kept_are_a_compilation_error(builder, id, files, cause):
    assert cause in build(builder, id, files).detail
