"""`/v1/submissions`: submitting, reading a submission's status and attempts, and cancelling."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request

from contracts.incoming import SubmissionReceived
from contracts.job_messages import Lane
from judgeline.model.base import Frozen
from judgeline.model.result import Result, TestResult
from services.judging.waiters import Waiter
from services.marathon.withholding import shown_to
from services.store.attempts import latest_attempts
from services.store.judgings import Arrival, Judging
from services.store.store import Store
from services.store.submissions import SubmissionRecord
from services.store.tokens import Role, Token
from services.submissions.assignments import refuse_unknown_language
from services.submissions.refusal import Conflict
from services.submissions.result_pages import PAGE_TESTS, result_page
from services.submissions.status import FinishedStatus, SubmissionStatus, current_of, status_of
from services.submissions.waiting import wait_for_end
from services.web.api.access import (
    AUTHORS_TOO,
    Caller,
    require_author,
    require_problem_in_reach,
    submission_by,
    visible_submission,
)
from services.web.api.bodies import read_body
from services.web.api.errors import Forbidden, NotFound
from services.web.api.openapi import json_body
from services.web.dependencies import Deps

router = APIRouter(prefix="/v1/submissions", tags=["submissions"])

Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the end.")]
_Reveal = Annotated[bool, Query(description="Show what a participant may not see. For authors.")]
AnyStatus = FinishedStatus | SubmissionStatus
_CANCELLED = "The submission was cancelled."


@router.post("", status_code=HTTPStatus.ACCEPTED, openapi_extra=json_body(SubmissionReceived))
async def submit(request: Request, deps: Deps, caller: Caller, wait: Wait = 0) -> AnyStatus:
    """The request is safe to repeat. The same `submission_id` with other content gets 409.

    With a member's token, `member` and `submission_id` may be left out. The server makes the id,
    which is in the reply. An id that was sent serves only to detect a repeat.

    The status is 202 also after `wait`, so read `state` to see whether there is a result.
    """
    deps.rate_limits.count_submission(caller)
    max_bytes = deps.intake.settings.max_event_bytes
    body = await read_body(request, max_bytes, "JUDGELINE_MAX_EVENT_BYTES")
    if caller.role is Role.MEMBER:
        event = submission_by(caller, body)
        await require_problem_in_reach(event.problem_id, deps, caller)
        await refuse_unknown_language(deps.store, deps.problems, event.problem_id, event.language)
    else:
        event = deps.intake.read(body)
    with deps.waiters.watch(event.submission_id, wait) as watch:
        async with deps.rate_limits.room_for(caller, event.submission_id):
            accepted = await deps.intake.accept(event)
        await deps.flow.dispatch_best_effort(accepted.untouched)
        if accepted.is_new:
            stored = accepted.submission, await shown_to(caller, deps.store, accepted.untouched)
        else:
            stored = await visible_submission(deps.store, event.submission_id, caller)
        return await _status_after_waiting(deps.store, caller, watch, *stored)


@router.get("/{submission_id}", dependencies=AUTHORS_TOO)
async def get_submission(
    submission_id: str,
    deps: Deps,
    caller: Caller,
    wait: Wait = 0,
    reveal: _Reveal = False,
) -> AnyStatus:
    """Once there is a result, its fields stand beside `state`, with the first page of its tests."""
    if reveal:
        await require_author(caller)
    with deps.waiters.watch(submission_id, wait) as watch:
        stored = await visible_submission(deps.store, submission_id, caller, for_results=True)
        return await _status_after_waiting(deps.store, caller, watch, *stored, reveal=reveal)


async def _status_after_waiting(
    store: Store,
    caller: Token,
    watch: Waiter,
    submission: SubmissionRecord,
    judgings: list[Judging],
    *,
    reveal: bool = False,
) -> AnyStatus:
    if (current := await wait_for_end(store, caller, watch, judgings)) is None:
        raise NotFound(f"The submission {submission.id!r} has been erased.")
    operator = caller.role is Role.OPERATOR
    status = await status_of(store, submission, current, operator=operator, reveal=reveal)
    # A platform's metadata may be about the member, and no author needs it.
    return status.replace(metadata=None) if caller.role is Role.AUTHOR else status


class TestPage(Frozen):
    phase: str
    attempt: int
    tests: tuple[TestResult, ...]
    next: int | None
    """Pass it as `after` for the next page. It is null on the last page."""


@router.get("/{submission_id}/tests", dependencies=AUTHORS_TOO)
async def list_tests(
    submission_id: str,
    deps: Deps,
    caller: Caller,
    after: Annotated[int, Query(ge=0, description="How many tests to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=PAGE_TESTS)] = PAGE_TESTS,
    phase: Annotated[str | None, Query(description="By default the status's.")] = None,
    attempt: Annotated[int | None, Query(description="By default the one that counts.")] = None,
    reveal: _Reveal = False,
) -> TestPage:
    """Lists a result's tests. Name the phase and attempt, or a rejudge may mix the pages."""
    if reveal:
        await require_author(caller)
    _, judgings = await visible_submission(deps.store, submission_id, caller, for_results=True)
    named = [j for j in judgings if phase in (None, j.phase) and attempt in (None, j.attempt)]
    if not named or (judging := current_of(named).counting).ending is None:
        raise NotFound("The submission has no such result.")
    page = await result_page(
        deps.store.blobs, judging.ending, reveal=reveal, after=after, limit=limit
    )
    return TestPage(
        phase=judging.phase, attempt=judging.attempt, tests=page.result.tests, next=page.next
    )


class Attempt(Frozen):
    phase: str
    attempt: int
    lane: Lane
    ordered_at: datetime
    timeline: tuple[Arrival, ...]
    result: Result | None
    tests_next: int | None = None
    """This is set if the result has more tests, as in a status."""


class Attempts(Frozen):
    attempts: list[Attempt]


@router.get("/{submission_id}/attempts", dependencies=AUTHORS_TOO)
async def list_attempts(
    submission_id: str, deps: Deps, caller: Caller, reveal: _Reveal = False
) -> Attempts:
    """Lists every attempt at every phase, oldest first."""
    if reveal:
        await require_author(caller)
    _, judgings = await visible_submission(deps.store, submission_id, caller, for_results=True)
    attempts = []
    for judging in sorted(judgings, key=lambda j: (j.ordered_at, j.attempt, j.phase)):
        ending = judging.ending
        page = await result_page(deps.store.blobs, ending, reveal=reveal) if ending else None
        attempts.append(
            Attempt(
                **judging.model_dump(include=set(Attempt.model_fields)),
                result=page.result if page else None,
                tests_next=page.next if page else None,
            )
        )
    return Attempts(attempts=attempts)


@router.post("/{submission_id}/cancel")
async def cancel(submission_id: str, deps: Deps, caller: Caller) -> AnyStatus:
    """Ends what is under way as `cancelled`, or answers 409. An earlier verdict still counts."""
    if caller.role is Role.MEMBER:
        # A member could otherwise withdraw a wrong answer before its penalty lands.
        raise Forbidden("A member's token cannot cancel.")
    await visible_submission(deps.store, submission_id, caller)
    judgings = await deps.store.judgings.of_submission(submission_id)
    cancelled = {judging.id: await deps.flow.cancel(judging, _CANCELLED) for judging in judgings}
    if not any(cancelled[judging.id] for judging in latest_attempts(judgings)):
        raise Conflict(None, f"{submission_id!r} already has its result.")
    return await get_submission(submission_id, deps, caller)
