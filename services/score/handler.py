"""Deciding what follows from the outcomes so far: more slices of tests, or the result."""

import asyncio
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from judgeline.model.problem import Feedback
from judgeline.model.program import Executable
from judgeline.model.result import Result, Status
from judgeline.scoring.result_json import ResultWriter
from services.judging.admission import AdmissionControl
from services.judging.flow import JudgingFlow
from services.judging.planning import SlicePlanner
from services.judging.problem_loader import ProblemLoader
from services.judging.results import store_result
from services.judging.states import Built, EndingEarly, as_state
from services.messaging.delivery import Delivery
from services.runs.ending import end_run
from services.score.progress import ProgressReporter, TestsSoFar
from services.score.tally import Tally
from services.score.tally_cache import TallyCache
from services.store.documents import now
from services.store.judgings import Judging, ResultSummary, Stage
from services.store.store import Store
from services.telemetry import metrics
from services.telemetry.logs import log

Scored = EndingEarly | Built
SCORED_STATES: tuple[type[Scored], ...] = (EndingEarly, Built)
"""`Built` includes `AtExecute`."""


@dataclass(frozen=True)
class ScoreHandler:
    store: Store
    flow: JudgingFlow
    admission: AdmissionControl
    problems: ProblemLoader
    cache: TallyCache
    reporter: ProgressReporter
    planner: SlicePlanner
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    """A judging's messages are handled one at a time, because they share its tally."""

    async def __call__(self, judging: Scored, delivery: Delivery) -> None:
        turn = self._turns.setdefault(judging.id, asyncio.Lock())
        is_outdated = turn.locked()
        async with turn:
            while is_outdated or not await self._decide(judging, delivery.repeated):
                fresh = as_state(await self.store.judgings.require(judging.id))
                if not isinstance(fresh, SCORED_STATES):
                    return
                judging, is_outdated = fresh, False

    async def _decide(self, judging: Scored, resend: bool) -> bool:
        """Returns False if another decision was stored first."""
        tally = self.cache.take(self.store.judgings, judging)
        if isinstance(judging, EndingEarly):
            return await self._end_early(judging)
        if tally is None:
            problem = await self.problems.of(judging, judging.pin)
            tally = Tally(self.store.slices, judging.id, problem, self.planner.language_of(judging))
        await tally.catch_up(judging)
        if tally.pace_ms is not None:
            await self.planner.record_pace(judging, tally.pace_ms)
        if tally.scorer.is_done:
            return await self._end(judging, tally)
        self.cache.keep(self.store.judgings, judging, tally)
        return await self._plan(judging, tally, resend)

    async def _plan(self, judging: Built, tally: Tally, resend: bool) -> bool:
        scorer = tally.scorer
        unfinished = (each for each in judging.open_slices if not tally.has_slice(each.number))
        kept = tuple(each for each in unfinished if any(map(scorer.needs, each.steps)))
        under_way = {step for each in kept for step in each.steps}
        waiting = (step for step in scorer.steps() if step not in under_way)
        new = await self.planner.new_slices(
            judging, tally.problem, waiting, len(kept), tally.pace_ms
        )
        so_far = TestsSoFar.of(judging, tally)
        progress = so_far.progress(now()) if so_far.is_marathon and so_far.is_shown else None
        # The worker of a short slice does not record the start, so it is stored with this plan.
        plan = judging.run_slices(kept, new, progress, tally.started_at)
        changed = await self.store.judgings.apply(plan)
        if changed:
            await self.flow.dispatch(changed, None if resend else new)
            await self.reporter.report(so_far, changed)
        return changed is not None

    async def _end_early(self, judging: EndingEarly) -> bool:
        result = judging.early_result
        if judging.run:
            return await end_run(self.store, self.flow, judging, result, {})
        writer = ResultWriter()
        for place, test in enumerate(result.tests):
            writer.add(place, test)
        return await self._finish(judging, result.replace(tests=()), writer, Feedback.TESTS)

    async def _end(self, judging: Built, tally: Tally) -> bool:
        entry = judging.runnable.entry
        compile_log = entry.log if isinstance(entry, Executable) else ""
        if judging.run:
            outcomes = [each async for each in tally.outcomes()]
            result = tally.scorer.result(outcomes).replace(compile_log=compile_log)
            by_key = {each.key: each for each in reversed(outcomes)}
            return await end_run(self.store, self.flow, judging, result, by_key)
        writer, ending = ResultWriter(), tally.scorer.ending()
        if not isinstance(ending, Result):
            async for outcome in tally.outcomes():
                for place, test in ending.fill(outcome):
                    writer.add(place, test)
            ending = ending.head()
        head = ending.replace(compile_log=compile_log)
        return await self._finish(judging, head, writer, tally.problem.feedback)

    async def _finish(
        self, judging: Scored, result: Result, tests: ResultWriter, feedback: Feedback
    ) -> bool:
        result = result.replace(problem_version=judging.pin.version if judging.pin else None)
        body = tests.finish(result)
        blob, carried = await store_result(self.store.blobs, judging, body)
        summary = ResultSummary(
            result=blob,
            carried=carried,
            status=result.status,
            verdict=result.verdict,
            score=result.score,
            flagged_tests=tests.flagged_count,
            feedback=feedback,
            at=now(),
        )
        if not (finished := await self.flow.move(judging.finish(summary))):
            return False
        self.reporter.forget(judging)
        if finished.stage is Stage.NOTIFY:
            _count(judging, result, summary)
        await self.admission.release_next(judging.member_id, judging.lane)
        return True


def _count(judging: Judging, result: Result, summary: ResultSummary) -> None:
    seconds = (summary.at - judging.ordered_at).total_seconds()
    metrics.TIME_TO_VERDICT_SECONDS.labels(judging.lane).observe(seconds)
    if result.verdict:
        metrics.VERDICTS.labels(result.verdict).inc()
    if summary.flagged_tests:
        metrics.FLAGGED_SEEDS.inc(summary.flagged_tests)
        log.error("flagged seeds", problem_id=judging.problem_id, count=summary.flagged_tests)
    if result.status is Status.INFRASTRUCTURE_FAILURE:
        metrics.INFRASTRUCTURE_FAILURES.labels(result.cause).inc()
        log.error("left unscored", problem_id=judging.problem_id, cause=result.cause)
