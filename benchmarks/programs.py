"""C programs and problems that several benchmarks use."""

import json
from pathlib import Path

from judgeline.judge import Judge
from judgeline.model.files import File
from judgeline.model.limits import BuildLimits
from judgeline.model.program import Program, Rejection

LANGUAGE = "c11-gcc"
ADDER = """#include <stdio.h>
int main(void) { int a, b; if (scanf("%d %d", &a, &b) == 2) printf("%d\\n", a + b); return 0; }
"""


def build_bare(judge: Judge, source: str, path: Path) -> Path:
    """The static binary that the judge itself would run, to run without it."""
    file = File(name="main.c", blob=judge.blobs.add_bytes(source.encode()))
    built = judge.workshop.build(Program(language=LANGUAGE, files=(file,)), BuildLimits())
    if isinstance(built, Rejection):
        raise RuntimeError(built.log)
    path.write_bytes(judge.blobs.read(built.files[0].blob))
    path.chmod(0o755)
    return path


def write_problem(path: Path, tests: list[tuple[str, str]], language: str = "c") -> Path:
    """Hidden tests, from pairs of input and expected output."""
    rows = [{"input": given, "expected": expected, "hidden": True} for given, expected in tests]
    path.write_text(json.dumps({"languages": [language], "time_limit_ms": 10_000, "tests": rows}))
    return path


def sums(count: int) -> list[tuple[str, str]]:
    return [(f"{number} 1\n", f"{number + 1}\n") for number in range(count)]
