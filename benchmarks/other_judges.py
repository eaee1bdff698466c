"""One more quick test, beside isolate and DMOJ. Each is measured only if it is on PATH."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, Unavailable, elapsed_ms, interleaved_medians
from benchmarks.programs import ADDER, build_bare, sums, write_problem
from benchmarks.quick_test import judge_ms
from judgeline.judge import Judge

FEW_TESTS, MANY_TESTS = 20, 420
ISOLATE_RUNS = 100
ISOLATE = ("isolate", "--cg", "--box-id=917")


def measure() -> Iterator[Figure]:
    if not (shutil.which("isolate") or shutil.which("dmoj-cli")):
        raise Unavailable("neither isolate nor dmoj-cli is on PATH")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / "adder.c"
        source.write_text(ADDER)
        few, many = (write_problem(folder / f"{n}.json", sums(n)) for n in (FEW_TESTS, MANY_TESTS))
        others = {}
        if shutil.which("isolate"):
            with Judge() as judge:
                program = build_bare(judge, ADDER, folder / "program")
            others["isolate: init, run, cleanup"] = partial(_isolate_ms, program)
        if shutil.which("dmoj-cli"):
            others["DMOJ"] = partial(_dmoj_ms, _dmoj_configuration(folder), source)
        ours, *theirs = interleaved_medians(
            lambda: (judge_ms(many, source) - judge_ms(few, source)) / (MANY_TESTS - FEW_TESTS),
            *others.values(),
            rounds=3,
        )
    for other, their_ms in zip(others, theirs, strict=True):
        yield Figure("One more quick test, one slot", ours, other, their_ms, "ms")


def _isolate_ms(program: Path) -> float:
    call = partial(subprocess.run, capture_output=True, check=True, text=True)

    def run_all() -> None:
        for _ in range(ISOLATE_RUNS):
            shutil.copy(program, Path(call([*ISOLATE, "--init"]).stdout.strip(), "box"))
            call([*ISOLATE, "--time=10", "--cg-mem=262144", "--run", "program"], input="1 2\n")
            call([*ISOLATE, "--cleanup"])

    return elapsed_ms(run_all) / ISOLATE_RUNS


def _dmoj_configuration(folder: Path) -> Path:
    """JSON is YAML, so it serves for DMOJ's files."""
    for count in (FEW_TESTS, MANY_TESTS):
        problem = folder / "problems" / f"sums{count}"
        problem.mkdir(parents=True)
        for number, (given, expected) in enumerate(sums(count)):
            (problem / f"{number}.in").write_text(given)
            (problem / f"{number}.out").write_text(expected)
        cases = [{"in": f"{n}.in", "out": f"{n}.out", "points": 1} for n in range(count)]
        (problem / "init.yml").write_text(json.dumps({"test_cases": cases}))
    settings = {
        "problem_storage_globs": [str(folder / "problems/*")],
        "runtime": {"gcc": shutil.which("gcc")},
    }
    (folder / "dmoj.yml").write_text(json.dumps(settings))
    return folder / "dmoj.yml"


def _dmoj_ms(configuration: Path, source: Path) -> float:
    def judge(count: int) -> None:
        command = ["dmoj-cli", "-c", configuration, "--no-ansi", "-e", "C", "--"]
        printed = subprocess.check_output([*command, "submit", f"sums{count}", "C", source])
        if printed.count(b" AC ") != count:
            raise RuntimeError(printed[-1000:].decode())

    extra_ms = elapsed_ms(lambda: judge(MANY_TESTS)) - elapsed_ms(lambda: judge(FEW_TESTS))
    return extra_ms / (MANY_TESTS - FEW_TESTS)
