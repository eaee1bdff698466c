"""The rules of JSON problems that are the same in every language."""

import json

import pytest
from click.testing import CliRunner

from judgeline.analysis.local import estimate_complexity
from judgeline.assignment.modes import Mode, in_mode
from judgeline.judge import Judge
from judgeline.model.problem import Feedback
from judgeline.scoring.view import participant_view
from judgeline_cli.main import judgeline
from tests.support.functions import TWO_SUM, JsonJudge, case, design, method

pytestmark = pytest.mark.system

PAIRS = {"function": TWO_SUM, "tests": [case([2, 7], 9, expected=[0, 1])]}
FACTORS = "def check(input, output, expected):\n    return int(input) % int(output) == 0"


def two_sum(body):
    return f"class Solution:\n    def twoSum(self, nums, target):\n        {body}\n"


def only(returns, expected):
    return {"function": method("f", returns), "tests": [case(expected=expected)]}


@pytest.mark.parametrize(
    ("returns", "expected", "value", "verdict"),
    [
        ("integer[]", [0, 1], "(n for n in (0, 1))", "accepted"),
        ("string[][]", [["a"]], "{1: deque('a')}.values()", "accepted"),
        ("double", 2.0, "2", "accepted"),
        # Its first bytes are those of a byte order mark.
        ("integer", 0xBFBBEF, "0xBFBBEF", "accepted"),
        ("integer", 1, "type('Any', (), {'__eq__': lambda *_: True})()", "wrong_answer"),
        ("integer", 1, "type('Any', (int,), {'__eq__': lambda *_: True})(2)", "wrong_answer"),
        ("integer", 1, "2**32 + 1", "wrong_answer"),
        ("long", 1, "2**64 + 1", "wrong_answer"),
        ("integer", 1, "True", "wrong_answer"),
        ("boolean", True, "1", "wrong_answer"),
        ("double", 0, "nan", "wrong_answer"),
        ("integer[]", [], "None", "wrong_answer"),
        ("character[]", ["a"], "'a'", "wrong_answer"),
        ("string", "?", "chr(0xD800)", "wrong_answer"),
        ("integer", 1, "print(1) or __import__('os')._exit(0)", "wrong_answer"),
        ("integer", 1, "[0] * 10**8", "memory_limit_exceeded"),
    ],
)
def test_only_a_real_value_of_the_type_passes(json_judge, returns, expected, value, verdict):
    assert json_judge(only(returns, expected), f"def f(): return {value}").verdict == verdict


def test_the_expected_value_never_enters_the_container(json_judge):
    source = """
def f():
    import os
    os.lseek(0, 0, 0)
    paths = [f"{d}/{n}" for top in ("/in", "/tmp", "/program") for d, _, ns in os.walk(top) for n in ns]
    seen = [os.read(0, 9999), repr((os.environ, sys.argv)).encode(), *(open(p, "rb").read() for p in paths)]
    return f"{len(paths) > 1} {any(b'-'.join([b'kept', b'outside']) in each for each in seen)}"
"""  # noqa: E501
    assert json_judge(only("string", "kept-outside"), source).tests[0].output == '"True False"'


def test_prints_are_shown_only_for_a_visible_test(json_judge):
    tests = [*PAIRS["tests"], case([555, 1], 556, expected=[0, 1], hidden=True)]
    result = json_judge(PAIRS | {"tests": tests}, two_sum("print(nums); return [0, 1]"))
    visible, hidden = participant_view(result, Feedback.TESTS).tests
    assert (visible.passed, visible.stdout, visible.output) == (True, "[2, 7]\n", "[0,1]")
    assert hidden.model_dump() == {"ordinal": 2, "passed": True}


def test_a_design_reports_each_result_as_it_was_and_names_the_wrong_call(json_judge):
    function = design("Log", method("add", "integer[]", value="integer"))
    calls = (["Log", "add", "add"], [[], [1], [2]])
    tests = [case(*calls, expected=[None, [1], last]) for last in ([2, 1], [1, 3])]
    source = (
        "class Log:\n    kept = []\n    def add(s, value): return s.kept.append(value) or s.kept"
    )
    result = json_judge({"function": function, "tests": tests, "compare": {"order": "any"}}, source)
    assert [test.passed for test in result.tests] == [True, False]
    assert "call 3" in result.detail


def test_custom_mode_shows_the_result_or_what_is_wrong_with_the_input(json_judge):
    judge, problem = json_judge.library, json_judge.load(PAIRS).problem

    def run(stdin):
        custom = in_mode(problem, Mode.CUSTOM, judge.blobs.add_bytes(stdin))
        return judge.judge(custom, json_judge.submission(two_sum("return nums + [target]")))

    assert run(b"[4, 5]\r\n6").tests[0].output == "[4,5,6]"
    assert "argument target must be an integer" in run(b"[4]\n[6]").detail


def estimate(json_judge, generated, body):
    generator = f"SIZES = [1000, 30_000, 200_000, 500_000]\ndef generate(n): return {generated}"
    package = json_judge.load(PAIRS | {"complexity_generator": generator})
    return estimate_complexity(package, json_judge.submission(two_sum(body)), json_judge.library)


def test_reading_the_arguments_does_not_make_a_binary_search_linear(json_judge):
    report = estimate(json_judge, r"f'{list(range(n))}\n7'", "return [0, min(bisect(nums, 3), 1)]")
    assert (report.status, report.complexity in ("constant", None)) == ("done", True)


