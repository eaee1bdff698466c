"""Taking a submission, however it came. It is accepted once its judging is stored."""

import asyncio
import codecs
import hashlib
import json
from dataclasses import dataclass

from pydantic import ValidationError
from pydantic_core import to_json

from contracts.incoming import SubmissionReceived
from contracts.work import Lane
from judgeline.model.files import Blob
from judgeline.model.package import MAIN_PHASE
from judgeline.model.program import Submission
from judgeline.scoring.modes import Mode
from services.ingest.download import download
from services.ingest.refusal import Conflict, Refusal, TooLarge
from services.ingest.settings import IngestSettings
from services.runtime import metrics
from services.runtime.logs import log
from services.store.documents import now
from services.store.judgings import Judging
from services.store.store import Store
from services.store.submissions import Request, SubmissionRecord


@dataclass(frozen=True)
class Intake:
    store: Store
    settings: IngestSettings

    def read(self, body: bytes) -> SubmissionReceived:
        if len(body) > self.settings.max_event_bytes:
            raise TooLarge(None, self.settings.max_event_bytes, "JUDGELINE_MAX_EVENT_BYTES")
        try:
            return SubmissionReceived.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            raise Refusal.of(error) from None

    async def accept(self, event: SubmissionReceived) -> list[Judging]:
        """Returns the judgings that no stage has touched yet, for the caller to dispatch."""
        offered = await self._record(event)
        stored = await self.store.submissions.insert_once(offered)
        if _content(stored) != _content(offered):
            raise Conflict("submission_id", "A submission with other content has this id.")
        judging = await self.store.judgings.insert_once(
            Judging.of(stored, phase=MAIN_PHASE, attempt=1, lane=Lane.LIVE, at=stored.received_at)
        )
        metrics.SUBMISSIONS.labels("accepted" if stored is offered else "repeated").inc()
        log.info("accepted", submission_id=stored.id, repeat=stored is not offered)
        return [judging] if judging.revision == 0 else []

    async def _record(self, event: SubmissionReceived) -> SubmissionRecord:
        received_at = now()
        url_sha256 = event.source_url and hashlib.sha256(event.source_url.encode()).hexdigest()
        content = await self._source(event, url_sha256)
        has_stdin = event.mode is Mode.CUSTOM and event.stdin
        return SubmissionRecord(
            id=event.submission_id,
            problem_id=event.problem_id,
            member=event.member,
            request=Request(
                upload=Submission(
                    content=content, language=event.language, file_name=event.file_name
                ),
                mode=event.mode,
                stdin=await self._put((event.stdin or "").encode()) if has_stdin else None,
                assignment_json=json.dumps(event.assignment, sort_keys=True),
            ),
            source_url_sha256=url_sha256,
            metadata_json=to_json(event.metadata).decode(),
            submitted_at=event.submitted_at or received_at,
            received_at=received_at,
        )

    async def _source(self, event: SubmissionReceived, url_sha256: str | None) -> Blob:
        if (content := event.content()) is None:
            # By the time of a repeat, a signed address may have expired.
            earlier = await self.store.submissions.get(event.submission_id)
            if earlier and earlier.source_url_sha256 == url_sha256:
                return earlier.request.upload.content
            content = await download(event.source_url or "", self.settings)
        return await self._put(content)

    async def _put(self, data: bytes) -> Blob:
        return await asyncio.to_thread(self.store.blobs.put, data)


def _content(submission: SubmissionRecord) -> tuple[object, ...]:
    """What two events with one id must agree on."""
    return submission.problem_id, submission.member.id, submission.request
