"""Measuring how busy the host is: the load on its cores, and stalls of this process."""

import os
import random
import threading
import time
from collections.abc import Collection
from pathlib import Path
from time import monotonic
from typing import Self

_TICK_MS = 1000 / os.sysconf("SC_CLK_TCK")
_NOT_IN_TASKS = slice(4, 9)
"""The columns of /proc/stat for idle time, waits for the disk, interrupts and stolen time."""
_SAMPLE_SECONDS = 0.05

_HEARTBEAT_SECONDS = 0.2
_STALL_SECONDS = 1


class CoreLoad:
    """Measures the load on some cores from the moment at which it is made.

    It goes by the idle time, because the kernel only samples the busy time.
    """

    def __init__(self, cores: Collection[int]) -> None:
        self._cores = cores
        self._began_at, self._unused_ms = time.monotonic(), self._read_unused_ms()

    def busy_ms(self) -> dict[int, float]:
        """Return how long any process has run on each core that the kernel reports."""
        unused_ms = self._read_unused_ms()
        wall_ms = (time.monotonic() - self._began_at) * 1000
        return {
            core: max(0, wall_ms - (unused_ms[core] - self._unused_ms[core]))
            for core in unused_ms.keys() & self._unused_ms.keys()
        }

    def _read_unused_ms(self) -> dict[int, float]:
        rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        by_name = {row[0]: row for row in rows if row}
        return {
            core: sum(map(int, row[_NOT_IN_TASKS])) * _TICK_MS
            for core in self._cores
            if (row := by_name.get(f"cpu{core}"))
        }


def idlest_cores(among: Collection[int], count: int) -> tuple[int, ...]:
    """Return the least busy cores.

    Ties are broken at random, so that workers which cannot see each other choose differently.
    """
    if count >= len(among):
        return tuple(among)
    load = CoreLoad(among)
    time.sleep(_SAMPLE_SECONDS)
    busy_ms = load.busy_ms()
    shuffled = random.sample(sorted(among), len(among))
    return tuple(sorted(shuffled, key=lambda core: round(busy_ms.get(core, 0) / _TICK_MS))[:count])


class StallDetector:
    """Notices that this process stalled: it was paused, swapped out or kept from every core.

    Its containers run on meanwhile, and can reach their wall limits while they wait for it.
    """

    def __init__(self) -> None:
        self._over = threading.Event()
        self._ticked_at = monotonic()
        self._latest_ended_at = 0.0

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_ticking, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def any_since(self, moment: float) -> bool:
        """Return whether a stall has ended since `moment`, which is by the monotonic clock."""
        self._tick()
        return self._latest_ended_at > moment

    def _keep_ticking(self) -> None:
        while not self._over.wait(_HEARTBEAT_SECONDS):
            self._tick()

    def _tick(self) -> None:
        # Whichever thread wakes first records the stall, and only then updates the time of the last
        # tick.
        if (now := monotonic()) - self._ticked_at > _STALL_SECONDS:
            self._latest_ended_at = now
        self._ticked_at = now
