"""Keeping a member or a platform from at once winning back a turn that was recalled from them.

The judging that took the turn has further steps. Without this pause, another run would be started
and stopped again between every two of them, and would leave no core for the stages in between.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from judgeline.cores.fairness import Account, Claim, Urgency, is_another_platform_left_out

_RESTRAINT_SECONDS = 0.5

Key = TypeVar("Key")


class _TurnLimit(NamedTuple):
    turns: int
    timer: threading.Timer


class Restraints:
    """Callers must hold `lock`. It is also held while a timer calls `on_lifted`."""

    def __init__(self, lock: threading.Lock, on_lifted: Callable[[], None]) -> None:
        self._lock, self._on_lifted = lock, on_lifted
        self._of_members: dict[tuple[Urgency, tuple[str, ...]], _TurnLimit] = {}
        self._of_platforms: dict[Account, _TurnLimit] = {}

    def impose(self, recalled: Claim, claims: list[Claim], recalls: set[str]) -> None:
        """Hold the member to the turns that they keep, and their platform too if it gave way."""
        kept = [c for c in claims if c.cores and not c.is_recalled and c.id not in recalls]
        member = recalled.urgency, recalled.owner
        self._limit(self._of_members, member, sum((c.urgency, c.owner) == member for c in kept))
        if is_another_platform_left_out(recalled, claims):
            held = sum(claim.account == recalled.account for claim in kept)
            self._limit(self._of_platforms, recalled.account, held)

    def applied_to(self, claim: Claim) -> Claim:
        if limit := self._of_members.get((claim.urgency, claim.owner)):
            claim = claim._replace(turn_limit=limit.turns)
        if limit := self._of_platforms.get(claim.account):
            claim = claim._replace(platform_turn_limit=limit.turns)
        return claim

    def _limit(self, limits: dict[Key, _TurnLimit], key: Key, turns: int) -> None:
        def lift() -> None:
            with self._lock:
                if (limit := limits.get(key)) and limit.timer is timer:
                    del limits[key]
                    self._on_lifted()

        timer = threading.Timer(_RESTRAINT_SECONDS, lift)
        timer.daemon = True
        limits[key] = _TurnLimit(max(1, turns), timer)
        timer.start()
