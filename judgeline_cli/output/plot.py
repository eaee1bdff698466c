"""A log-log plot of time against size, in plain characters."""

import math

from judgeline.analysis.complexity.report import ComplexityReport

_COLUMNS, _ROWS = 56, 12
_MARGIN = 10


def log_log_plot(report: ComplexityReport) -> list[str]:
    """Draw at least two points. A power of n shows as a straight line."""
    points = report.points
    xs, ys = [math.log(p.n) for p in points], [math.log(p.ms) for p in points]
    width = max(xs[-1] - xs[0], 1e-9)
    # The plot spans at least a factor of ten, so that the noise in a flat series looks flat.
    height = max(max(ys) - min(ys), math.log(10))
    bottom = (max(ys) + min(ys) - height) / 2
    grid = [[" "] * _COLUMNS for _ in range(_ROWS)]

    def mark(x: float, y: float, sign: str) -> int:
        row = round((y - bottom) / height * (_ROWS - 1))
        if 0 <= row < _ROWS:
            grid[row][round((x - xs[0]) / width * (_COLUMNS - 1))] = sign
        return row

    if ms_at := report.fitted_curve():
        for column in range(_COLUMNS):
            x = xs[0] + width * column / (_COLUMNS - 1)
            mark(x, math.log(max(ms_at(math.exp(x)), 1e-9)), ".")
    labels = {
        mark(x, y, "*" if point.fitted else "o"): f"{point.ms:,.0f} ms"
        for x, y, point in zip(xs, ys, points, strict=True)
    }
    first, last = f"n = {points[0].n:,}", f"{points[-1].n:,}"
    return [
        *(
            f"{labels.get(row, ''):>{_MARGIN}} |{''.join(grid[row])}".rstrip()
            for row in reversed(range(_ROWS))
        ),
        f"{'':{_MARGIN}} +{'-' * _COLUMNS}",
        f"{'':{_MARGIN}}  {first} {last:>{max(_COLUMNS - len(first) - 1, 0)}}",
        f"{'':{_MARGIN}}  log-log;  * fitted   o not fitted   . the fit",
    ]
