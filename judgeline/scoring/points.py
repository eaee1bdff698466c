"""What one test earns, and the arithmetic of scores."""

import math
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

from judgeline.model.problem import JuryScore, Test
from judgeline.model.verdict import Verdict
from judgeline.scoring.marks import Mark

# This is far above any real score, and low enough that no sum overflows.
LARGEST_SCORE = 1e100


class BadScore(Exception):
    """A jury program broke the test's rule for scores."""


def earned(test: Test, mark: Mark) -> float:
    points, fraction, worth = mark.points, mark.fraction, test.max_score
    if mark.verdict is not Verdict.ACCEPTED:
        if test.jury_score is JuryScore.EVEN_ON_FAILURE and points is not None:
            return within_reason(points)
        return test.failure_score
    if test.jury_score is JuryScore.IGNORED:
        return worth or 0
    if test.jury_score is JuryScore.FORBIDDEN and (points, fraction) != (None, None):
        raise BadScore("gave a score, but the test is pass or fail")
    if points is not None and fraction is not None:
        raise BadScore("gave both a score and a share of the test's worth")
    if points is not None:
        if worth is not None and (points < 0 or falls_short(worth, points)):
            raise BadScore(f"gave {points:g} points, but the test is worth {worth:g}")
        return snapped(within_reason(points), worth)
    if fraction is not None:
        if worth is None:
            raise BadScore("gave a share of the test's worth, but the test has no maximum")
        if not 0 <= fraction <= 1:
            raise BadScore(f"gave a share of {fraction:g}, which is not between 0 and 1")
        return tidied(worth * fraction)
    if test.jury_score in (JuryScore.REQUIRED, JuryScore.EVEN_ON_FAILURE):
        raise BadScore("accepted without the score that the test requires")
    return worth or 0


def within_reason(score: float) -> float:
    if abs(score) > LARGEST_SCORE:
        raise BadScore(f"gave a score of {score:g}, beyond the limit of {LARGEST_SCORE:g}")
    return score


def snapped(score: float, max_score: float | None) -> float:
    """Snap a score to a maximum that is only a rounding error away, so equal shares add up."""
    if max_score is not None and math.isclose(score, max_score, rel_tol=1e-12):
        return max_score
    return score


def tidied(score: float) -> float:
    """Remove the noise of binary arithmetic, so that 7% of 39 and 7% of 61 tie with 7."""
    if score % 1 == 0:  # The last digit of a huge whole score is no noise.
        return score
    short = float(f"{score:.12g}")
    return short if math.isclose(score, short, rel_tol=2e-15) else score


def falls_short(score: float, max_score: float | None) -> bool:
    return max_score is not None and snapped(score, max_score) < max_score


def rounded(score: float, decimals: int | None, *, to_even: bool = False) -> float:
    """Round halves away from zero, or else to the even digit.

    A half that floating point left just short, such as 1.005, still counts as one.
    """
    if decimals is None:
        return score
    halves = ROUND_HALF_EVEN if to_even else ROUND_HALF_UP
    whole = Decimal(f"{score:.14g}").scaleb(decimals).to_integral_value(halves)
    return float(whole.scaleb(-decimals))
