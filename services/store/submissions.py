"""Submissions as they were received, which never change, and those still being downloaded."""

from datetime import datetime

from pymongo import IndexModel

from contracts.incoming import Member
from judgeline.assignment.modes import Mode
from judgeline.model.base import Frozen
from judgeline.model.files import Blob
from judgeline.model.program import Submission
from services.store.documents import Collection, Document, ExpiringCollection, now


class Request(Frozen):
    """Everything in a submission that can change its result."""

    upload: Submission
    mode: Mode = Mode.SUBMIT
    stdin: Blob | None = None
    assignment_json: str = "null"

    @property
    def is_editor_run(self) -> bool:
        return self.mode is not Mode.SUBMIT


class SubmissionRecord(Document):
    problem_id: str
    member: Member
    request: Request
    source_url_sha256: str | None = None
    """The hash identifies a repeat, so that we need not keep an address that may be signed."""
    metadata_json: str = "null"
    """The metadata is stored as text, since JSON has keys and numbers that BSON lacks."""
    submitted_at: datetime
    received_at: datetime
    nonce: str = ""


class Submissions(Collection[SubmissionRecord]):
    name = "submissions"
    document = SubmissionRecord
    indexes = (IndexModel([("received_at", 1), ("_id", 1)]),)


class Download(Document):
    """A submission waits for its source or for a quota, so a marathon's final emails wait too.

    The id is the submission's.
    """

    problem_id: str
    expires_at: datetime


class Downloads(ExpiringCollection[Download]):
    name = "downloads"
    document = Download

    async def count_under_way(self, problem_id: str) -> int:
        query = {"problem_id": problem_id, "expires_at": {"$gt": now()}}
        return await self._raw.count_documents(query)
