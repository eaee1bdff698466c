"""TPS and Italian packages, judged in the real sandbox."""

import pytest

from judgeline.analysis.calibration.trial import trial_refusal
from judgeline.analysis.verify.solutions import verify
from judgeline.model.program import Submission
from judgeline.scoring.view import participant_view
from tests.support.ioi import (
    CHECKER,
    JAVA_GRADER,
    MANAGER,
    SECRET,
    exported,
    italian,
    tps,
    with_graders,
)
from tests.support.packages import DOUBLE, write_package, zip_package

WITH_CHECKER = {"checker/checker.py": CHECKER}
TWO_STEPS = """\
import sys, twice
if sys.argv[1] == "0":
    open(sys.argv[2], "w").write(twice.encode(int(input())))
else:
    print(twice.decode(open(sys.argv[2]).read()), sys.stdin.read())
"""


def unless(condition, otherwise):
    """A solution that is right, unless the condition holds of its input `n`."""
    return f"n = int(input())\nif {condition}: {otherwise}\nelse: print(2 * n)\n"


HALF = 'print(f"{2 * n}?")'


@pytest.mark.parametrize(
    ("source", "verdict", "scores"),
    [
        (DOUBLE, "accepted", [0, 30, 70]),
        (unless("n == 3", "print(0)"), "wrong_answer", [0, 30, 0]),
        (unless("n in (3, 4)", HALF), "partial", [0, 30, 35]),
    ],
)
def test_a_subtask_earns_its_least_outcome(judged, source, verdict, scores):
    result = judged(tps(WITH_CHECKER, has_checker=True), source)
    assert (result.verdict, [group.score for group in result.groups]) == (verdict, scores)


@pytest.mark.parametrize(
    ("score_type", "parameters", "score"),
    [
        ("Sum", "3.3", 9.9),
        ("GroupMin", "[[20, 2], [80, 2]]", 60),
        ("GroupMul", "[[20, 2], [80, 2]]", 40),
        ("GroupThreshold", "[[20, 2, 0.7], [80, 2, 0.7]]", 80),
    ],
)
def test_each_score_type(judged, score_type, parameters, score):
    more = f"score_type: {score_type}\nscore_type_parameters: {parameters}\nscore_precision: 2\n"
    files = italian(more, {"cor/correttore.py": CHECKER})
    assert judged(files, unless("n > 2", HALF)).score == score


@pytest.mark.parametrize(
    "checker",
    [
        "print('OK')",
        "print(1.5)",
        "print(1); exit(1)",
        "import sys; print(0); print('Judge Failure; Contact staff!', file=sys.stderr)",
    ],
)
def test_a_checker_that_breaks_the_protocol_gives_no_verdict(judged, checker):
    assert judged(italian("", {"check/checker.py": checker}), DOUBLE).cause == "broken_checker"


def test_full_feedback_shows_the_checkers_first_line(judged):
    result = judged(
        italian("public_testcases: all\n", {"check/checker.py": CHECKER}), unless("n == 2", HALF)
    )
    said = [test.message for test in participant_view(result, "comments").tests[:2]]
    assert said == ["Looked at it", "The output is partially correct."]


@pytest.mark.parametrize(
    ("language", "source", "verdict"),
    [
        ("c11-gcc", '#include "twice.h"\nint twice(int n) { return 2 * n; }', "accepted"),
        ("c11-gcc", '#include "grader.c"', "compilation_error"),
        ("python3", "def twice(n): return 2 * n", "accepted"),
        ("python3", "import sys; sys.exit(open('/program/grader.py').read())", "runtime_error"),
        ("java21", "class twice { static int twice(int n) { return 2 * n; } }", "accepted"),
        ("java21", "class String {}", "compilation_error"),
        ("cpp20-gcc", "int main() {}", "policy_violation"),
    ],
)
def test_a_grader_calls_the_solution_and_stays_secret(judged, language, source, verdict):
    result = judged(with_graders(), source, language)
    assert result.verdict == verdict
    assert SECRET not in participant_view(result, "comments").model_dump_json()


@pytest.mark.parametrize("language", ["java8", "java21"])
def test_a_grader_may_install_a_security_manager(judged, language):
    guarded = JAVA_GRADER.replace(
        "int n", "System.setSecurityManager(new SecurityManager()); int n"
    )
    source = "class twice { static int twice(int n) { return 2 * n; } }"
    files = with_graders() | {"grader/java/grader.java": guarded}
    assert judged(files, source, language).verdict == "accepted"


def test_an_italian_task_reads_and_writes_named_files_by_default(judged):
    source = "print(2 * int(open('input.txt').read()), file=open('output.txt', 'w'))"
    assert judged(italian(streams=""), source).verdict == "accepted"


@pytest.mark.parametrize(
    ("encode", "decode", "verdict"),
    [
        ("'x' * n", "2 * len(text)", "accepted"),
        ("open('kept', 'w').write(str(n)) * ''", "2 * int(open('kept').read())", "runtime_error"),
        ("exit(3)", "2", "runtime_error"),
    ],
)
def test_two_steps_share_only_the_message(judged, encode, decode, verdict):
    files = tps({"grader/py/grader.py": TWO_STEPS}, type="TwoSteps", has_grader=True)
    source = f"def encode(n): return {encode}\ndef decode(text): return {decode}\n"
    assert judged(files, source).verdict == verdict


