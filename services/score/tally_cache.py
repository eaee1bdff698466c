"""The tallies that a copy of score keeps between decisions. All platforms share one limit."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from cachetools import LRUCache

from judgeline.model.base import MIB
from services.score.tally import Tally
from services.store.judgings import Arrival, Judging, Judgings

_MAX_BYTES = 64 * MIB


class _Key(NamedTuple):
    judgings: Judgings
    """This stands for the platform."""
    judging_id: str
    ordered_at: datetime
    """An erased judging's id can be used again."""
    first_arrival: tuple[Arrival, ...]
    """So can that of an editor's run that retention has removed, which keeps its `ordered_at`."""


class TallyCache:
    def __init__(self, max_bytes: int = _MAX_BYTES) -> None:
        """A tally that is larger than `max_bytes` is still kept, alone."""
        self._tallies: LRUCache[_Key, Tally] = LRUCache(
            max_bytes, lambda tally: min(tally.size_bytes, max_bytes)
        )

    def __len__(self) -> int:
        return len(self._tallies)

    def take(self, judgings: Judgings, judging: Judging) -> Tally | None:
        """It leaves the cache, so that a handler which fails leaves none half updated."""
        return self._tallies.pop(_key_of(judgings, judging), None)

    def keep(self, judgings: Judgings, judging: Judging, tally: Tally) -> None:
        self._tallies[_key_of(judgings, judging)] = tally

    async def drop_unneeded(self) -> None:
        """Drops those whose judgings have been erased, or ended by another copy."""
        by_platform = defaultdict[Judgings, list[_Key]](list)
        for key in self._tallies:
            by_platform[key.judgings].append(key)
        for judgings, keys in by_platform.items():
            running = await judgings.at_execute(key.judging_id for key in keys)
            for key in keys:
                if running.get(key.judging_id) != key.ordered_at:
                    self._tallies.pop(key, None)


def _key_of(judgings: Judgings, judging: Judging) -> _Key:
    return _Key(judgings, judging.id, judging.ordered_at, judging.timeline[:1])
