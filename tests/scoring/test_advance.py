from types import SimpleNamespace

import pytest

from judgeline.model.limits import LimitOverride
from judgeline.model.outcome import Fault, Grade, Grading
from judgeline.model.submission_spec import AnswersSpec
from judgeline.scoring.advance import advance
from tests.support.problems import (
    AC,
    GRADER,
    SOME_BLOB,
    TLE,
    WA,
    group,
    outcomes_of,
    problem_of,
    result_of,
)

STOPS = problem_of(group("all", 1, 2, 3, 4, stop_on_failure=True))


def fault(key):
    return {key: Fault(key=key, cause="broken_checker", message=f"at {key}", private="its log")}


def test_every_step_is_offered_at_the_start_in_tree_order():
    problem = problem_of(group("all", group("a", 3, 1), 2))
    assert advance(problem, {}).steps == (3, 1, 2)


def test_a_late_failure_withdraws_later_steps_but_waits_for_earlier_ones():
    assert advance(STOPS, outcomes_of(None, None, WA)).steps == (1, 2)


def test_outcomes_after_the_stop_are_dropped():
    result = result_of(STOPS, {"time_ms": 5}, WA, {"verdict": TLE, "time_ms": 999}, AC)
    assert (result.verdict, result.failed_test, result.time_ms) == (WA, 2, 5)
    assert [(test.ordinal, test.passed) for test in result.tests] == [(1, True), (2, False)]
    assert result.test_count == 4


def test_a_fault_counts_only_when_it_is_reached():
    assert advance(STOPS, fault(2)).steps == (1,)
    assert advance(STOPS, outcomes_of(WA) | fault(2)).result.verdict == WA
    result = advance(STOPS, fault(3) | fault(2) | outcomes_of(AC)).result
    assert (result.status, result.verdict, result.score) == ("infrastructure_failure", None, None)
    assert (result.cause, result.detail) == ("broken_checker", "at 2")
    assert result.private_detail == "its log"


def test_a_group_whose_prerequisite_failed_is_not_run_and_scores_nothing():
    root = group("all", group("a", 1, 2), group("b", 3, requires=["a"]), group("c", 4))
    problem = problem_of(root)
    assert advance(problem, outcomes_of(None, WA)).steps == (1, 4)
    result = result_of(problem, AC, WA, AC, AC)
    assert [(each.verdict, each.score) for each in result.groups] == [(WA, 1), (None, 0), (AC, 1)]


def test_what_a_failed_sample_kept_from_running_is_not_accepted():
    root = group("all", group("sample", 1, counts=False), group("b", 2, requires=["sample"]))
    result = result_of(problem_of(root), TLE)
    assert (result.verdict, result.detail) == (TLE, "Test 1 failed: time limit exceeded.")


def test_a_sample_that_does_not_count_is_shown_and_stops_nothing():
    root = group("all", group("sample", 1, counts=False), 2, max_score=1, stop_on_failure=True)
    result = result_of(problem_of(root), WA, AC)
    assert (result.verdict, result.score) == (AC, 1)
    assert [test.passed for test in result.tests] == [False, True]
    assert result.detail == "Test 1 failed, which does not change the verdict: wrong answer."
    assert result_of(problem_of(root), WA, TLE).failed_test == 2


@pytest.mark.parametrize("root", [group("all"), group("all", group("sample", 1, counts=False))])
def test_a_problem_with_no_test_that_counts_is_skipped(root):
    result = advance(problem_of(root), {}).result
    assert (result.status, result.verdict) == ("skipped", None)
    assert "tests" in result.detail


def test_a_grader_gets_its_children_and_replaces_the_folds():
    problem = problem_of(group("all", 1, 2, grader=GRADER, max_score=10))
    outcomes = outcomes_of(AC, WA)
    grading = Grading(group="all", children=((AC, 1), (WA, 0)))
    assert advance(problem, outcomes).steps == (grading,)
    result = advance(problem, outcomes | {"all": Grade(key="all", verdict=AC, score=7)}).result
    assert (result.verdict, result.score) == ("partial", 7)
    assert advance(problem, outcomes | fault("all")).result.status == "infrastructure_failure"


def test_a_grader_may_refuse_a_group_whose_tests_all_passed():
    problem = problem_of(group("all", 1, grader=GRADER))
    outcomes = outcomes_of(AC) | {"all": Grade(key="all", verdict=WA, score=0)}
    result = advance(problem, outcomes).result
    assert (result.verdict, result.detail, result.failed_test) == (WA, "Wrong answer.", None)


def test_duplicates_run_once_and_score_for_themselves():
    problem = problem_of(group("all", 1, 2, 3), {}, {"same_as": 1, "max_score": 4}, {"same_as": 2})
    assert advance(problem, {}).steps == (1,)
    assert [test.score for test in result_of(problem, {"fraction": 0.5}).tests] == [0.5, 2, 0.5]


def test_a_duplicate_that_was_skipped_is_run_for_the_later_one():
    root = group("all", group("a", 1, 2, stop_on_failure=True), group("b", 3))
    problem = problem_of(root, {}, {}, {"same_as": 2})
    assert advance(problem, outcomes_of(WA)).steps == (2,)
    assert [(t.ordinal, t.verdict) for t in result_of(problem, WA, TLE).tests] == [
        (1, WA),
        (3, TLE),
    ]


@pytest.mark.parametrize(
    "difference",
    [
        {"limits": LimitOverride(time_ms=5)},
        {"input": SOME_BLOB},
        {"answer": SOME_BLOB},
        {"arguments": ["-x"]},
        {"jury_arguments": ["-x"]},
        {"jury_environment": {"GROUP": "2"}},
        {"visibility": "visible"},
    ],
)
def test_duplicates_that_would_run_differently_both_run(difference):
    duplicate = {"same_as": 1} | difference
    assert advance(problem_of(group("all", 1, 2, 3), {}, duplicate, duplicate), {}).steps == (1, 2)


def test_duplicates_are_compared_by_the_limits_in_force_for_the_language():
    problem = problem_of(
        group("all", 1, 2),
        {},
        {"same_as": 1, "limits": LimitOverride(time_ms=1000)},
        language_limits={"python": LimitOverride(time_ms=3000)},
    )
    assert advance(problem, {}, SimpleNamespace(id="c11-gcc", family="c")).steps == (1,)
    assert advance(problem, {}, SimpleNamespace(id="pypy3", family="python")).steps == (1, 2)


def test_uploaded_answers_are_checked_for_each_duplicate():
    problem = problem_of(group("all", 1, 2), {}, {"same_as": 1}, takes=AnswersSpec())
    assert advance(problem, {}).steps == (1, 2)


def test_stopping_tests_are_those_with_something_to_stop():
    root = group(
        "all",
        group("free", 1, 2),
        group("stops", 3, 4, 5, stop_on_failure=True),
        group("needed", 6),
        group("last", 7, requires=["needed"]),
    )
    assert problem_of(root, {}, {}, {"same_as": 2}).stopping_tests == {2, 3, 4, 6}
