"""Storing a run's result. Score does it, or the worker whose one slice ran all the tests."""

from collections.abc import Mapping

from judgeline.model.outcome import Outcome
from judgeline.model.problem import Feedback
from judgeline.model.result import Result, Status
from judgeline.runs.result import run_result
from services.judging.flow import JudgingFlow
from services.judging.results import store_result
from services.judging.states import Built, EndingEarly
from services.store.documents import now
from services.store.judgings import ResultSummary
from services.store.store import Store
from services.telemetry import metrics
from services.telemetry.logs import log


async def end_run(
    store: Store,
    flow: JudgingFlow,
    judging: Built | EndingEarly,
    result: Result,
    outcomes: Mapping[int | str, Outcome],
) -> bool:
    """Returns False if someone else has changed the judging first."""
    body = run_result(result, outcomes).model_dump_json().encode()
    blob, carried = await store_result(store.blobs, judging, body)
    summary = ResultSummary(
        result=blob,
        carried=carried,
        status=result.status,
        verdict=result.verdict,
        feedback=Feedback.TESTS,
        at=now(),
    )
    if not await flow.move(judging.finish(summary)):
        return False
    if result.status is Status.INFRASTRUCTURE_FAILURE:
        metrics.INFRASTRUCTURE_FAILURES.labels(result.cause).inc()
        log.error("a run failed", cause=result.cause, detail=result.private_detail)
    return True
