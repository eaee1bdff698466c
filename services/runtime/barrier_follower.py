"""A process's side of `store.barrier`: waiting for its operations, and purging its disk."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from services.store import in_flight
from services.store.barrier import Barrier

Purge = Callable[[float], Awaitable[None]]
"""Removes the copies of what is no longer stored. No file last used before that time is needed."""

_ALERT_SECONDS = 0.1
_ALERT_FOR_SECONDS = 3
"""An erasure raises the barrier several times in a row."""


class BarrierFollower:
    def __init__(self, barrier: Barrier, renew_lease: Callable[[], Awaitable[None]]) -> None:
        self.passed = 0
        self.purges: list[Purge] = []
        self._barrier, self._renew_lease = barrier, renew_lease
        # Any process that starts may have missed an erasure, so its first look purges.
        self._purged = 0
        self._alert_until = 0.0

    async def __call__(self) -> None:
        if (raised := await self._barrier.current()).number != self.passed:
            seen_at = time.time()
            await in_flight.earlier_operations()
            if raised.purges != self._purged:
                for purge in self.purges:
                    await purge(seen_at)
            self.passed, self._purged = raised.number, raised.purges
            await self._renew_lease()
            self._alert_until = time.monotonic() + _ALERT_FOR_SECONDS
        if time.monotonic() < self._alert_until:
            await asyncio.sleep(_ALERT_SECONDS)
        else:
            await self._barrier.wait_until_raised(self.passed)
