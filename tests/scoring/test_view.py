import pytest

from judgeline.model.problem import Feedback
from judgeline.scoring.results import failed
from judgeline.scoring.view import participant_view
from tests.support.problems import AC, RTE, WA, group, problem_of, result_of

MARK = "MARKER"
LEAKY = dict.fromkeys(("input", "expected", "output", "stderr", "jury_message"), MARK)
PROBLEM = problem_of(
    group("all", group("first", 1, 2), 3, max_score=3),
    {"visibility": "visible"},
    {"visibility": "secret", "name": MARK},
    {"visibility": "hidden", "name": MARK},
)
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
    assert (secret["verdict"], secret["time_ms"], secret["message"]) == (AC, 7, "well done")
    assert hidden == {"ordinal": 3, "passed": False}
    assert (view.verdict, view.detail, view.failed_test) == (RTE, "Test 3 failed.", 3)
    assert (view.time_ms, view.memory_bytes) == (7, 100)


def test_a_secret_tests_message_stays_in_the_detail():
    result = result_of(PROBLEM, AC, {"verdict": WA, "message": "Too\nsmall."}, AC)
    view = participant_view(result, Feedback.TESTS)
    assert view.detail == "Test 2 failed: wrong answer. Too small."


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


def test_a_secret_twin_of_a_sample_does_not_repeat_what_the_sample_quoted():
    problem = problem_of(group("all", 1, 2), {"visibility": "visible"}, {"same_as": 1})
    result = result_of(problem, LEAKY | {"verdict": WA, "message": MARK})
    sample, twin = participant_view(result, Feedback.TESTS).tests
    assert sample.message == MARK
    assert MARK not in twin.model_dump_json()
