"""Packages of any number of tests, in groups of ten, so that the groups grow in number too."""

import json

from tests.support.packages import DOUBLE, kattis, write_package
from tests.support.polygon import group, polygon


def _kattis(folder, test_count):
    tests = {f"secret/{n // 10:04}/{n}": n for n in range(test_count)}
    files = {
        f"data/secret/{n:04}/testdata.yaml": f"accept_score: {n % 7}\ngrader_flags: min"
        for n in range(test_count // 10)
    }
    files["submissions/accepted/a.py"] = DOUBLE
    return write_package(folder, kattis("type: scoring\nlimits: {time_limit: 1}", files, tests))


def _polygon(folder, test_count):
    tests = [f'group="{n // 10}" points="1"' for n in range(test_count)]
    groups = [group(n, "complete-group", *[n - 1][:n]) for n in range(test_count // 10)]
    return write_package(folder, polygon(tests, groups))


def _json(folder, test_count):
    tests = [{"input": str(n), "expected": str(2 * n)} for n in range(test_count)]
    return write_package(folder, {"p.json": json.dumps(tests)}) / "p.json"


LARGE_PACKAGES = {"Kattis": _kattis, "Polygon": _polygon, "JSON": _json}
