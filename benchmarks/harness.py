"""What a benchmark module needs. Each has `measure() -> Iterable[Figure]`."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


class Unavailable(Exception):
    """This host lacks what the benchmark needs. The text says what."""


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    baseline: str
    baseline_value: float
    unit: str
    target: float | None = None
    """The highest ratio that passes."""

    @property
    def ratio(self) -> float:
        return self.value / self.baseline_value

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio > self.target


def first_release() -> str:
    """The `judgeline` command of release 0.1.0, which some benchmarks have as their baseline."""
    if command := os.environ.get("JUDGELINE_FIRST_RELEASE"):
        return command
    raise Unavailable("set JUDGELINE_FIRST_RELEASE to the `judgeline` command of release 0.1.0")


def elapsed_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def interleaved_medians(*samplers: Callable[[], float], rounds: int) -> list[float]:
    """Each sampler's median. They take turns, so a noisy spell falls on all of them alike.

    One more round comes first and is thrown away, to warm the caches.
    """
    samples = [[sampler() for sampler in samplers] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*samples[1:], strict=True)]
