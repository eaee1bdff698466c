"""What a judging tells the outside: its stored result, and the parts that its events share.

`judgeline.scoring.view` decides what a member may see of a result.
"""

from typing import Any

from pydantic_core import from_json

from contracts.events import SubmissionDecided, SubmissionFailed, SubmissionJudged, event_id_of
from contracts.runs import RunFinished
from judgeline.model.base import KIB
from judgeline.model.files import Blob
from judgeline.model.package import MAIN_PHASE
from judgeline.model.result import Result, Status
from judgeline.scoring.result_json import read_result
from judgeline.scoring.view import ParticipantView
from services.store.blobs import Blobs, blob_of
from services.store.decisions import Decision
from services.store.judgings import MAX_CARRIED_BYTES, Judging, ResultSummary
from services.store.outbox import OutboxMessage
from services.store.restores import Restores
from services.store.submissions import SubmissionRecord

_MAX_CARRIED_RESULT_BYTES = 8 * KIB
"""Lists read submissions' judgings by the hundred, so these carry less than a run's."""


async def store_result(blobs: Blobs, judging: Judging, body: bytes) -> tuple[Blob, bytes | None]:
    """Returns the `result` and `carried` of its summary. Only a large result is written here.

    A marathon's is always a blob, since a leaderboard reads it without its judging.
    """
    max_bytes = MAX_CARRIED_BYTES if judging.run else _MAX_CARRIED_RESULT_BYTES
    if judging.phase == MAIN_PHASE and len(body) <= max_bytes:
        return blob_of(body), body
    return await blobs.save(body, disposable=judging.is_disposable), None


async def result_json(blobs: Blobs, ending: ResultSummary) -> bytes:
    return ending.carried or await blobs.load(ending.result)


async def full_result(blobs: Blobs, ending: ResultSummary) -> Result:
    """This result includes secret tests, so only operators may see it."""
    return Result.model_validate_json(await result_json(blobs, ending))


async def participant_result(blobs: Blobs, ending: ResultSummary) -> Result:
    head, tests = read_result(await result_json(blobs, ending))
    return ParticipantView(head, ending.feedback).whole(tests)


def about_judging(submission: SubmissionRecord, judging: Judging) -> dict[str, Any]:
    return {
        "submission_id": submission.id,
        "problem_id": submission.problem_id,
        "member_id": submission.member.id,
        "submitted_at": submission.submitted_at,
        "metadata": from_json(submission.metadata_json),
        "attempt": judging.attempt,
        "phase": judging.phase,
        "mode": submission.request.mode,
    }


def ending_kind(ending: ResultSummary) -> type[SubmissionJudged] | type[SubmissionFailed]:
    return SubmissionFailed if ending.status is Status.INFRASTRUCTURE_FAILURE else SubmissionJudged


def ending_event_id(
    restores: Restores, judging: Judging, submission: SubmissionRecord | None = None
) -> str:
    """A run has no `submission`."""
    ending = judging.ending
    assert ending is not None
    if submission is None:
        return restores.event_id(RunFinished.routing_key, judging.id, ending.at)
    key = ending_kind(ending).routing_key
    return restores.event_id(key, judging.id + submission.nonce, ending.at)


def decision_message(decision: Decision, problem_id: str) -> OutboxMessage:
    event = SubmissionDecided(
        event_id=event_id_of(SubmissionDecided.routing_key, decision.id),
        occurred_at=decision.at,
        problem_id=problem_id,
        **decision.model_dump(exclude={"id", "token_id", "at"}),
    )
    return OutboxMessage.of_event(event, problem_id, decision.submission_id)
