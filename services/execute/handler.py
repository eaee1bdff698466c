"""Running one slice of tests, and storing its outcomes. Planning is left to score.

A run whose one slice gave every outcome ends here, since there is nothing left to plan.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from contracts.job_messages import JobMessage
from judgeline.cores.interrupt import Interrupt
from judgeline.errors import InfrastructureError, Interrupted
from judgeline.evaluation.steps import blobs_for, run_steps, timed_cores_for
from judgeline.model.outcome import Fault, Outcome, Step, TestOutcome
from judgeline.model.problem import Problem
from judgeline.model.program import Executable, Runnable
from judgeline.model.verdict import Verdict
from judgeline.scoring.advance import Done, advance
from services.judging.flow import JudgingFlow
from services.judging.problem_loader import ProblemLoader
from services.judging.states import AtExecute
from services.judging.worker import Worker
from services.messaging.delivery import Delivery
from services.runs.ending import end_run
from services.runtime.blob_cache import BlobCache
from services.runtime.slots import HeldSlot
from services.store.documents import now
from services.store.slices import SliceOutcome, slice_id
from services.store.store import DatabaseError, Store
from services.telemetry import metrics
from services.telemetry.logs import log

_SLICE_SECONDS = 1.5
"""No test is started later than this, so that a slice that was planned too long frees its slot."""
_UNRECORDED_SECONDS = 0.5
"""A slice that ends sooner than this costs no write to say that the judging is running."""


@dataclass(frozen=True)
class ExecuteHandler:
    store: Store
    flow: JudgingFlow
    problems: ProblemLoader
    blob_cache: BlobCache
    worker: Worker

    async def __call__(self, judging: AtExecute, delivery: Delivery[JobMessage]) -> None:
        number = delivery.message.slice_number
        if not (planned := next((s for s in judging.open_slices if s.number == number), None)):
            return
        slices, key = self.store.slices, slice_id(judging.id, planned.number)
        if not (delivery.repeated and await slices.get(key)):
            problem = await self.problems.of(judging, judging.pin)
            began = time.monotonic()
            outcomes = await self._run(judging, problem, delivery, planned.steps)
            if time.monotonic() - began > _SLICE_SECONDS and await self._was_erased(judging):
                return
            log.info("ran a slice", slice=planned.number, steps=len(outcomes))
            if judging.run and await self._ended_run(judging, problem, outcomes):
                return
            await slices.insert_once(
                SliceOutcome(
                    id=key,
                    number=planned.number,
                    outcomes=outcomes if delivery.last_try else _without_fault(outcomes),
                    worker=self.worker.id,
                    finished_at=now(),
                )
            )
        await self.flow.send_to_score(judging, planned.number)

    async def _ended_run(
        self, judging: AtExecute, problem: Problem, outcomes: tuple[Outcome, ...]
    ) -> bool:
        by_key, built = {each.key: each for each in outcomes}, judging.runnable.entry
        decision = advance(problem, by_key)
        if not isinstance(decision, Done) or isinstance(outcomes[-1], Fault):
            return False
        assert isinstance(built, Executable)
        result = decision.result.replace(compile_log=built.log)
        return await end_run(self.store, self.flow, judging, result, by_key)

    async def _was_erased(self, judging: AtExecute) -> bool:
        """An erasure does not wait for a process that is frozen, and the id may be in use again."""
        stored = await self.store.judgings.get(judging.id)
        return stored is None or stored.ordered_at != judging.ordered_at

    async def _run(
        self, judging: AtExecute, problem: Problem, delivery: Delivery, steps: Sequence[Step]
    ) -> tuple[Outcome, ...]:
        async with (
            self.blob_cache.using(blobs_for(problem, judging.runnable, steps), judging.carried),
            self.worker.turns.take(judging, delivery, timed_cores_for(problem)) as slot,
        ):
            recording = asyncio.create_task(self._record_start(judging))
            try:
                return await slot.run(partial(self._steps, problem, judging.runnable, steps, slot))
            finally:
                recording.cancel()

    async def _record_start(self, judging: AtExecute) -> None:
        if judging.started_at is None:
            started_at = now()
            await asyncio.sleep(_UNRECORDED_SECONDS)
            # Score records the start too, once a slice has ended.
            with suppress(DatabaseError):
                await self.store.judgings.record_start(judging.id, started_at)

    def _steps(
        self,
        problem: Problem,
        runnable: Runnable,
        steps: Sequence[Step],
        slot: HeldSlot,
        interrupt: Interrupt,
    ) -> tuple[Outcome, ...]:
        stopping, deadline = problem.stopping_tests, time.monotonic() + _SLICE_SECONDS
        builder, outcomes = self.worker.builder, []
        running = run_steps(
            problem,
            runnable,
            steps,
            builder,
            core=slot.core,
            extra_cores=slot.extra_cores,
            interrupt=interrupt,
        )
        with suppress(Interrupted), closing(running):
            for outcome in running:
                outcomes.append(outcome)
                if isinstance(outcome, TestOutcome):
                    metrics.TESTS_RUN.inc()
                    metrics.STALLED_RUNS.inc(outcome.stalled_runs)
                    if outcome.verdict is not Verdict.ACCEPTED and outcome.key in stopping:
                        break
                if time.monotonic() > deadline or self.worker.slots.closing:
                    break
        if not outcomes:
            raise Interrupted("its slot was taken back")
        return tuple(outcomes)


def _without_fault(outcomes: tuple[Outcome, ...]) -> tuple[Outcome, ...]:
    """A fault is dropped, so its step is planned again. If it comes first, the slice is retried."""
    if not isinstance(fault := outcomes[-1], Fault):
        return outcomes
    if len(outcomes) > 1:
        return outcomes[:-1]
    raise InfrastructureError(fault.cause, fault.message, private=fault.private)
