"""The stages' memory while 20 clients read a result with 1,200 visible tests.

Each test's input, answer and output fill their excerpts, which makes a result of 15 MB. Half of the
clients ask for the operator's view, and all start at once, before ingest has read either.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Figure
from benchmarks.pipeline import (
    accepted_submission,
    peaks_of_memory,
    read_every_test,
    whole_pipeline,
)

TESTS, CLIENTS, ROUNDS = 1200, 20, 3
ECHO = """#include <stdio.h>
int main(void) { int c; while ((c = getchar()) != EOF) putchar(c); return 0; }
"""


def measure() -> Iterator[Figure]:
    texts = (f"{number:09}\n" * 400 for number in range(TESTS))
    tests = [{"input": text, "expected": text} for text in texts]
    with whole_pipeline() as pipeline, ThreadPoolExecutor(CLIENTS) as pool:
        problem_id = pipeline.add_problem({"languages": ["c"], "tests": tests})
        submission_id = accepted_submission(pipeline, problem_id, ECHO)

        def read(number: int) -> None:
            with pipeline.client(pipeline.token) as client:
                for _ in range(ROUNDS):
                    read_every_test(client, submission_id, TESTS, reveal=number % 2 == 1)

        list(pool.map(read, range(CLIENTS)))
        yield from peaks_of_memory(pipeline, f"with {CLIENTS} readers of {TESTS:,} tests")
