"""Making slices of the tests that a judging needs next, to suit the slots that there are.

Score plans after every slice. The first plan needs no outcome, so whoever learns that the programs
are built makes it, and saves a message and a write.
"""

import hashlib
import math
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain, islice

from cachetools import TTLCache

from contracts.topology import Route
from judgeline.model.outcome import Step
from judgeline.model.package import MAIN_PHASE
from judgeline.model.problem import Language, Problem
from judgeline.model.program import Executable
from judgeline.scoring.scorer import Scorer
from judgeline.scoring.slicing import cut_slices
from judgeline.toolchains.catalog import Catalog
from services.judging.states import Built, Transition, as_state
from services.store.documents import now
from services.store.judgings import Slice
from services.store.paces import Pace
from services.store.store import Store
from services.store.work import RecordChange

_CROWDED_FRESH_SECONDS = 2
_PACE_FRESH_SECONDS = 10
"""A process that has read or written a pace goes by it for this long."""
_PACE_KEPT = timedelta(days=7)


class SlicePlanner:
    def __init__(self, store: Store, catalog: Catalog, slice_window: int) -> None:
        self._store, self._catalog, self._slice_window = store, catalog, slice_window
        self._paces_ms: TTLCache[str, float] = TTLCache(math.inf, _PACE_FRESH_SECONDS)
        self._crowded: TTLCache[Route, bool] = TTLCache(math.inf, _CROWDED_FRESH_SECONDS)

    def language_of(self, judging: Built) -> Language | None:
        entry = judging.runnable.entry
        return self._catalog.get(entry.language) if isinstance(entry, Executable) else None

    async def with_first_slices(self, transition: Transition, problem: Problem) -> Transition:
        """Carries a transition to `Built` on to `AtExecute`. Any other is returned as it is.

        A marathon is left to score, which announces each of its plans.
        """
        judging = as_state(transition.after)
        if type(judging) is not Built or judging.phase != MAIN_PHASE:
            return transition
        if (scorer := Scorer(problem, self.language_of(judging))).is_done:
            return transition
        first = await self.new_slices(judging, problem, scorer.steps())
        return RecordChange(transition.before, judging.run_slices((), first, None).after)

    async def new_slices(
        self,
        judging: Built,
        problem: Problem,
        steps: Iterable[Step],
        open_count: int = 0,
        pace_ms: float | None = None,
    ) -> tuple[Slice, ...]:
        """`pace_ms` is the mean time of the judging's own tests, if any has run."""
        window, crowded = await self._capacity(judging.execute_route)
        if judging.run and crowded:
            # Every test is needed, and each further plan would wait behind the whole backlog.
            window = self._slice_window
        rest = iter(steps)
        front = tuple(islice(rest, 2))
        if pace_ms is None and len(front) > 1:
            pace_ms = await self._usual_pace_ms(judging)
        cuts = cut_slices(
            problem, chain(front, rest), pace_ms, window - open_count, crowded=crowded
        )
        return tuple(Slice(number=n, steps=cut) for n, cut in enumerate(cuts, judging.slice_count))

    async def record_pace(self, judging: Built, pace_ms: float) -> None:
        """A run and an editor's run have tests of their own, which say nothing of any others."""
        if judging.run or judging.is_editor_run:
            return
        if (key := _pace_key(judging)) not in self._paces_ms:
            self._paces_ms[key] = pace_ms
            expires_at = now() + _PACE_KEPT
            await self._store.paces.put(Pace(id=key, test_ms=pace_ms, expires_at=expires_at))

    async def _usual_pace_ms(self, judging: Built) -> float | None:
        pace_ms = self._paces_ms.get(key := _pace_key(judging))
        if pace_ms is None and (stored := await self._store.paces.get(key)):
            pace_ms = self._paces_ms[key] = stored.test_ms
        return pace_ms

    async def _capacity(self, route: Route) -> tuple[int, bool]:
        """Returns how many slices a judging may have open, and whether others fill every slot."""
        workers = await self._store.workers.recently_alive()
        slots = sum(each.slots for worker in workers if (each := worker.capabilities_for(route)))
        if (window := min(slots, self._slice_window)) <= 1:
            return 1, False
        if (crowded := self._crowded.get(route)) is None:
            awaiting = await self._store.backlog.count_awaiting({route.queue}, limit=slots + 1)
            crowded = self._crowded[route] = awaiting > slots
        return window, crowded


def _pace_key(judging: Built) -> str:
    parts = (judging.pin.package.sha256, judging.phase, *judging.toolchains)
    return hashlib.sha256("/".join(parts).encode()).hexdigest()
