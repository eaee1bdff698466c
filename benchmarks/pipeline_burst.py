"""A burst of submissions, beside their bare runs on as many cores. Their one build is cached."""

import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.cpu_time import SPINNER
from benchmarks.harness import Figure, elapsed_ms
from benchmarks.pipeline import add_problem, burst_ms, whole_pipeline
from benchmarks.programs import build_bare
from judgeline.judge import Judge

SUBMISSIONS, TESTS, TEST_MS = 300, 20, 20


def measure() -> Iterator[Figure]:
    with whole_pipeline() as pipeline:
        with Judge() as judge:
            program = build_bare(judge, SPINNER, pipeline.folder / "program")
        trial_turns = 100_000_000
        trial_ms = min(elapsed_ms(lambda: _run(program, str(trial_turns))) for _ in range(5))
        inputs = [f"{round(trial_turns * TEST_MS / trial_ms) + n}\n" for n in range(TESTS)]
        problem_id = add_problem(pipeline, [(given, "done") for given in inputs])
        burst_ms(pipeline, problem_id, SPINNER)
        # Half before and half after, so that a drift in the machine's speed cancels.
        bare_ms = _bare_ms(program, inputs * (SUBMISSIONS // 2))
        ours_ms = burst_ms(pipeline, problem_id, SPINNER, SUBMISSIONS)
        bare_ms += _bare_ms(program, inputs * (SUBMISSIONS // 2))
    work = f"{SUBMISSIONS} submissions of {TESTS} tests of {TEST_MS} ms"
    yield Figure(work, ours_ms / 1000, "the bare runs", bare_ms / 1000, "s", 1.35)


def _run(program: Path, given: str) -> None:
    subprocess.run([program], input=given.encode(), stdout=subprocess.PIPE, check=True)


def _bare_ms(program: Path, inputs: list[str]) -> float:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return elapsed_ms(lambda: list(pool.map(lambda given: _run(program, given), inputs)))
