"""`judgeline verify` on a contest problem with too-slow Python solutions, beside the first release.

The problem asks for the number of inversions in a list. Its package has what a regional contest's
has: an input validator, small tests before large ones, no stated time limit, and solutions that are
right, wrong and too slow. Builds are cached, as they are when an author verifies again.
"""

import json
import subprocess
import sys
import tempfile
from bisect import bisect, insort
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.harness import Figure, elapsed_ms, first_release, interleaved_medians
from tests.support.packages import write_package

SIZES = (*range(1, 7), 20, 50, 100, 300, 1000, 2000, *[50_000] * 8)
READ = "n = int(input())\na = list(map(int, input().split()))\n"
VALIDATOR = READ + "assert len(a) == n and all(1 <= x <= n for x in a)\nraise SystemExit(42)\n"
TREE_C = """#include <stdio.h>
int tree[50001];
int main(void) {
    int n, x;
    long long total = 0;
    scanf("%d", &n);
    for (int seen = 0; seen < n && scanf("%d", &x) == 1; seen++) {
        total += seen;
        for (int i = x; i; i -= i & -i) total -= tree[i];
        for (int i = x; i <= n; i += i & -i) tree[i]++;
    }
    printf("%lld\\n", total);
}
"""
TREE_PYTHON = f"""{READ}tree, total = [0] * (n + 1), 0
for seen, x in enumerate(a):
    total, i = total + seen, x
    while i:
        total, i = total - tree[i], i & (i - 1)
    while x <= n:
        tree[x] += 1
        x += x & -x
print(total)
"""
SOLUTIONS = {
    "accepted/tree.c": TREE_C,
    "accepted/tree.py": TREE_PYTHON,
    "wrong_answer/counts_ties.c": TREE_C.replace("int i = x; i;", "int i = x - 1; i;"),
    "wrong_answer/neighbours.py": READ + "print(sum(x > y for x, y in zip(a, a[1:])))\n",
    "time_limit_exceeded/pairs.py": READ
    + "print(sum(a[i] > a[j] for j in range(n) for i in range(j)))\n",
    "time_limit_exceeded/slices.py": READ
    + "print(sum(len([y for y in a[i:] if y < x]) for i, x in enumerate(a)))\n",
    "time_limit_exceeded/swaps.py": f"""{READ}total = 0
for i in range(n):
    while i and a[i - 1] > a[i]:
        a[i - 1], a[i], i, total = a[i], a[i - 1], i - 1, total + 1
print(total)
""",
}


def measure() -> Iterator[Figure]:
    commands = (str(Path(sys.executable).with_name("judgeline")), first_release())
    with tempfile.TemporaryDirectory() as name:
        package = write_package(Path(name), _files())
        samplers = (partial(elapsed_ms, partial(_verify, each, package)) for each in commands)
        ours_ms, first_ms = interleaved_medians(*samplers, rounds=1)
    work = "Verifying 7 solutions, 3 too slow"
    yield Figure(work, ours_ms / 1000, "the first release", first_ms / 1000, "s", 0.6)


def _verify(command: str, package: Path) -> None:
    ran = subprocess.run([command, "verify", "--json", package], capture_output=True, check=False)
    if ran.returncode or not all(each["ok"] for each in json.loads(ran.stdout)["solutions"]):
        raise RuntimeError(ran.stdout + ran.stderr)


def _files() -> dict[str, str]:
    files = {"problem.yaml": "name: Inversions\n", "input_validators/validate.py": VALIDATOR}
    files |= {f"submissions/{name}": source for name, source in SOLUTIONS.items()}
    random = Random(1)
    for place, size in enumerate(SIZES):
        numbers = [random.randint(1, size) for _ in range(size)]
        name = f"data/{'sample' if place < 2 else 'secret'}/{place:02}"
        files[f"{name}.in"] = f"{size}\n{' '.join(map(str, numbers))}\n"
        files[f"{name}.ans"] = f"{_inversions(numbers)}\n"
    return files


def _inversions(numbers: list[int]) -> int:
    earlier: list[int] = []
    total = 0
    for number in numbers:
        total += len(earlier) - bisect(earlier, number)
        insort(earlier, number)
    return total
