"""What one more quick test costs `judgeline judge` on one slot.

It is the difference between two problems' times, so start-up drops out. Loading the test,
comparing its output and reporting it stay in.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.programs import ADDER, build_bare, sums, write_problem
from judgeline.judge import Judge
from judgeline.model.settings import read_judge_settings
from judgeline.sandbox.native.bubblewrap import find_bubblewrap

FEW_TESTS, MANY_TESTS = 20, 1020
BUBBLEWRAP_RUNS = 200


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Judge() as judge:
            program = build_bare(judge, ADDER, folder / "program")
        source = folder / "adder.c"
        source.write_text(ADDER)
        few = write_problem(folder / "few.json", sums(FEW_TESTS))
        many = write_problem(folder / "many.json", sums(MANY_TESTS))
        ours, baseline = interleaved_medians(
            lambda: (judge_ms(many, source) - judge_ms(few, source)) / (MANY_TESTS - FEW_TESTS),
            lambda: plain_bubblewrap_ms(program),
            rounds=5,
        )
    yield Figure("One more quick test, one slot", ours, "plain bubblewrap", baseline, "ms", 0.4)


def plain_bubblewrap_ms(adder: Path) -> float:
    """The mean time of a run in fresh namespaces, with no limits and no measuring."""
    command = [
        find_bubblewrap(read_judge_settings().cache),
        *("--unshare-all", "--ro-bind", adder.parent, "/box", "--ro-bind", "/usr/lib", "/usr/lib"),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
        *("--die-with-parent", "--new-session", f"/box/{adder.name}"),
    ]

    def run_all() -> None:
        for _ in range(BUBBLEWRAP_RUNS):
            subprocess.run(command, input=b"1 2\n", stdout=subprocess.PIPE, check=True)

    return elapsed_ms(run_all) / BUBBLEWRAP_RUNS


def judge_ms(problem: Path, source: Path, sandbox: str = "native") -> float:
    judgeline = Path(sys.executable).with_name("judgeline")
    command = [judgeline, "judge", problem, source, "--slots", "1", "--sandbox", sandbox, "--json"]
    return elapsed_ms(lambda: subprocess.run(command, capture_output=True, check=True))
