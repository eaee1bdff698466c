"""The report of a complexity estimate, and when it declines to name a class. It is all pure."""

import math
from collections.abc import Callable
from typing import Literal

from judgeline.analysis.background_job import JobReport
from judgeline.analysis.complexity.fit import Complexity, Fit, class_of, fit_of, is_flat
from judgeline.analysis.complexity.plan import is_over_budget, is_plain, next_listed
from judgeline.analysis.complexity.timings import MIN_FITTED, Stopped, Timings
from judgeline.model.base import Frozen

_STEEPEST_CONSTANT = 0.25
_WIDEST_ERROR = 0.5
"""A slope whose error is more than half the width of a class names no class."""


class Point(Frozen):
    n: int
    ms: float
    """The CPU time of the faster runs, less the fixed cost."""
    fitted: bool


class ComplexityReport(JobReport):
    estimate: Literal[True] = True
    """The result comes from timing a few inputs. It proves nothing, and changes no verdict."""
    complexity: Complexity | None = None
    """n log n counts as `linear`."""
    expected_complexity: str | None = None
    slope: float | None = None
    slope_error: float | None = None
    """The standard error of the slope."""
    points: tuple[Point, ...] = ()
    fixed_ms: float | None = None
    warm_up_ms: float | None = None
    """The part of each fitted point that the fit takes for a runtime warming up."""
    note: str | None = None

    def fitted_curve(self) -> Callable[[float], float] | None:
        """Return the function that gives the fit's time for a size, if there is a fit."""
        fitted = [point for point in self.points if point.fitted]
        if self.slope is None or len(fitted) < 2:
            return None
        slope, warm_up_ms, largest = self.slope, self.warm_up_ms or 0, fitted[-1].n
        powers = sum((point.n / largest) ** slope for point in fitted)
        scale = sum(point.ms - warm_up_ms for point in fitted) / powers
        return lambda n: warm_up_ms + scale * math.pow(n / largest, slope)


def generator_failure(stop: Stopped) -> ComplexityReport:
    said = _stop_note(stop)
    return ComplexityReport.failed("broken_generator", said, stop.private).replace(note=said)


def complexity_report(timings: Timings) -> ComplexityReport:
    fit, barrier, fitted = fit_of(timings), timings.barrier, timings.fitted
    if barrier and barrier.by == "generator" and not fit:
        return generator_failure(barrier)
    notes = []
    if is_over_budget(timings) and not is_plain(timings) and (unreached := next_listed(timings)):
        notes.append(f"Stopped before n = {unreached}: the analysis had spent its time budget.")
    elif barrier:
        notes.append(_stop_note(barrier))
    complexity: Complexity | None = None
    if fall := _fall(timings):
        fit = None
        notes.append(
            f"The time falls after n = {fall}. Answers are not checked here, "
            "so the program may be stopping early on large inputs."
        )
    elif fit:
        complexity, doubt = _reading(fit, len(fitted))
        notes += filter(None, [doubt])
    elif is_flat(timings):
        complexity = "constant"
        notes.append(
            f"The time does not grow up to n = {timings.sizes[-1]}. Answers are not checked here, "
            "so a program that ignores its input looks the same."
        )
    elif fitted:
        notes.append("Too little signal: one measurable size cannot show growth.")
    elif not notes:
        notes.append(
            f"Too little signal: up to n = {timings.sizes[-1]} the program is too fast to "
            "measure. The generator needs larger sizes."
        )
    decimals = 3 if timings.are_calls else 1
    return ComplexityReport(
        complexity=complexity,
        slope=round(fit.slope, 2) if fit else 0.0 if complexity else None,
        slope_error=round(fit.error, 2) if fit else None,
        points=tuple(
            Point(n=n, ms=round(timings.own_ms(n), decimals), fitted=bool(fit) and n in fitted)
            for n in timings.measurable
        ),
        fixed_ms=round(timings.fixed_ms, decimals) if timings.runs else None,
        warm_up_ms=round(fit.warm_up_ms, decimals) if fit else None,
        note=" ".join(notes) or None,
        private_detail=(barrier and barrier.private) or None,
    )


def _stop_note(stop: Stopped) -> str:
    if stop.n is None:
        return f"The problem's generator {stop.reason}."
    culprit = "problem's generator" if stop.by == "generator" else "program"
    return f"Stopped at n = {stop.n}: the {culprit} {stop.reason}."


def _fall(timings: Timings) -> int | None:
    """Return the size after which the time drops by more than noise explains."""
    confirmed = [n for n in timings.measurable if len(timings.runs[n]) > 1]
    peak = max(confirmed, key=timings.own_ms, default=None)
    if peak and timings.own_ms(max(timings.runs)) < timings.own_ms(peak) / 3:
        return peak
    return None


def _reading(fit: Fit, point_count: int) -> tuple[Complexity | None, str]:
    complexity, classes = class_of(fit.slope), fit.classes
    # An exponential fits no power well, but is so steep that this does not matter.
    if fit.error > _WIDEST_ERROR and class_of(fit.slope - 3 * fit.error) != "worse":
        return None, "Too little signal: the times are too scattered to name a class."
    if complexity == "constant" and (fit.slope > _STEEPEST_CONSTANT or len(classes) > 1):
        return None, (
            "Too little signal: the time grows more slowly than n, as it does for a square root, "
            "or while a runtime is still warming up."
        )
    if len(classes) > 1:
        return complexity, f"The estimate is rough: it lies between {classes[0]} and {classes[-1]}."
    if point_count < MIN_FITTED:
        return complexity, "The estimate is rough: it rests on two sizes."
    return complexity, ""
