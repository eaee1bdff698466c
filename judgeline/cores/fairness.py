"""The rule by which scans, builds, tests and seeds share cores. Everything here is pure.

The next turn goes to the platform that has had least for its share. Within a platform it goes to
the most urgent work, then to the member who holds least, then to the oldest claim. Idle work comes
after all other work, whatever its platform.

No core is kept free, so a lone member gets them all. In return, a member who holds nothing can
recall a turn from a member or a platform that holds several. The recalled turn is always the
holder's newest, so their oldest runs to its end and nobody starves.

Two cores cannot be divided three to one at any moment, so platforms are compared by time, as in
start-time fair queueing. A platform's virtual time is the core time that it has had, divided by its
share. It is kept in the platform's claims, so a platform without work is forgotten.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

_TURN_SECONDS = 1
"""A running turn is expected to take this much longer, and counts so against its platform."""
_MAX_LAG_SECONDS = 30
"""This bounds the credit of a platform that waits for a worker that is full, and not for a core."""

Account = tuple[bool, tuple[str, ...]]
"""Whether the work is idle, and its platform. Idle work costs a platform none of its share."""


class Urgency(IntEnum):
    LIVE = 0
    BATCH = 1
    IDLE = 2


class Claim(NamedTuple):
    id: str
    worker: str
    worker_slots: int
    """How many cores the claim's worker may hold at once."""
    allowed: tuple[int, ...]
    """The cores that its worker may use, in order of preference."""
    urgency: Urgency
    owner: tuple[str, ...]
    """The platform and the member, or one name for work that belongs to no platform.

    A stage puts its installation first, since two installations may use the same names.
    """
    since: float
    """When the claim began to wait or, once it runs, when it got its cores."""
    core_count: int = 1
    cores: tuple[int, ...] = ()
    """The cores that the claim holds. It is empty while the claim waits."""
    is_recalled: bool = False
    turn_limit: int | None = None
    """The claim waits, even if a core is free, while its owner holds this many turns."""
    share: float = 1
    """The platform's weight against other platforms."""
    virtual_seconds: float = 0
    platform_turn_limit: int | None = None
    """Every claim of the platform waits, whatever its worker, while it holds this many turns."""

    @property
    def account(self) -> Account:
        return self.urgency is Urgency.IDLE, self.owner[:-1]

    @property
    def slots(self) -> int:
        return min(self.core_count, self.worker_slots)


class Allocation(NamedTuple):
    grants: dict[str, tuple[int, ...]]
    recalls: set[str]


def allocate(claims: Iterable[Claim]) -> Allocation:
    """Decide which waiting claims start now, and which running ones must stop for others."""
    claims = list(claims)
    waiting: list[Claim] = []
    allocator = _Allocator(_virtual_times(claims), _platform_limits(claims))
    for claim in claims:
        if claim.cores:
            allocator.add_running(claim)
        else:
            waiting.append(claim)
    while waiting:
        first = min(waiting, key=allocator.priority)
        waiting.remove(first)
        if not allocator.is_within_limit(first):
            # A flood has many claims, and finding each in turn would take quadratic time.
            waiting = [
                c for c in waiting if c.account != first.account or allocator.is_within_limit(c)
            ]
        elif not allocator.serve(first):
            waiting = [claim for claim in waiting if claim.worker != first.worker]
    return allocator.allocation


def is_another_platform_left_out(holder: Claim, claims: Sequence[Claim]) -> bool:
    """Whether a platform that is not the holder's waits for a core, and holds none."""
    waiting = {claim.account for claim in claims if claim.urgency is not Urgency.IDLE}
    return bool(waiting - {claim.account for claim in claims if claim.cores} - {holder.account})


def is_crowded_out(waiting: Claim, claims: Sequence[Claim]) -> bool:
    """Whether the claim's worker holds no core, while a stranger holds one that it could use.

    A stranger is another installation, or a local command.
    """
    running = [claim for claim in claims if claim.cores]
    return all(claim.worker != waiting.worker for claim in running) and any(
        claim.owner[0] != waiting.owner[0] and not set(claim.cores).isdisjoint(waiting.allowed)
        for claim in running
    )


def charge(
    claims: Sequence[Claim], seconds_run: Mapping[str, float], arriving: Iterable[Claim] = ()
) -> dict[Account, float]:
    """Return each platform's virtual time, once the claims named in `seconds_run` are paid for.

    Only waiting earns credit. A platform that arrives, or that has had all it asked for, starts
    level with the one that is next in line.
    """
    times = _virtual_times(claims)
    for claim in claims:
        times[claim.account] += seconds_run.get(claim.id, 0) * len(claim.cores) / claim.share
    latest = max(times.values(), default=0)
    next_in_line = min((times[c.account] for c in claims if not c.cores), default=latest)
    level = max(next_in_line, latest - _MAX_LAG_SECONDS)
    return {c.account: max(times.get(c.account, 0), level) for c in (*claims, *arriving)}


def _virtual_times(claims: Iterable[Claim]) -> dict[Account, float]:
    """Each process charges for its own turns, on top of the latest time that any has posted."""
    times: dict[Account, float] = {}
    for claim in claims:
        times[claim.account] = max(times.get(claim.account, 0), claim.virtual_seconds)
    return times


