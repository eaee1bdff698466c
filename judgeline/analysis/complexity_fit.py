"""From times to a power of n, with its uncertainty, and to the name of a class.

The curve is `warm_up + scale * n ** slope`. A runtime that compiles as it goes spends time that a
tiny input never shows and a larger one never repeats. Without that term, a quadratic Java program
has a slope near 1.3. A warm-up is only believed up to a few times the fixed cost, so a native
program, whose fixed cost is next to nothing, gets a plain power.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from judgeline.analysis.complexity_timings import Timings

Complexity = Literal["constant", "linear", "quadratic", "cubic", "worse"]
_CLASSES: tuple[Complexity, ...] = ("constant", "linear", "quadratic", "cubic", "worse")

_SLOPES = (*(k / 50 for k in range(200)), *(k / 4 for k in range(16, 121)))
_WARM_UP_IN_FIXED_COSTS = 4
_RUN_NOISE = 0.07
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
    warm_up_ms: float

    @property
    def classes(self) -> tuple[Complexity, ...]:
        """All that lie within two standard errors."""
        low, high = (_CLASSES.index(class_of(self.slope + k * self.error)) for k in (-2, 2))
        return _CLASSES[low : high + 1]


def class_of(slope: float) -> Complexity:
    return _CLASSES[min(max(math.floor(slope + 0.5), 0), len(_CLASSES) - 1)]


def fit_of(timings: Timings) -> Fit | None:
    sizes = timings.fitted
    if len(sizes) < 2:
        return None
    fixed_ms = timings.fixed_ms
    points = [(n / sizes[-1], min(timings.runs[n])) for n in sizes]
    curves = [_best_curve(points, fixed_ms, slope) for slope in _SLOPES]
    best = min(curves)
    # Points that scatter more than noise explains widen the error; a lucky line never narrows it.
    tolerance = max(1, best.misfit / max(len(sizes) - 2, 1))
    close = [curve.slope for curve in curves if curve.misfit <= best.misfit + tolerance]
    return Fit(best.slope, max((max(close) - min(close)) / 2, 0.01), best.warm_up_ms)


class _Curve(NamedTuple):
    misfit: float
    slope: float
    warm_up_ms: float


def _best_curve(points: list[tuple[float, float]], fixed_ms: float, slope: float) -> _Curve:
    """Weighted least squares, in which a warm-up costs more the less plausible it is."""
    rows = [((_RUN_NOISE * ms) ** -2, size**slope, ms - fixed_ms) for size, ms in points]
    doubt = (_WARM_UP_IN_FIXED_COSTS * max(fixed_ms, 1)) ** -2
    total = doubt + sum(w for w, _, _ in rows)
    x_sum, y_sum = sum(w * x for w, x, _ in rows), sum(w * y for w, _, y in rows)
    xx_sum, xy_sum = sum(w * x * x for w, x, _ in rows), sum(w * x * y for w, x, y in rows)
    warm_up_ms = max(0, (y_sum * xx_sum - x_sum * xy_sum) / (total * xx_sum - x_sum**2 or 1))
    scale = max(0, (xy_sum - warm_up_ms * x_sum) / xx_sum)
    misfit = sum(w * (y - warm_up_ms - scale * x) ** 2 for w, x, y in rows)
    return _Curve(misfit + doubt * warm_up_ms**2, slope, warm_up_ms)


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
