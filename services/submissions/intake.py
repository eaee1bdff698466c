"""Accepting a submission, by HTTP or by AMQP. It is accepted once its judging is stored."""

import asyncio
import hashlib
import json
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from contracts.incoming import SubmissionReceived
from contracts.job_messages import Lane
from contracts.topcoder import THEIR_NAMES, as_submission_received
from judgeline.assignment.modes import Mode
from judgeline.files.saved_text import clean_string
from judgeline.model.base import cause_of
from judgeline.model.files import Blob
from judgeline.model.package import MAIN_PHASE
from judgeline.model.program import Submission
from judgeline.scoring.results import skipped
from services.judging.problem_loader import ProblemLoader
from services.judging.states import starting_with_result
from services.marathon.marathons import Marathons
from services.marathon.phases import CLOCK_SKEW, in_entry_phases
from services.problems.schedule import reason_to_skip
from services.runtime.tenants import Tenant
from services.store.documents import new_nonce, now
from services.store.erasures import PATIENCE_SECONDS
from services.store.judgings import Judging
from services.store.store import Store
from services.store.submissions import Download, Request, SubmissionRecord
from services.submissions.assignments import refuse_widening
from services.submissions.download import IntakeSettings, download
from services.submissions.json_limits import checked_json
from services.submissions.quotas import QuotaGuard, Wait
from services.submissions.refusal import Conflict, Refusal, TooLarge
from services.telemetry import metrics
from services.telemetry.logs import log

_RETRY_ALLOWANCE_SECONDS = 30
_SUSPICIOUSLY_LONG = timedelta(seconds=1)


class Accepted(NamedTuple):
    submission: SubmissionRecord
    untouched: list[Judging]
    """The judgings that no stage has touched yet, for the caller to dispatch."""
    is_new: bool
    """Whether nothing of it was stored before, so that `untouched` holds all its judgings."""


