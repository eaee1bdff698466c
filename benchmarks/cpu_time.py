"""How much CPU time the judge reports for a program that takes about 500 ms by itself."""

import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, interleaved_medians
from benchmarks.programs import LANGUAGE, build_bare, write_problem
from judgeline.judge import Judge
from judgeline.model.program import Submission
from judgeline.model.verdict import Verdict

# A fixed amount of work: a program that watched its own clock would hide any slowdown.
SPINNER = """#include <stdio.h>
int main(void) {
    unsigned long long steps, x = 1;
    if (scanf("%llu", &steps) != 1) return 1;
    while (steps--) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
    puts(x ? "done" : "stuck");
    return 0;
}
"""
WANTED_MS = 500
TRIAL_STEPS = 100_000_000


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, Judge(slots=1) as judge:
        program = build_bare(judge, SPINNER, Path(name) / "program")
        steps = round(TRIAL_STEPS * WANTED_MS / _bare_cpu_ms(program, TRIAL_STEPS))
        package = judge.load(write_problem(Path(name) / "spin.json", [(f"{steps}\n", "done")]))
        submission = Submission(content=judge.blobs.add_bytes(SPINNER.encode()), language=LANGUAGE)

        def reported_ms() -> float:
            result = judge.judge(package.problem, submission)
            if result.verdict != Verdict.ACCEPTED or result.time_ms is None:
                raise RuntimeError(result.detail)
            return result.time_ms

        ours, bare = interleaved_medians(
            reported_ms, lambda: _bare_cpu_ms(program, steps), rounds=30
        )
    yield Figure("Reported CPU time, median of 30", ours, "the bare program", bare, "ms", 1.03)


def _bare_cpu_ms(program: Path, steps: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program], input=f"{steps}\n".encode(), stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000
