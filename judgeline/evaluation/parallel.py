"""Run a judging's steps on several slots, one thread for each.

The calling thread plans and the slots run. Whenever a slice ends, the scorer is asked again: slots
busy with a step that is no longer needed are interrupted, and free ones get the next steps in
order, cut into slices as in the pipeline. None of this can change the result, which the scorer
always derives in the order of the tests.
"""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice

from judgeline.cores.interrupt import Interrupt
from judgeline.errors import Interrupted
from judgeline.model.outcome import Outcome, Step, TestOutcome, key_of
from judgeline.model.problem import Language, Problem
from judgeline.model.result import Result
from judgeline.model.verdict import Verdict
from judgeline.scoring.scorer import Scorer
from judgeline.scoring.slicing import cut_slices

_SLICE_MS = 250
"""A local slice costs no message, so it is shorter than the pipeline's."""
_LONE_SLICE_MS = 2000
"""One slot has no work to spread, but another process may be waiting for its core."""
_LONE_SLICE_STEPS = 1000

RunSteps = Callable[[Sequence[Step], Interrupt], Generator[Outcome, None, None]]
"""Runs steps in order. If it raises `Interrupted` by itself, the rest are planned again."""
OnOutcome = Callable[[Outcome], None]


@dataclass
class _RunningSlice:
    steps: Sequence[Step]
    interrupt: Interrupt = field(default_factory=Interrupt)


@dataclass
class SlotRun:
    problem: Problem
    language: Language | None
    slots: int
    run_steps: RunSteps
    on_outcome: OnOutcome | None = None
    share: Callable[[], int] | None = None
    """How many of the slots it may use at the moment. By default it uses all."""

    def __post_init__(self) -> None:
        self._scorer = Scorer(self.problem, self.language)
        self._lock = threading.Lock()
        self._outcomes: list[Outcome] = []
        self._running: dict[Future[None], _RunningSlice] = {}
        self._alone = self.slots == 1
        self._pace_ms: float = _SLICE_MS  # Until a step has been timed, each gets its own slice.

    def finish(self) -> Result:
        """Returns or raises only once every slot has stopped."""
        stop_all, scored_count = threading.Event(), 0
        with ThreadPoolExecutor(self.slots, thread_name_prefix="slot") as pool:
            try:
                while True:
                    with self._lock:
                        self._scorer.add(self._outcomes[scored_count:])
                        scored_count = len(self._outcomes)
                    if self._scorer.is_done:
                        return self._scorer.result(self._outcomes[:scored_count])
                    self._interrupt_needless()
                    for piece in self._next_slices():
                        self._running[pool.submit(self._run, piece, stop_all)] = piece
                    for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                        del self._running[future]
                        future.result()
            finally:
                # The event also reaches a slice that Ctrl-C kept out of `_running`.
                stop_all.set()
                for piece in self._running.values():
                    piece.interrupt.set()

    def _interrupt_needless(self) -> None:
        for piece in self._running.values():
            current = next((s for s in piece.steps if not self._scorer.has(key_of(s))), None)
            if current is not None and not self._scorer.needs(current):
                piece.interrupt.set()

    def _next_slices(self) -> list[_RunningSlice]:
        steps = self._scorer.steps()
        slots = self.share() if self.share else self.slots
        self._alone = slots == 1
        if len(self._running) >= slots:
            return []
        if self._alone:
            return [_RunningSlice(tuple(islice(steps, _LONE_SLICE_STEPS)))]
        taken = {key_of(step) for piece in self._running.values() for step in piece.steps}
        waiting = (step for step in steps if key_of(step) not in taken)
        cuts = cut_slices(
            self.problem, waiting, self._pace_ms, slots, shortest_ms=0, longest_ms=_SLICE_MS
        )
        return [_RunningSlice(cut) for cut in cuts[: slots - len(self._running)]]

    def _run(self, piece: _RunningSlice, stop_all: threading.Event) -> None:
        started = time.monotonic()
        outcomes = self.run_steps(piece.steps, piece.interrupt)
        with suppress(Interrupted), closing(outcomes):
            for count, outcome in enumerate(outcomes, start=1):
                with self._lock:
                    self._outcomes.append(outcome)
                    if self.on_outcome:
                        self.on_outcome(outcome)
                elapsed_ms = (time.monotonic() - started) * 1000
                self._pace_ms = elapsed_ms / count
                overdue = elapsed_ms > (_LONE_SLICE_MS if self._alone else 2 * _SLICE_MS)
                if overdue or stop_all.is_set() or self._changes_the_plan(outcome):
                    return

    def _changes_the_plan(self, outcome: Outcome) -> bool:
        if not isinstance(outcome, TestOutcome):
            return True
        return (
            outcome.verdict is not Verdict.ACCEPTED and outcome.key in self.problem.stopping_tests
        )
