"""What score caches between messages. Any of it can be lost, or be cached by another copy."""

from collections.abc import Mapping

from cachetools import LRUCache

from judgeline.model.outcome import Outcome, TestOutcome
from services.store.judgings import Arrival, Judging
from services.store.slices import SliceOutcome
from services.store.store import Store

_MAX_OUTCOMES = 20_000
_BYTES_OF_AN_OUTCOME = 2000
"""Each so many bytes that a run's tests have captured count as one more outcome."""

_Key = tuple[str, tuple[Arrival, ...]]


class OutcomeCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._slices: LRUCache[_Key, dict[int, SliceOutcome]] = LRUCache(_MAX_OUTCOMES, _weight)

    async def finished_slices(self, judging: Judging) -> dict[int, SliceOutcome]:
        """Returns the slices by number. A stored slice never changes, so each is read once."""
        key = _key_of(judging)
        known = self._slices.get(key, {})
        unread = [number for number in range(judging.slice_count) if number not in known]
        if not (fresh := await self._store.slices.among(judging.id, unread)):
            return known
        self._slices[key] = known = known | {each.number: each for each in fresh}
        return known

    def forget(self, judging: Judging) -> None:
        self._slices.pop(_key_of(judging), None)


def _weight(slices: Mapping[int, SliceOutcome]) -> int:
    """A judging with more outcomes than the cache holds is still kept, alone."""
    outcomes = [outcome for each in slices.values() for outcome in each.outcomes]
    captures = (each.capture for each in outcomes if isinstance(each, TestOutcome) and each.capture)
    captured_bytes = sum(len(each.stdout) + len(each.stderr) for each in captures)
    return min(len(outcomes) + captured_bytes // _BYTES_OF_AN_OUTCOME, _MAX_OUTCOMES)


def _key_of(judging: Judging) -> _Key:
    """An editor's run that retention has removed can be sent again, and gets the same id."""
    return judging.id, judging.timeline[:1]


def first_outcomes(slices: Mapping[int, SliceOutcome]) -> dict[int | str, Outcome]:
    """Where a step ran in two slices, the earlier run stands."""
    latest_first = sorted(slices.values(), key=lambda s: (s.finished_at, s.number), reverse=True)
    return {outcome.key: outcome for each in latest_first for outcome in each.outcomes}
