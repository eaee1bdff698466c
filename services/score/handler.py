"""Asking `advance` what follows from the outcomes so far: more slices of tests, or the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from judgeline.model.outcome import Outcome, TestOutcome
from judgeline.model.problem import Feedback
from judgeline.model.program import Executable
from judgeline.model.result import Result, Status
from judgeline.scoring.advance import Done, advance
from services.judging.admission import AdmissionControl
from services.judging.flow import JudgingFlow
from services.judging.planning import SlicePlanner
from services.judging.problem_loader import ProblemLoader
from services.judging.results import store_result
from services.judging.states import Built, EndingEarly, as_state
from services.messaging.delivery import Delivery
from services.runs.ending import end_run
from services.score.outcome_cache import OutcomeCache, first_outcomes
from services.score.progress import ProgressReporter, TestsSoFar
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
    cache: OutcomeCache
    reporter: ProgressReporter
    planner: SlicePlanner

    async def __call__(self, judging: Scored, delivery: Delivery) -> None:
        while not await self._decide(judging, delivery.repeated):
            fresh = as_state(await self.store.judgings.require(judging.id))
            if not isinstance(fresh, SCORED_STATES):
                return
            judging = fresh

    async def _decide(self, judging: Scored, resend: bool) -> bool:
        """Returns False if another decision was stored first."""
        if isinstance(judging, EndingEarly):
            return await self._end(judging, judging.early_result, Feedback.TESTS, {})
        entry = judging.runnable.entry
        built = entry if isinstance(entry, Executable) else None
        problem = await self.problems.of(judging, judging.pin)
        finished = await self.cache.finished_slices(judging)
        outcomes = first_outcomes(finished)
        times_ms = [each.wall_ms for each in outcomes.values() if isinstance(each, TestOutcome)]
        if (pace_ms := fmean(times_ms) if times_ms else None) is not None:
            await self.planner.record_pace(judging, pace_ms)
        language = self.planner.language_of(judging)
        decision = advance(problem, outcomes, language)
        if isinstance(decision, Done):
            result = decision.result.replace(compile_log=built.log if built else "")
            return await self._end(judging, result, problem.feedback, outcomes)
        needed = set(decision.steps)
        unfinished = (each for each in judging.open_slices if each.number not in finished)
        kept = tuple(each for each in unfinished if not needed.isdisjoint(each.steps))
        under_way = {step for each in kept for step in each.steps}
        waiting = [step for step in decision.steps if step not in under_way]
        new = await self.planner.new_slices(judging, problem, waiting, len(kept), pace_ms)
        so_far = TestsSoFar(judging, problem, outcomes, language)
        progress = so_far.progress(now()) if so_far.is_marathon and so_far.is_shown else None
        # The worker of a short slice does not record the start, so it is stored with this plan.
        started_at = min((each.started_at for each in finished.values()), default=None)
        plan = judging.run_slices(kept, new, progress, started_at)
        changed = await self.store.judgings.apply(plan)
        if changed:
            await self.flow.dispatch(changed, None if resend else new)
            await self.reporter.report(so_far, changed)
        return changed is not None

    async def _end(
        self,
        judging: Scored,
        result: Result,
        feedback: Feedback,
        outcomes: Mapping[int | str, Outcome],
    ) -> bool:
        if judging.run:
            self.cache.forget(judging)
            return await end_run(self.store, self.flow, judging, result, outcomes)
        result = result.replace(problem_version=judging.pin.version if judging.pin else None)
        body = result.model_dump_json().encode()
        blob, carried = await store_result(self.store.blobs, judging, body)
        summary = ResultSummary(
            result=blob,
            carried=carried,
            status=result.status,
            verdict=result.verdict,
            score=result.score,
            flagged_tests=sum(bool(test.flagged) for test in result.tests),
            feedback=feedback,
            at=now(),
        )
        if not (finished := await self.flow.move(judging.finish(summary))):
            return False
        self.cache.forget(judging)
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
