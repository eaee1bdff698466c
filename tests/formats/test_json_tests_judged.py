"""`json-tests@1` through `judgeline judge`."""

import json

import pytest
from click.testing import CliRunner

from judgeline_cli.main import judgeline

pytestmark = pytest.mark.system

TESTS = [
    {"input": "1", "expected": "a b"},
    {"input": "secret-input", "expected": "secret-answer", "hidden": True},
    {"input": "3", "expected": "a b"},
]


@pytest.fixture
def judge(tmp_path):
    def judge(source, tests=TESTS[:1], file_name="a.py", **settings):
        (tmp_path / "p.json").write_text(json.dumps({"tests": tests, **settings}))
        (tmp_path / file_name).write_text(source)
        paths = [str(tmp_path / name) for name in ("p.json", file_name)]
        return json.loads(CliRunner().invoke(judgeline, ["judge", "--json", *paths]).stdout)

    return judge


CAUSES = {
    "compil": "compilation_error",
    "memory": "memory_limit_exceeded",
    "output": "output_limit_exceeded",
}


@pytest.mark.parametrize(
    ("source", "verdict", "cause"),
    [
        (r"print('\n  a b \n\n')", "accepted", ""),
        ("print('a  b')", "wrong_answer", ""),
        ("print('A b')", "wrong_answer", ""),
        ("print('a b'); exit(1)", "runtime_error", "exit code 1"),
        ("def", "runtime_error", "compil"),
        ("data = b'x' * 2**27", "runtime_error", "memory"),
        ("while True: print(' ' * 99999)", "runtime_error", "output"),
    ],
)
def test_the_ends_are_trimmed_and_every_other_failure_is_a_runtime_error(
    judge, source, verdict, cause
):
    result = judge(source, mem_limit_mb=32, time_limit_ms=10_000)
    assert result["verdict"] == verdict
    assert cause in result["detail"].lower()
    assert result["cause"] == CAUSES.get(cause)


def test_the_time_limit_is_the_problems_own(judge):
    result = judge("while True: pass", time_limit_ms=100)
    assert result["verdict"] == "time_limit_exceeded"
    assert 100 <= result["time_ms"] < 2000


def test_judging_stops_at_a_hidden_failure_that_reveals_nothing(judge):
    source = "import sys; n = input(); print(n, file=sys.stderr); print('a b' if n == '1' else n)"
    result = judge(source, TESTS)
    visible, hidden = result["tests"]
    assert (result["verdict"], visible["output"].strip()) == ("wrong_answer", "a b")
    assert hidden == {"ordinal": 2, "passed": False}
    assert "secret" not in json.dumps(result)


def test_only_python_is_taken_unless_the_problem_says_otherwise(judge):
    source = '#include <stdio.h>\nint main(void) { puts("a b"); }'
    refused = judge(source, file_name="a.c")
    assert ("not allowed" in refused["detail"], refused["cause"]) == (True, "policy_violation")
    assert judge(source, file_name="a.c", languages=["c"])["verdict"] == "accepted"


def test_a_checker_runs_on_a_test_whose_name_is_too_long_for_a_file(judge):
    tests = [TESTS[0] | {"name": "長" * 84}]
    checker = "def check(input, output, expected): return output.strip() == expected"
    assert judge("print('a b')", tests, checker=checker)["verdict"] == "accepted"
