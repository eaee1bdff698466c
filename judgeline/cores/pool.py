"""One pool of cores for a host, from which builds, tests and seeds all draw.

There is no server. Each process posts its claims on a shared board, applies the rule in
`fairness.py` to all the claims that it reads there, and acts on the part that concerns its own. A
process that takes a core posts that first and then reads the board again, so if two took the same
core, at least one sees it and yields.
"""

import hashlib
import itertools
import logging
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from judgeline.cores.affinity import usable_cores
from judgeline.cores.board import LAPSE_SECONDS, Board, Notice, claims_in, open_board
from judgeline.cores.fairness import (
    Claim,
    Urgency,
    allocate,
    charge,
    is_crowded_out,
)
from judgeline.cores.interrupt import Interrupt, wait_for_input
from judgeline.cores.restraints import Restraints

_RENEWAL_SECONDS = LAPSE_SECONDS / 4

logger = logging.getLogger(__name__)

OnTimedCores = Callable[[frozenset[int]], None]


class Demand(NamedTuple):
    owner: tuple[str, ...]
    """The platform and the member, or one name for work that belongs to no platform."""
    urgency: Urgency = Urgency.LIVE
    since: float | None = None
    """When the work began to wait, by the wall clock, if that was before now."""
    core_count: int = 1
    timed_count: int = 0
    """How many of the cores run work that is judged by the wall clock.

    Our processes keep off those.
    """
    share: float = 1
    """The platform's weight against other platforms."""

    @property
    def platform(self) -> str | None:
        return self.owner[0] if len(self.owner) > 1 else None

    def for_seeds(self, cpus: int, *, is_retry: bool) -> "Demand":
        """Ask for the cores of a marathon seed.

        Seeds on every core leave other work nowhere to go, so a retry asks for one more core and
        leaves it free.
        """
        return self._replace(core_count=cpus + is_retry, timed_count=cpus) if cpus else self


@dataclass(eq=False)
class Turn:
    claim: Claim
    timed_count: int
    interrupt: Interrupt
    """The pool sets this when it recalls the cores."""
    on_granted: Callable[[], object]
    is_granted: bool = False
    core: int | None = None
    """The core to pin to.

    It is None if the pool owns no cores, and leaves the choice to the kernel.
    """
    extra_cores: tuple[int, ...] = ()
    asked_at: float = field(default_factory=time.monotonic)


