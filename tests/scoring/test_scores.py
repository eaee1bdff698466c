import pytest

from judgeline.model.program import Rejection
from judgeline.model.verdict import FOUR_VERDICTS, Verdict
from judgeline.scoring.points import rounded
from judgeline.scoring.results import rejected
from tests.support.problems import AC, RTE, TLE, WA, group, problem_of, result_of

SEED = {"max_score": None, "failure_score": -1, "jury_score": "even_on_failure"}
MARATHON = problem_of(
    group("all", 1, 2, score_fold="mean", verdict_fold="partial_if_any_passed"), SEED, SEED
)


@pytest.mark.parametrize(
    ("fold", "score"), [("sum", 9), ("min", 1), ("max", 6), ("mean", 3), ("pass_fail", 50)]
)
def test_score_folds(fold, score):
    root = group("all", 1, 2, 3, score_fold=fold, max_score=50)
    problem = problem_of(root, {"max_score": 2}, {"max_score": 1}, {"max_score": 6})
    assert result_of(problem, AC, AC, AC).score == score


@pytest.mark.parametrize(
    ("rules", "verdict", "blamed"),
    [
        ({}, WA, 2),
        ({"verdict_fold": "worst_error"}, RTE, 4),
        ({"verdict_fold": "always_accept"}, "partial", 2),
        ({"accept_if_any_accepted": True}, "partial", 2),
    ],
)
def test_verdict_folds(rules, verdict, blamed):
    problem = problem_of(group("all", 1, 2, 3, 4, 5, max_score=5, **rules))
    result = result_of(problem, AC, WA, TLE, RTE, RTE)
    assert (result.verdict, result.failed_test, result.score) == (verdict, blamed, 1)


def test_accepted_below_the_maximum_is_partial():
    result = result_of(problem_of(group("all", 1, 2, max_score=2)), AC, {"fraction": 0.25})
    assert (result.verdict, result.score, result.tests[1].passed) == ("partial", 1.25, True)
    assert result.detail == "Scored 1.25 of 2. Test 2 earned part of its points."


@pytest.mark.parametrize("count", [3, 7, 11, 49, 97])
def test_equal_shares_add_up_to_full_marks(count):
    root = group("all", *range(1, count + 1), max_score=100)
    result = result_of(problem_of(root, *[{"max_score": 100 / count}] * count), *[AC] * count)
    assert (result.verdict, result.score) == (AC, 100)
    assert result.detail == f"All {count} tests passed."


@pytest.mark.parametrize("worths", [(39, 61), (1, 99), (10, 20, 70), (12.5, 87.5)])
def test_the_same_percentage_of_each_test_gives_exactly_that_score(worths):
    root = group("all", *range(1, len(worths) + 1), max_score=100)
    problem = problem_of(root, *({"max_score": worth} for worth in worths))
    for percent in range(1, 100):
        result = result_of(problem, *[{"fraction": percent / 100}] * len(worths))
        assert result.score == percent
        assert [test.score for test in result.tests] == [each * percent / 100 for each in worths]


def test_a_huge_whole_score_keeps_its_last_digit():
    problem = problem_of(group("all", 1, 2), {"max_score": None}, {"max_score": None})
    assert result_of(problem, {"points": 1e15}, {"points": 1}).score == 10**15 + 1


def test_a_group_sums_unrounded_shares_and_one_failure_takes_them_all():
    rules = {"max_score": 10, "zero_on_failure": True, "round_to_decimals": 2}
    root = group("all", group("a", 1, 2, 3, **rules), group("b", 4, 5, 6, **rules), max_score=20)
    result = result_of(problem_of(root, *[{"max_score": 10 / 3}] * 6), AC, AC, AC, AC, WA, AC)
    assert [each.score for each in result.groups] == [10, 0]
    assert [test.score for test in result.tests] == [3.33, 3.33, 3.33, 0, 0, 0]
    assert {test.max_score for test in result.tests} == {3.33}
    assert [test.verdict for test in result.tests[3:]] == [AC, WA, AC]


@pytest.mark.parametrize(
    ("score", "expected"), [(0.125, 0.13), (-0.125, -0.13), (1.005, 1.01), (2.674, 2.67)]
)
def test_halves_round_away_from_zero(score, expected):
    assert rounded(score, 2) == expected


@pytest.mark.parametrize(
    ("test", "ending", "score"),
    [
        ({"max_score": 5}, {"points": 2}, 2),
        ({"max_score": 5, "jury_score": "ignored"}, {"points": 99}, 5),
        ({"max_score": 5, "jury_score": "forbidden"}, AC, 5),
        ({"max_score": None, "jury_score": "required"}, {"points": 1e6}, 1e6),
        ({"max_score": 5, "jury_score": "required"}, WA, 0),
        ({"max_score": 5}, {"verdict": TLE, "points": 5}, 0),
    ],
)
def test_what_a_test_earns(test, ending, score):
    assert result_of(problem_of(group("all", 1), test), ending).score == score


@pytest.mark.parametrize(
    ("test", "ending", "cause"),
    [
        ({"jury_score": "required"}, AC, "without the score"),
        ({"jury_score": "forbidden"}, {"points": 1}, "pass or fail"),
        ({}, {"points": 2}, "is worth 1"),
        ({}, {"points": -1}, "is worth 1"),
        ({}, {"fraction": 1.5}, "between 0 and 1"),
        ({}, {"points": 1, "fraction": 1}, "both"),
        ({"max_score": None}, {"fraction": 1}, "no maximum"),
        ({"max_score": None}, {"points": 1e308}, "beyond the limit"),
    ],
)
def test_a_score_against_the_rules_is_the_jurys_failure(test, ending, cause):
    result = result_of(problem_of(group("all", 1), test), ending)
    assert (result.status, result.cause) == ("infrastructure_failure", "broken_checker")
    assert cause in result.private_detail
    assert "case1" not in result.detail


@pytest.mark.parametrize(
    ("endings", "verdict", "score"),
    [
        (({"points": 10}, {"points": 0}), AC, 5),
        (({"points": 10}, TLE), "partial", 4.5),
        (({"points": 10}, {"verdict": WA, "points": -4}), "partial", 3),
        ((TLE, RTE), TLE, -1),
    ],
)
def test_a_marathon_scores_the_raw_mean(endings, verdict, score):
    result = result_of(MARATHON, *endings)
    assert (result.verdict, result.score, result.max_score) == (verdict, score, None)


def test_a_rejection_scores_what_failing_would():
    rejection = Rejection(verdict=Verdict.COMPILATION_ERROR, detail="It did not build.", log="log")
    result = rejected(problem_of(group("all", 1, max_score=1)), rejection)
    assert (result.verdict, result.score, result.compile_log) == ("compilation_error", 0, "log")
    assert rejected(MARATHON, rejection).score == -1


def test_a_type_with_four_verdicts_names_the_cause_of_a_rejection():
    problem = problem_of(group("all", 1), precedence=FOUR_VERDICTS)
    log = "line 1\nSyntaxError: invalid syntax\n"
    rejection = Rejection(verdict=Verdict.COMPILATION_ERROR, detail="It did not build.", log=log)
    result = rejected(problem, rejection)
    assert result.verdict == RTE
    assert result.detail == "Compilation error: It did not build. (SyntaxError: invalid syntax)"