@dataclass(frozen=True)
class Intake:
    store: Store
    marathons: Marathons
    problems: ProblemLoader
    settings: IntakeSettings
    tenant: Tenant
    quotas: QuotaGuard

    def read(self, body: bytes) -> SubmissionReceived:
        if len(body) > self.settings.max_event_bytes:
            raise TooLarge(None, self.settings.max_event_bytes, "JUDGELINE_MAX_EVENT_BYTES")
        body = checked_json(body)
        try:
            return SubmissionReceived.model_validate_json(body)
        except ValidationError as error:
            if event := _topcoders_event(body):
                return event
            raise Refusal.of(error) from None

    async def accept(
        self,
        event: SubmissionReceived,
        patience_seconds: float = PATIENCE_SECONDS,
        wait: Wait | None = None,
    ) -> Accepted:
        """Raises `Interrupted` if one of the event's ids is being erased for longer than it waits.

        With `wait`, it waits for room under a quota. That makes no submission late.
        """
        if event.submitted_at and event.submitted_at > now() + CLOCK_SKEW:
            reason = f"It is in the future. Here it is {now():%Y-%m-%d %H:%M:%S} UTC."
            raise Refusal("submitted_at", reason)
        arrived_at, is_expected = now(), False

        async def expect() -> None:
            """Keeps a marathon's final emails waiting. After a failure, the record expires."""
            nonlocal is_expected
            is_expected = True
            seconds = self.settings.download_seconds + _RETRY_ALLOWANCE_SECONDS
            until = now() + timedelta(seconds=seconds)
            await self.store.downloads.put(
                Download(id=event.submission_id, problem_id=event.problem_id, expires_at=until)
            )

        async def stop_expecting() -> None:
            if is_expected:
                await self.store.downloads.remove(event.submission_id)

        async def wait_for_room() -> bool:
            nonlocal event
            if wait is None:
                return False
            event = event.model_copy(update={"submitted_at": event.submitted_at or arrived_at})
            await expect()
            return await wait()

        try:
            async with self.quotas.room_for_submission(event.submission_id, wait_for_room):
                await self.store.erasures.wait_until_free(
                    patience_seconds,
                    submission=event.submission_id,
                    member=event.member.id,
                    problem=event.problem_id,
                )
                if event.source_url is not None:
                    await expect()
                accepted = await self._accept(event)
        except Refusal:
            await stop_expecting()
            raise
        await stop_expecting()
        return accepted

    async def _accept(self, event: SubmissionReceived) -> Accepted:
        # A repeat gets the answer that it got the first time, whatever the problem has become.
        if event.assignment and not await self.store.submissions.get(event.submission_id):
            await refuse_widening(self.store, self.problems, event.problem_id, event.assignment)
        offered, problem = await asyncio.gather(
            self._record(event), self.store.problems.get(event.problem_id)
        )
        rules = await self.marathons.newest_rules_of(problem) if problem else None
        stored = await self.store.submissions.insert_once(offered)
        if _content(stored) != _content(offered):
            raise Conflict("submission_id", "A submission with other content has this id.")
        if now() - offered.received_at > _SUSPICIOUSLY_LONG:
            # An erasure does not wait for a frozen process, and may have taken an identical source.
            await self._record(event)
        first = Judging.of(
            stored, phase=MAIN_PHASE, attempt=1, lane=Lane.LIVE, at=stored.received_at
        )
        planned = await in_entry_phases(self.store, first, rules)
        if problem and (reason := reason_to_skip(problem, stored.submitted_at)):
            planned = [starting_with_result(each, skipped(reason)) for each in planned]
        if stored is not offered:
            earlier = await self.store.judgings.of_submission(stored.id)
            # Since the first time, the problem may have become one of another kind.
            if earlier and not {j.id for j in earlier} & {j.id for j in planned}:
                planned = earlier
        judgings = await asyncio.gather(*map(self.store.judgings.insert_once, planned))
        metrics.SUBMISSIONS.labels("accepted" if stored is offered else "repeated").inc()
        log.info("accepted", submission_id=stored.id, repeat=stored is not offered)
        untouched = [judging for judging in judgings if judging.revision == 0]
        return Accepted(stored, untouched, is_new=stored is offered and untouched == planned)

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
                stdin=await self._put(event, clean_string(event.stdin or ""))
                if has_stdin
                else None,
                assignment_json=json.dumps(event.assignment, sort_keys=True),
            ),
            source_url_sha256=url_sha256,
            metadata_json=to_json(event.metadata).decode(),
            submitted_at=event.submitted_at or received_at,
            received_at=received_at,
            nonce=new_nonce(),
        )

    async def _source(self, event: SubmissionReceived, url_sha256: str | None) -> Blob:
        if (content := event.content()) is None:
            # By the time of a repeat, a signed address may have expired.
            earlier = await self.store.submissions.get(event.submission_id)
            if earlier and earlier.source_url_sha256 == url_sha256:
                known = earlier.request.upload.content
                # Retention removes an editor run's source, and keeps its record.
                if await asyncio.to_thread(self.store.blobs.renew, [known]):
                    return known
            content = await download(event.source_url or "", self.settings.for_tenant(self.tenant))
        return await self._put(event, content)

    async def _put(self, event: SubmissionReceived, data: bytes) -> Blob:
        is_editor_run = event.mode is not Mode.SUBMIT
        return await self.store.blobs.save(data, disposable=is_editor_run)


def _topcoders_event(body: bytes) -> SubmissionReceived | None:
    try:
        fields = as_submission_received(from_json(body))
    except ValueError:
        return None
    try:
        return None if fields is None else SubmissionReceived.model_validate(fields)
    except ValidationError as error:
        if not (fault := error.errors()[0])["loc"]:
            raise Refusal(THEIR_NAMES["source_url"], "Field required") from None
        field = THEIR_NAMES.get(".".join(map(str, fault["loc"])))
        raise Refusal(field, cause_of(fault)) from None


def _content(submission: SubmissionRecord) -> tuple[object, ...]:
    """Returns the parts that two events with the same id must agree on."""
    return submission.problem_id, submission.member.id, submission.request
