"""The coordinates of a log-log plot of time against input size. A template draws them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from judgeline.analysis.complexity.report import ComplexityReport, Point

WIDTH, HEIGHT = 640, 300
LEFT, RIGHT, TOP, BOTTOM = 72, WIDTH - 16, 12, HEIGHT - 44
_CURVE_STEPS = 32
_MAX_TICKS = 7
_MARGIN_DECADES = 0.1
_SHORTEST_MS = 0.01


class Tick(NamedTuple):
    at: float
    label: str


class Plot(NamedTuple):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marks: list[tuple[float, float, Point]]
    curve: list[tuple[float, float]]
    size: tuple[int, int] = WIDTH, HEIGHT
    frame: tuple[int, int, int, int] = LEFT, RIGHT, TOP, BOTTOM


def plot_of(report: ComplexityReport) -> Plot | None:
    points = [point for point in report.points if point.n > 0]
    if not points:
        return None
    x_of, x_ticks = _axis([point.n for point in points], LEFT, RIGHT)
    y_of, y_ticks = _axis([point.ms for point in points], BOTTOM, TOP)
    curve = [(x_of(n), y_of(ms)) for n, ms in _fitted_curve(report)]
    return Plot(
        x_ticks,
        y_ticks,
        marks=[(x_of(point.n), y_of(point.ms), point) for point in points],
        curve=[(x, y) for x, y in curve if TOP <= y <= BOTTOM],
    )


def _axis(values: list[float], start: int, end: int) -> tuple[Callable[[float], float], list[Tick]]:
    """An axis spans at least a factor of ten, so that noise in a flat series still looks flat."""
    logs = [math.log10(max(value, _SHORTEST_MS)) for value in values]
    span = max(max(logs) - min(logs), 1) + 2 * _MARGIN_DECADES
    low = (max(logs) + min(logs) - span) / 2

    def position(value: float) -> float:
        share = (math.log10(max(value, _SHORTEST_MS)) - low) / span
        return round(start + share * (end - start), 1)

    decades = range(math.floor(low), math.ceil(low + span) + 1)
    round_values = [m * 10.0**d for d in decades for m in ((1, 2, 5) if span < 2.4 else (1,))]
    inside = [value for value in round_values if low <= math.log10(value) <= low + span]
    shown = inside[:: math.ceil(len(inside) / _MAX_TICKS)]
    return position, [Tick(position(v), f"{v:,g}" if v < 1e6 else f"{v:.0e}") for v in shown]


def _fitted_curve(report: ComplexityReport) -> list[tuple[float, float]]:
    if (ms_at := report.fitted_curve()) is None:
        return []
    first, *_, last = (point.n for point in report.points if point.fitted)
    sizes = [first * (last / first) ** (i / _CURVE_STEPS) for i in range(_CURVE_STEPS + 1)]
    return [(n, ms_at(n)) for n in sizes]