def test_a_managers_files_make_a_communication_task(judged):
    assert judged(italian("", {"check/manager.py": MANAGER}), DOUBLE).verdict == "accepted"


@pytest.mark.parametrize(
    ("files", "answers", "score"),
    [
        (italian("output_only: true\n"), {"output_000.txt": 2, "output1.txt": 4, "002.out": 0}, 50),
        (
            exported(task_type="OutputOnly", task_type_params=["diff"]),
            {"output_t1.txt": 2, "t2.out": 4},
            30,
        ),
    ],
)
def test_answers_are_taken_under_the_names_that_cms_uses(
    local_judge, tmp_path, files, answers, score
):
    package = local_judge.load(write_package(tmp_path / "p", files))
    upload = zip_package(tmp_path / "a.zip", {name: str(n) for name, n in answers.items()})
    result = local_judge.judge(
        package.problem, Submission(content=local_judge.blobs.add_file(upload))
    )
    assert (package.type, result.score) == ("standard-io@1", score)
    assert trial_refusal(package).cause == "unsupported_type"


def checked(local_judge, tmp_path, files):
    return verify(local_judge.load(write_package(tmp_path, files)), local_judge).solutions


@pytest.mark.parametrize(
    ("source", "verdict", "exceptions", "fault"),
    [
        (unless("n > 2", "print(0)"), "incorrect", {"small": "correct"}, ""),
        (
            unless("n > 1", "print(0)"),
            "incorrect",
            {"small": "correct"},
            "t2 gets wrong_answer in subtask small",
        ),
        (
            unless("n == 1", HALF),
            "failed",
            {"samples": "correct"},
            "t1 gets partial in subtask samples",
        ),
        (unless("n > 2", "exit(n - 3)"), "correct", {"full": "runtime_error"}, ""),
        (DOUBLE, "failed", {}, "every test in subtasks small, full is accepted"),
        (
            unless("n > 3", "exit(1)"),
            "time_limit",
            {"small": "correct"},
            "no test in subtask full gets time_limit_exceeded, but t4 gets runtime_error",
        ),
        (unless("n > 2", HALF), "partially_correct", {"small": "correct"}, ""),
        (unless("n > 2", "print(0)"), "partially_correct", {}, ""),
        (
            unless("n > 1", "print(0)"),
            "partially_correct",
            {},
            "it scores nothing in subtasks small, full",
        ),
    ],
)
def test_verify_holds_a_solution_to_its_verdict_and_exceptions(
    local_judge, tmp_path, source, verdict, exceptions, fault
):
    files = tps(WITH_CHECKER, {"a.py": (source, verdict, exceptions)}, has_checker=True)
    (check,) = checked(local_judge, tmp_path, files)
    assert (check.ok, check.detail) == (not fault, fault)


def test_verify_runs_no_test_once_the_verdict_is_decided(local_judge, tmp_path):
    # The checker would break on the last test, which no claim needs.
    checker = f"{CHECKER}assert answer != ['8']"
    solutions = {"a.py": (unless("n == 2", "print(0)"), "incorrect", {})}
    files = tps(
        {"checker/checker.py": checker, "tests/mapping": "small t2\nfull t4\n"},
        solutions,
        has_checker=True,
    )
    (check,) = checked(local_judge, tmp_path, files)
    assert (check.ok, check.verdict, check.score) == (True, "wrong_answer", None)


def test_verify_names_the_test_that_a_correct_solution_fails(local_judge, tmp_path):
    files = tps(None, {"a.py": (unless("n > 2", "print(0)"), "correct", {})})
    (check,) = checked(local_judge, tmp_path, files)
    assert check.detail == "the verdict is wrong_answer, not accepted (first on test t3)"


def test_verify_runs_the_programs_of_an_output_only_task(local_judge, tmp_path):
    solutions = {"a.py": (DOUBLE, "model_solution", {}), "b.py": ("(", "incorrect", {})}
    checks = checked(local_judge, tmp_path, tps(None, solutions, type="OutputOnly"))
    assert [(c.ok, c.verdict) for c in checks] == [(True, "accepted"), (False, "compilation_error")]
    assert [check.time_limit_ms for check in checks] == [None, None]


def test_verify_reads_the_checks_in_an_italian_solution(local_judge, tmp_path):
    slow = unless("n > 2", "print(0)")
    files = {
        "gen/GEN": "#ST: 40\n#STNAME: small\n1\n2\n#ST: 60\n#STNAME: large\n3\n4\n",
        "sol/soluzione.py": DOUBLE,
        "sol/a.py": f"# @check-accepted: small\n# @check-wrong-answer: l*\n{slow}",
        "sol/b.py": f"# @check-accepted: *\n{slow}",
        "sol/c.py": slow,
    }
    checks = checked(local_judge, tmp_path, italian("", files))
    assert [check.ok for check in checks] == [True, True, False, None]