def _platform_limits(claims: Iterable[Claim]) -> dict[Account, int]:
    limits: dict[Account, int] = {}
    for claim in claims:
        if (limit := claim.platform_turn_limit) is not None:
            limits[claim.account] = min(limits.get(claim.account, limit), limit)
    return limits


class _Allocator:
    def __init__(
        self, virtual_times: Mapping[Account, float], platform_limits: Mapping[Account, int]
    ) -> None:
        self.allocation = Allocation({}, set())
        self._virtual_times = virtual_times
        self._platform_limits = platform_limits
        self._running: list[Claim] = []
        self._leaving: list[Claim] = []
        self._taken: set[int] = set()
        self._slots_taken: Counter[str] = Counter()
        self._platform_turns: Counter[Account] = Counter()
        # Each urgency is counted apart, because a rejudge of a member's work is not their doing.
        self._member_turns: Counter[tuple[Urgency, tuple[str, ...]]] = Counter()

    def add_running(self, claim: Claim) -> None:
        self._taken.update(claim.cores)
        self._slots_taken[claim.worker] += claim.slots
        if claim.is_recalled:
            self._leaving.append(claim)
        else:
            self._running.append(claim)
            self._count_turns(claim, 1)

    def priority(self, claim: Claim) -> tuple[bool, float, Urgency, int, float, str]:
        is_idle, usage = claim.urgency is Urgency.IDLE, self._usage(claim)
        return is_idle, usage, claim.urgency, self._held_by_member(claim), claim.since, claim.id

    def is_within_limit(self, claim: Claim) -> bool:
        platform_limit = self._platform_limits.get(claim.account)
        if platform_limit is not None and self._platform_turns[claim.account] >= platform_limit:
            return False
        return claim.turn_limit is None or self._held_by_member(claim) < claim.turn_limit

    def serve(self, claim: Claim) -> bool:
        """Grant the claim cores, or recall some for it.

        Return False if it must wait for a run to end.
        """
        free = tuple(core for core in claim.allowed if core not in self._taken)[: claim.core_count]
        if self._fits(claim, free, []):
            self.allocation.grants[claim.id] = free
        elif not self._make_room(claim, free):
            if self._has_slots(claim, []):
                # Reserve the free cores, or claims for one core would for ever overtake a claim for
                # several.
                self._taken.update(free)
            return False
        self._taken.update(free)
        self._slots_taken[claim.worker] += claim.slots
        self._count_turns(claim, 1)
        return True

    def _make_room(self, claim: Claim, free: tuple[int, ...]) -> bool:
        """Recall enough runs to fit the claim, or none at all.

        Runs that are already stopping count first.
        """
        chosen: list[Claim] = []
        while not self._fits(claim, free, chosen):
            useful = self._useful(claim, chosen)
            if stopping := [other for other in useful if other.is_recalled]:
                chosen.append(stopping[0])
            elif over := [other for other in useful if self._must_give_way(other, claim)]:
                chosen.append(max(over, key=self.priority))
                self._count_turns(chosen[-1], -1)
            else:
                for other in chosen:
                    self._count_turns(other, 0 if other.is_recalled else 1)
                return False
        for other in chosen:
            (self._leaving if other.is_recalled else self._running).remove(other)
            if other.worker == claim.worker:
                self._slots_taken[claim.worker] -= other.slots
        self.allocation.recalls.update(other.id for other in chosen if not other.is_recalled)
        return True

    def _useful(self, claim: Claim, chosen: list[Claim]) -> list[Claim]:
        others = (other for other in (*self._leaving, *self._running) if other not in chosen)
        if not self._has_slots(claim, chosen):
            return [other for other in others if other.worker == claim.worker]
        allowed = set(claim.allowed)
        return [other for other in others if not allowed.isdisjoint(other.cores)]

    def _must_give_way(self, holder: Claim, waiter: Claim) -> bool:
        if waiter.urgency is Urgency.IDLE:
            return False
        if holder.urgency is Urgency.IDLE:
            return True
        if self._held_by_member(waiter):
            return False
        if holder.account == waiter.account:
            return holder.urgency >= waiter.urgency and self._held_by_member(holder) >= 2
        kept, ours = self._platform_turns[holder.account] - 1, self._platform_turns[waiter.account]
        is_over_its_share = not ours or (ours + 1) / waiter.share <= kept / holder.share
        # Unless the waiter stays first in line, the holder would only win the core back.
        return kept >= 1 and is_over_its_share and self._usage(waiter) < self._usage(holder, -1)

    def _fits(self, claim: Claim, free: tuple[int, ...], gone: list[Claim]) -> bool:
        freed = {core for other in gone for core in other.cores if core in claim.allowed}
        return len(free) + len(freed) >= claim.core_count and self._has_slots(claim, gone)

    def _has_slots(self, claim: Claim, gone: list[Claim]) -> bool:
        freed = sum(other.slots for other in gone if other.worker == claim.worker)
        return self._slots_taken[claim.worker] - freed + claim.slots <= claim.worker_slots

    def _usage(self, claim: Claim, more_turns: int = 0) -> float:
        turns = self._platform_turns[claim.account] + more_turns
        return self._virtual_times[claim.account] + turns * _TURN_SECONDS / claim.share

    def _held_by_member(self, claim: Claim) -> int:
        return self._member_turns[claim.urgency, claim.owner]

    def _count_turns(self, claim: Claim, turns: int) -> None:
        self._platform_turns[claim.account] += turns
        self._member_turns[claim.urgency, claim.owner] += turns
