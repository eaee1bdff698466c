"""What a problem of 50,000 tests costs the stages: score's CPU for each test, and their memory.

Every test is visible and is run, and the result is read to its last page. Score's CPU includes
reading the problem and making the result.
"""

from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.pipeline import (
    accepted_submission,
    cpu_ms,
    peaks_of_memory,
    read_every_test,
    whole_pipeline,
)
from benchmarks.programs import ADDER, sums
from tests.support.pipeline import Pipeline

FEW, MANY = 5000, 50_000


def measure() -> Iterator[Figure]:
    with whole_pipeline() as pipeline:
        _score_ms_for_each_test(pipeline, 100)
        few_ms = _score_ms_for_each_test(pipeline, FEW)
        many_ms = _score_ms_for_each_test(pipeline, MANY)
        work = f"Score's CPU for each of {MANY:,} tests"
        yield Figure(work, many_ms * 1000, f"of {FEW:,}", few_ms * 1000, "µs", 1.3)
        yield from peaks_of_memory(pipeline, f"with {MANY:,} tests")


def _score_ms_for_each_test(pipeline: Pipeline, count: int) -> float:
    tests = [{"input": given, "expected": expected} for given, expected in sums(count)]
    problem_id = pipeline.add_problem({"languages": ["c"], "tests": tests})
    before_ms = cpu_ms(pipeline["score"].process.pid)
    submission_id = accepted_submission(pipeline, problem_id, ADDER)
    used_ms = cpu_ms(pipeline["score"].process.pid) - before_ms
    read_every_test(pipeline.http, submission_id, count)
    return used_ms / count