def test_a_generated_input_that_does_not_fit_is_the_generators_fault(json_judge):
    report = estimate(json_judge, "str(n)", "return [0, 1]")
    assert (report.cause, "twoSum" in report.private_detail) == ("broken_generator", True)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("", "compilation_error"),
        ("class Solution: pass\nclass Other:\n    def twoSum(self): pass", "wrong_answer"),
    ],
)
def test_a_function_that_is_not_where_it_belongs_is_shown_the_signature(
    json_judge, source, verdict
):
    result = json_judge(PAIRS, source)
    assert (result.verdict, "def twoSum(self, nums" in result.detail) == (verdict, True)


@pytest.mark.parametrize("language", ["javascript"])
def test_a_function_inside_another_is_shown_the_signature(json_judge, language):
    result = json_judge(PAIRS, "function outer() { const twoSum = () => [0, 1]; }", language)
    assert "var twoSum = function(nums, target)" in result.detail


def test_an_open_brace_is_not_blamed_on_the_signature(json_judge):
    result = json_judge(
        only("integer", 1), "class Solution { public: int f() { return 1; };", "cpp"
    )
    assert (result.verdict, result.detail) == ("compilation_error", "the program does not compile")


def test_a_language_without_a_driver_is_a_violation(json_judge):
    assert json_judge(PAIRS, "int x;", "c11-gcc").verdict == "policy_violation"


def test_a_checker_gets_a_functions_result_as_json(json_judge):
    checker = "def check(input, output, expected):\n    return output == '[9,2,7]'"
    verdicts = [
        json_judge(PAIRS | {"checker": checker}, two_sum(f"return {value}")).verdict
        for value in ("[target, *nums]", "[0, 1]")
    ]
    assert verdicts == ["accepted", "wrong_answer"]


@pytest.mark.parametrize(
    ("checker", "printed", "ending"),
    [
        (FACTORS, "3", "accepted"),
        (FACTORS, "4", "wrong_answer"),
        (FACTORS, "nonsense", "wrong_answer"),
        ("def check(*texts):\n    print('OK')\n    return False", "3", "wrong_answer"),
        ("def check(*texts):\n    return undefined", "3", "broken_checker"),
        ("def check(*texts):\n    return False, 'why'", "3", "broken_checker"),
        ("def check(*texts):\n    pass", "3", "broken_checker"),
    ],
)
def test_a_checker_is_blamed_only_for_its_own_mistakes(json_judge, checker, printed, ending):
    document = {"tests": [{"input": "6", "expected": "2"}], "checker": checker}
    result = json_judge(document, f"print({printed!r})")
    assert (result.verdict or result.cause) == ending


@pytest.mark.parametrize(
    ("compare", "passing"),
    [
        ({}, [True, False, False]),
        ({"by": "tokens"}, [True, True, False]),
        ({"tolerance": 1e-3}, [True, True, True]),
    ],
)
def test_output_is_compared_as_the_problem_says(json_judge, compare, passing):
    tests = [{"input": "", "expected": text} for text in ("a 1.0", "a\n 1.0", "a 1.0001")]
    document = {"tests": tests, "compare": compare, "stop_at_first_failure": False}
    result = json_judge(document, "print('a 1.0')")
    assert [test.passed for test in result.tests] == passing
    assert (result.score, result.max_score) == (pytest.approx(100 * sum(passing) / 3), 100)


def test_each_test_earns_its_points(json_judge):
    tests = [case([1], n, expected=[n % 2], points=10**n) for n in range(4)]
    document = {"function": TWO_SUM, "tests": tests, "stop_at_first_failure": False}
    result = json_judge(document, two_sum("return nums"))
    assert (result.verdict, result.score, result.max_score) == ("wrong_answer", 1010, 1111)


def test_the_starter_command_prints_the_empty_solution(tmp_path):
    path = tmp_path / "p.json"
    path.write_text(json.dumps(PAIRS | {"languages": ["rust"]}))
    printed = CliRunner().invoke(judgeline, ["starter", str(path), "--language", "rust"])
    assert "pub fn two_sum(nums: Vec<i32>, target: i32) -> Vec<i32> {" in printed.stdout
    refused = CliRunner().invoke(judgeline, ["starter", str(path), "--language", "go"])
    assert "The problem takes rust" in str(refused.exception)


def test_the_starter_command_takes_a_folder_in_the_current_one(tmp_path, monkeypatch):
    (tmp_path / "pairs").mkdir()
    (tmp_path / "pairs/problem.json").write_text(json.dumps(PAIRS))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JUDGELINE_URL", raising=False)
    printed = CliRunner().invoke(judgeline, ["starter", "pairs", "--language", "python"])
    assert "def twoSum(self" in printed.stdout


def test_an_operator_adds_a_language_without_changing_any_code(json_judge, tmp_path):
    (tmp_path / "driver.yaml").write_text(
        json.dumps(
            {
                "types": {"integer": "long"},
                "comments": "//[^\\n]*",
                "strings": '"[^"]*"',
                "files": {"main.c": '{{ solution.source }}{% include "main.j2" %}'},
                "sources": ["main.c"],
                "own_file": "main.c",
                "starter": "{{ function.returns|native }} {{ function.name }}() {}",
            }
        )
    )
    (tmp_path / "main.j2").write_text(
        "#include <stdio.h>\nint main() { long words[] = { {{ function.name }}(), 0, 0, "
        '{{ wire.END_MARK }} }; fwrite(words, 8, 4, fopen("{{ result_pipe }}", "w")); }'
    )
    file = tmp_path / "toolchains.yaml"
    file.write_text(json.dumps({"toolchains": {"c11-gcc": {"driver": str(tmp_path)}}}))
    with Judge(settings=json_judge.library.settings.replace(toolchains_file=file)) as judge:
        result = JsonJudge(judge, tmp_path)(only("integer", 7), "long f() { return 7; }", "c")
    assert result.verdict == "accepted"
