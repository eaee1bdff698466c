"""Cutting a judging's steps into slices. A slice is a run of steps that one slot does in order.

Quick tests share a slice, and so share the cost of planning and sending it. Slow tests get slices
of their own, so that they spread over the slots. Local judging and the pipeline both cut here.
"""

from collections.abc import Iterable
from itertools import islice

from judgeline.model.outcome import Step
from judgeline.model.problem import Problem

SHORTEST_SLICE_MS = 50
"""In the pipeline, a shorter slice costs more in messages than a second slot gains."""
LONGEST_SLICE_MS = 1000
MAX_SLICE_STEPS = 200
_BYTES_FETCHED_IN_A_MS = 50_000


def cut_slices(
    problem: Problem,
    steps: Iterable[Step],
    pace_ms: float | None,
    count: int,
    *,
    crowded: bool = False,
    shortest_ms: float = SHORTEST_SLICE_MS,
    longest_ms: float = LONGEST_SLICE_MS,
) -> list[tuple[Step, ...]]:
    """Returns at most `count` slices of about equal time, from the front of `steps`.

    `pace_ms` is the time that a test has taken so far, if any has run. `crowded` says that other
    judgings keep every slot busy. Spreading then gains nothing, so the slices are long.
    """
    if count < 1:
        return []
    front = tuple(islice(steps, count * MAX_SLICE_STEPS))
    costs = [_expected_ms(problem, step, pace_ms) for step in front]
    share_ms = sum(costs) / (1 if crowded else count)
    target_ms = min(max(share_ms, shortest_ms), longest_ms)
    slices: list[tuple[Step, ...]] = []
    start, filled_ms = 0, 0.0
    for end, cost_ms in enumerate(costs, 1):
        filled_ms += cost_ms
        if filled_ms >= target_ms or end - start == MAX_SLICE_STEPS or end == len(costs):
            slices.append(front[start:end])
            start, filled_ms = end, 0.0
    return slices[:count]


def _expected_ms(problem: Problem, step: Step, pace_ms: float | None) -> float:
    """Before any test has run, the guess is a tenth of the time limit."""
    test_ms = max(1, problem.limits.time_ms / 10 if pace_ms is None else pace_ms)
    if not isinstance(step, int):
        return test_ms
    test = problem.test(step)
    size_bytes = sum(blob.size_bytes for blob in (test.input, test.answer) if blob)
    return max(test_ms, size_bytes / _BYTES_FETCHED_IN_A_MS)
