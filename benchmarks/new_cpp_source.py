"""A C++ source that was never seen, from `judgeline judge` starting to its verdict on 84 tests.

The precompiled header and Python's bytecode are there already, as on an installed judge.
"""

import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.programs import sums, write_problem
from benchmarks.quick_test import plain_bubblewrap_ms
from judgeline.judge import Judge
from judgeline.toolchains import installation

LANGUAGE = "cpp20-gcc"
TESTS = 84
SOURCE = """#include <bits/stdc++.h>
using namespace std;
int main() {
    vector<long long> numbers;
    for (long long number; cin >> number;) numbers.push_back(number);
    sort(numbers.begin(), numbers.end());
    cout << accumulate(numbers.begin(), numbers.end(), 0LL) << endl;
}
"""


def measure() -> Iterator[Figure]:
    with Judge() as judge:
        judge.builder.optimise(LANGUAGE)
        compiler = installation.install(judge.catalog.get(LANGUAGE).environment) / "bin" / "g++"
    with tempfile.TemporaryDirectory() as name:
        source, program = Path(name, "main.cpp"), Path(name, "program")
        problem = write_problem(Path(name, "sums.json"), sums(TESTS), language=LANGUAGE)

        def ours_ms() -> float:
            source.write_text(f"{SOURCE}// {uuid.uuid4()}\n")
            judgeline = Path(sys.executable).with_name("judgeline")
            with_bytecode = ("env", "PYTHONDONTWRITEBYTECODE=", f"PYTHONPYCACHEPREFIX={name}")
            return _ms(*with_bytecode, judgeline, "judge", problem, source, "--slots=1", "--json")

        def plain_ms() -> float:
            build_ms = _ms(compiler, "-O2", "-std=gnu++20", "-static", source, "-o", program)
            return build_ms + TESTS * plain_bubblewrap_ms(program)

        ours, plain = interleaved_medians(ours_ms, plain_ms, rounds=5)
    yield Figure(
        "A new C++ source, 84 tests", ours, "g++, then plain bubblewrap", plain, "ms", 0.45
    )


def _ms(*command: str | Path) -> float:
    return elapsed_ms(lambda: subprocess.run(command, capture_output=True, check=True))
