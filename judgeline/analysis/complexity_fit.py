"""From times to a power of n, with its uncertainty, and to the name of a class."""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

from judgeline.analysis.complexity_timings import Timings

Complexity = Literal["constant", "linear", "quadratic", "cubic", "worse"]
_CLASSES: tuple[Complexity, ...] = ("constant", "linear", "quadratic", "cubic", "worse")

_RUN_NOISE = 0.05
"""Even the fastest of a few runs is off by about this share."""
_MIN_RESOLVED_MS = 1
_FIXED_NOISE = 0.15
_FASTEST_PASS_MS = 1e-6
"""For each item or byte of input. Hardly any linear program is faster."""
_FLAT_SIZE_SPAN = 100


@dataclass(frozen=True)
class Fit:
    slope: float
    error: float
    """One standard error."""

    @property
    def classes(self) -> tuple[Complexity, ...]:
        """All that lie within two standard errors."""
        low, high = (_CLASSES.index(class_of(self.slope + k * self.error)) for k in (-2, 2))
        return _CLASSES[low : high + 1]


def class_of(slope: float) -> Complexity:
    return _CLASSES[min(max(math.floor(slope + 0.5), 0), len(_CLASSES) - 1)]


def fit_of(timings: Timings) -> Fit | None:
    """Least squares of ln(time) on ln(n)."""
    sizes = timings.fitted
    xs, ys = [math.log(n) for n in sizes], [math.log(timings.own_ms(n)) for n in sizes]
    if len(set(xs)) < 2:
        return None
    slope, intercept = statistics.linear_regression(xs, ys)
    residuals = [y - intercept - slope * x for x, y in zip(xs, ys, strict=True)]
    scatter = sum(r * r for r in residuals) / max(len(sizes) - 2, 1)
    # A few points can line up by luck, so their scatter alone would claim too much.
    noise = statistics.fmean(
        (_RUN_NOISE * min(timings.runs[n]) / timings.own_ms(n)) ** 2 for n in sizes
    )
    spread = statistics.pvariance(xs) * len(xs)
    return Fit(slope, math.sqrt((scatter + noise) / spread))


def could_show_flatness(timings: Timings) -> bool:
    """Whether even the fastest linear program would stand out of the noise at the largest size."""
    largest = max(timings.runs, default=0)
    if timings.barrier or largest != timings.sizes[-1]:
        return False
    work = max(largest, timings.input_bytes[largest])
    is_wide = largest >= _FLAT_SIZE_SPAN * timings.tiny
    return is_wide and work * _FASTEST_PASS_MS >= _resolved_ms(timings)


def is_flat(timings: Timings) -> bool:
    if not could_show_flatness(timings):
        return False
    largest = timings.sizes[-1]
    growth_ms = min(timings.runs[largest]) - min(timings.runs[timings.tiny])
    # Past a point, growth that is far too slow for any linear program is as good as none.
    work = max(largest, timings.input_bytes[largest])
    return growth_ms <= max(_resolved_ms(timings), work * _FASTEST_PASS_MS / 100)


def _resolved_ms(timings: Timings) -> float:
    return max(_MIN_RESOLVED_MS, _FIXED_NOISE * timings.fixed_ms)
