import pytest

from judgeline.model.base import MIB
from judgeline.model.evaluation import Checker
from judgeline.model.problem import Feedback
from judgeline.scoring.results import failed
from judgeline.scoring.view import participant_view
from tests.support.problems import AC, JURY, RTE, TLE, WA, group, problem_of, result_of

MARK = "MARKER"
LEAKY = dict.fromkeys(("input", "expected", "output", "stderr", "jury_message"), MARK)
PROBLEM = problem_of(
    group("all", group("first", 1, 2), 3, max_score=3),
    {"visibility": "visible"},
    {"visibility": "secret", "name": MARK},
    {"visibility": "hidden", "name": MARK},
)
CHECKED = PROBLEM.replace(evaluation=Checker(programs=(JURY,)))
RESULT = result_of(
    PROBLEM,
    {"input": "1 2", "expected": "3", "output": "3", "jury_message": MARK, "time_ms": 5},
    LEAKY | {"message": "well done", "time_ms": 7, "memory_bytes": 100},
    LEAKY | {"verdict": RTE, "message": MARK, "time_ms": 4242, "memory_bytes": 424242},
)


@pytest.mark.parametrize("feedback", Feedback)
def test_nothing_private_reaches_the_participant(feedback):
    assert MARK in RESULT.detail
    shown = participant_view(RESULT, feedback).model_dump_json()
    assert MARK not in shown
    assert "4242" not in shown


def test_each_test_shows_what_its_visibility_allows():
    view = participant_view(RESULT, Feedback.TESTS)
    visible, secret, hidden = view.model_dump()["tests"]
    assert (visible["input"], visible["expected"], visible["stderr"]) == ("1 2", "3", "")
    assert secret == {
        "ordinal": 2,
        "passed": True,
        "group": "first",
        "visibility": "secret",
        "verdict": AC,
        "score": 1,
        "max_score": 1,
    }
    assert hidden == {"ordinal": 3, "passed": False}
    assert (view.verdict, view.detail, view.failed_test) == (RTE, "Test 3 failed.", 3)
    assert (view.time_ms, view.memory_bytes) == (10, 4 * MIB)


def test_measurements_add_each_secret_tests_time_and_memory():
    view = participant_view(RESULT, Feedback.MEASUREMENTS)
    _, secret, hidden = view.tests
    assert (secret.time_ms, secret.memory_bytes, secret.message) == (7, 100, None)
    assert (view.time_ms, view.memory_bytes, hidden.time_ms) == (7, 100, None)


@pytest.mark.parametrize(
    ("time_ms", "memory_mib", "shown"),
    [(0, 1, (0, 4)), (41, 9, (50, 12)), (100, 64, (100, 64)), (1401, 173, (1500, 192))],
)
@pytest.mark.parametrize("feedback", [Feedback.GROUPS, Feedback.TESTS])
def test_the_submissions_time_and_memory_are_rounded_up(feedback, time_ms, memory_mib, shown):
    result = result_of(PROBLEM, AC, {"time_ms": time_ms, "memory_bytes": memory_mib * MIB}, AC)
    view = participant_view(result, feedback)
    assert (view.time_ms, view.memory_bytes / MIB) == shown


def test_a_seed_keeps_its_run_time_and_nothing_else():
    problem = problem_of(group("all", 1), {"name": "seed 5", "max_score": None})
    ending = {"verdict": RTE, "message": MARK, "time_ms": 173, "memory_bytes": 173 * MIB}
    view = participant_view(result_of(problem, ending), Feedback.TESTS)
    (seed,) = view.tests
    assert (seed.time_ms, seed.memory_bytes, seed.message, seed.name) == (173, None, None, None)
    assert (view.time_ms, view.memory_bytes) == (173, 192 * MIB)


def test_an_ordinary_test_that_is_named_like_a_seed_shows_no_time():
    result = result_of(problem_of(group("all", 1), {"name": "seed 5"}), {"time_ms": 173})
    assert participant_view(result, Feedback.TESTS).tests[0].time_ms is None


@pytest.mark.parametrize("feedback", Feedback)
@pytest.mark.parametrize(
    ("problem", "ending"),
    [
        (PROBLEM, {"verdict": RTE, "message": "Ended with exit code 173."}),
        (CHECKED, {"verdict": RTE, "message": "Ended with signal 173."}),
        (PROBLEM, {"verdict": WA, "message": "Token 173 differs."}),
        (CHECKED, {"verdict": TLE, "message": "Had not finished after 173 s."}),
    ],
)
def test_no_feedback_shows_a_number_that_the_program_chose(problem, ending, feedback):
    result = result_of(problem, AC, ending, AC)
    assert "173" in result.detail
    assert "173" not in participant_view(result, feedback).model_dump_json()


@pytest.mark.parametrize(
    ("failing", "feedback", "shown"),
    [(1, "tests", True), (2, "tests", True), (3, "comments", False), (1, "groups", False)],
)
def test_a_cause_is_shown_only_where_the_tests_verdict_is(failing, feedback, shown):
    endings = [AC, AC, AC]
    endings[failing - 1] = {"verdict": RTE, "cause": "memory_limit_exceeded"}
    result = result_of(PROBLEM, *endings)
    assert result.cause == "memory_limit_exceeded"
    assert participant_view(result, feedback).cause == (result.cause if shown else None)


def test_a_checkers_comment_on_a_secret_test_is_shown_only_when_the_problem_asks():
    result = result_of(CHECKED, AC, {"verdict": WA, "message": "Too\nsmall."}, AC)
    assert "small" not in participant_view(result, Feedback.MEASUREMENTS).model_dump_json()
    view = participant_view(result, Feedback.COMMENTS)
    assert view.detail == "Test 2 failed: wrong answer. Too small."
    assert view.tests[1].message == "Too\nsmall."


def test_partial_credit_on_a_hidden_test_is_not_pointed_at():
    view = participant_view(result_of(PROBLEM, AC, AC, {"points": 0.5}), Feedback.TESTS)
    assert (view.detail, view.failed_test) == ("Scored 2.5 of 3.", None)


@pytest.mark.parametrize(("feedback", "groups"), [(Feedback.GROUPS, 1), (Feedback.VERDICT, 0)])
def test_narrower_feedback_does_not_say_which_test_failed(feedback, groups):
    view = participant_view(RESULT, feedback)
    assert (view.tests, view.failed_test, view.detail) == ((), None, "Runtime error.")
    assert (len(view.groups), view.verdict, view.score) == (groups, RTE, 2)


@pytest.mark.parametrize("feedback", Feedback)
def test_an_infrastructure_failure_keeps_its_reason_but_not_the_private_part(feedback):
    view = participant_view(failed("broken_checker", "The checker broke.", MARK), feedback)
    assert (view.detail, view.cause) == ("The checker broke.", "broken_checker")
    assert MARK not in view.model_dump_json()


def test_a_secret_duplicate_of_a_sample_does_not_repeat_what_the_sample_quoted():
    problem = problem_of(group("all", 1, 2), {"visibility": "visible"}, {"same_as": 1})
    problem = problem.replace(evaluation=CHECKED.evaluation)
    result = result_of(problem, LEAKY | {"verdict": WA, "message": MARK})
    sample, duplicate = participant_view(result, Feedback.COMMENTS).tests
    assert sample.message == MARK
    assert MARK not in duplicate.model_dump_json()