class CorePool:
    """A thread-safe pool of cores. Without a board, it serves this process alone."""

    def __init__(
        self,
        cores: Sequence[int],
        slots: int,
        board: Board | None = None,
        *,
        pins: bool = False,
        on_timed_cores: OnTimedCores | None = None,
        installation: str | None = None,
    ) -> None:
        self._installation = (installation,) if installation else ()
        self.slots = min(slots, len(cores))
        self._cores, self._board, self._pins = tuple(cores), board, pins
        self._on_timed_cores = on_timed_cores
        self._name = board.name if board else uuid.uuid4().hex
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._turns: dict[str, Turn] = {}
        self._restraints = Restraints(self._lock, on_lifted=lambda: self._settle(self._read()))
        self._posted: tuple[list[Claim], frozenset[int]] = [], frozenset()
        self._posted_at = 0.0
        self._charged_at = time.monotonic()
        self._timed_cores: frozenset[int] = frozenset()
        self._closing = Interrupt()
        self._listener = threading.Thread(target=self._listen, name="cores", daemon=True)
        if board:
            self._listener.start()

    @classmethod
    def of_host(
        cls,
        folder: Path | None,
        slots: int | None = None,
        on_timed_cores: OnTimedCores | None = None,
        installation: str | None = None,
    ) -> Self:
        """Join the host's pool, whose board is in `folder`.

        This process holds at most `slots` cores. All stages that serve the same platforms name the
        same `installation`.
        """
        cores = sorted(usable_cores())
        # A random first core keeps pools that cannot see each other from all choosing the same one.
        first = random.randrange(len(cores))
        slots = len(cores) if slots is None else slots
        board = open_board(folder)
        pins = (board is not None and board.spans_the_host) or slots >= len(cores)
        in_order = cores[first:] + cores[:first]
        return cls(
            in_order,
            slots,
            board,
            pins=pins,
            on_timed_cores=on_timed_cores,
            installation=installation,
        )

    def close(self) -> None:
        if self._board and not self._closing.is_set():
            self._closing.set()
            self._listener.join()
            with self._lock:
                board, self._board = self._board, None
                board.post([], ())
                board.wake()
                board.close()
                self._tell_timed_cores(frozenset())

    @contextmanager
    def hold(self, demand: Demand, interrupt: Interrupt) -> Iterator[Turn]:
        """Wait for a turn and hold it. Setting `interrupt` ends the wait, and a recall sets it."""
        granted = Interrupt()
        turn = self.request(demand, interrupt, granted.set)
        try:
            wait_for_input(granted.fileno(), interrupt.fileno())
            interrupt.check()
            yield turn
        finally:
            self.release(turn)

    def request(
        self, demand: Demand, interrupt: Interrupt, on_granted: Callable[[], object]
    ) -> Turn:
        """Ask for a turn.

        `on_granted` must not block, and is called at once or from another thread.
        """
        owner = *self._installation, *demand.owner
        claim = Claim(
            id=f"{self._name}-{next(self._numbers):012}",
            worker=self._name,
            worker_slots=self.slots,
            allowed=self._cores,
            urgency=demand.urgency,
            # Every user of the host can read the board, so the owner's names are hashed.
            owner=tuple(hashlib.sha256(name.encode()).hexdigest()[:16] for name in owner),
            since=time.time() if demand.since is None else demand.since,
            core_count=min(demand.core_count, len(self._cores)),
            share=demand.share,
        )
        turn = Turn(claim, demand.timed_count, interrupt, on_granted)
        with self._lock:
            notices = self._read()
            self._charge(notices, turn)
            self._turns[claim.id] = turn
            self._settle(notices)
        return turn

    def release(self, turn: Turn) -> None:
        """Give a turn's cores back, or withdraw a turn that still waits."""
        with self._lock:
            notices = self._read()
            self._charge(notices)
            ended = self._turns.pop(turn.claim.id).claim
            if ended.cores:
                self._send_to_the_back(ended)
            self._settle(notices)

    def is_crowded_out(self, seconds: float) -> bool:
        """Whether a turn has waited for `seconds`, and strangers are in its way."""
        with self._lock:
            asked_by = time.monotonic() - seconds
            oldest = next(iter(self._turns.values()), None)
            if oldest is None or oldest.asked_at > asked_by:
                return False
            return is_crowded_out(oldest.claim, self._own_claims() + claims_in(self._read()))

    def _charge(self, notices: dict[str, Notice], *arriving: Turn) -> None:
        """Charge each platform for the time that its turns have run since the last charge.

        Only a request or a release does this, so the passing of time alone recalls no turn.
        """
        before, self._charged_at = self._charged_at, time.monotonic()
        now, seconds = time.time(), self._charged_at - before
        own = [turn.claim for turn in self._turns.values()]
        # A turn that another process's release let in has run for only a part of that time.
        ran = {claim.id: min(seconds, max(0, now - claim.since)) for claim in own if claim.cores}
        times = charge([*own, *claims_in(notices)], ran, [turn.claim for turn in arriving])
        for turn in (*self._turns.values(), *arriving):
            turn.claim = turn.claim._replace(virtual_seconds=times[turn.claim.account])

    def _send_to_the_back(self, ended: Claim) -> None:
        """Queue the owner's other claims behind everyone else's.

        With one slot an owner holds nothing between turns, so their oldest claim would otherwise
        always win.
        """
        now = time.time()
        for turn in self._turns.values():
            claim = turn.claim
            if not claim.cores and (claim.owner, claim.urgency) == (ended.owner, ended.urgency):
                turn.claim = claim._replace(since=now)

    def _listen(self) -> None:
        assert self._board is not None
        descriptors = self._board.pipe, self._closing.fileno()
        was_woken = True
        while not self._closing.is_set():
            with self._lock:
                self._board.clear_pipe()
                if was_woken or self._turns or self._timed_cores:
                    self._settle(self._read())
            was_woken = wait_for_input(*descriptors, seconds=_RENEWAL_SECONDS)

    def _settle(self, notices: dict[str, Notice]) -> None:
        while True:
            others = claims_in(notices)
            waited = self._act_on(others)
            if not self._post():
                break
            notices = self._read()
            if self._board:
                self._board.wake(notices)
            if self._confirm(waited, claims_in(notices)) and claims_in(notices) == others:
                break
        self._tell_timed_cores(self._posted[1].union(*(n.timed_cores for n in notices.values())))

    def _act_on(self, others: list[Claim]) -> dict[str, Claim]:
        """Apply the allocation to our own turns.

        Return the claims that got cores, as they were before.
        """
        own = self._own_claims()
        grants, recalls = allocate(own + others)
        for turn in (self._turns[key] for key in recalls if key in self._turns):
            turn.claim = turn.claim._replace(is_recalled=True)
            turn.interrupt.set()
            if turn.claim.urgency is not Urgency.IDLE:
                self._restraints.impose(turn.claim, own + others, recalls)
        waited = {key: self._turns[key].claim for key in grants if key in self._turns}
        for key, claim in waited.items():
            self._turns[key].claim = claim._replace(cores=grants[key], since=time.time())
        return waited

    def _own_claims(self) -> list[Claim]:
        return [self._restraints.applied_to(turn.claim) for turn in self._turns.values()]

    def _confirm(self, waited: dict[str, Claim], others: list[Claim]) -> bool:
        """Grant the turns that got cores.

        Return False if another process took one of those cores too.
        """
        taken = {core for claim in others for core in claim.cores}
        all_stand = True
        for key, waiting in waited.items():
            turn = self._turns[key]
            if taken.isdisjoint(turn.claim.cores):
                if self._pins:
                    turn.core, turn.extra_cores = turn.claim.cores[0], turn.claim.cores[1:]
                turn.is_granted = True
                turn.on_granted()
            else:
                turn.claim, all_stand = waiting, False
        return all_stand

    def _post(self) -> bool:
        """Post our claims on the board, and return whether they had changed."""
        turns = self._turns.values() if self._pins else ()
        timed = frozenset(core for turn in turns for core in turn.claim.cores[: turn.timed_count])
        before, self._posted = self._posted, (self._own_claims(), timed)
        is_due = time.monotonic() - self._posted_at > _RENEWAL_SECONDS / 2
        if self._board and (self._posted != before or is_due):
            self._posted_at = time.monotonic()
            try:
                self._board.post(*self._posted)
                if timed != before[1]:
                    self._board.wake()
            except OSError as error:
                logger.warning("The host's other judges cannot see our cores: %s", error)
        return self._posted != before

    def _read(self) -> dict[str, Notice]:
        return self._board.read() if self._board else {}

    def _tell_timed_cores(self, cores: frozenset[int]) -> None:
        if cores != self._timed_cores:
            self._timed_cores = cores
            if self._on_timed_cores:
                self._on_timed_cores(cores)
