"""The fields that every event about a judging has."""

from typing import Any

from pydantic_core import from_json

from services.store.judgings import Judging
from services.store.submissions import SubmissionRecord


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
