"""The outbox: events and emails that are to be sent outside.

A message's id follows from its subject, and its first content stays. So a handler may add the same
message twice, and a message that is sent twice is the same to the byte.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import JsonValue
from pymongo import IndexModel, ReturnDocument

from contracts.emails import EMAIL_TOPIC, EmailKind
from contracts.events import Event, event_id_of
from judgeline.assignment.modes import Mode
from judgeline.model.base import Frozen
from services.store.documents import Bson, Collection, Document, Period, now, pages
from services.store.marathons import SYSTEM_PHASE
from services.store.restores import Restores

DUE_EMAILS = "letters"
"""The channel of emails that are due, and still need their address."""
BROKER = "broker"
_KEPT_ONCE_SENT = timedelta(days=30)


def tells_of_final_results(event: Mapping[str, object]) -> bool:
    return event.get("phase") == SYSTEM_PHASE and event.get("mode", Mode.SUBMIT) == Mode.SUBMIT


class Email(Frozen):
    kind: EmailKind
    submission_id: str
    problem_id: str
    problem_name: str
    problem_url: str | None
    passed: bool
    facts: dict[str, JsonValue]
    """The keys of the payload's `data` that are particular to its kind."""
    at: datetime


class OutboxState(StrEnum):
    PENDING = "pending"
    HELD = "held"
    SENT = "sent"
    FAILED = "failed"


class OutboxMessage(Document):
    channel: str
    event_id: str
    topic: str
    problem_id: str
    submission_id: str | None
    body: str
    created_at: datetime
    state: OutboxState = OutboxState.PENDING
    due_at: datetime
    """While the message is being sent, this is the end of the sender's claim."""
    tries: int = 0
    error: str = ""
    final: bool = False
    """It tells of a marathon's system tests, so it waits while their results are held."""

    @classmethod
    def of(
        cls, channel: str, event_id: str, topic: str, body: str, about: tuple[str, str | None]
    ) -> "OutboxMessage":
        return cls(
            id=f"{channel}-{event_id}",
            channel=channel,
            event_id=event_id,
            topic=topic,
            problem_id=about[0],
            submission_id=about[1],
            body=body,
            created_at=now(),
            due_at=now(),
        )

    @classmethod
    def of_event(
        cls, event: Event, problem_id: str, submission_id: str | None = None
    ) -> "OutboxMessage":
        body, about = event.model_dump_json(), (problem_id, submission_id)
        message = cls.of(BROKER, event.event_id, event.routing_key, body, about)
        return message.replace(final=tells_of_final_results(dict(event)))

    @classmethod
    def of_email(cls, restores: Restores, email: Email, subject: str) -> "OutboxMessage":
        """There is one email of a kind for each `subject`."""
        event_id = restores.event_id(EMAIL_TOPIC, f"{email.kind} {subject}", email.at)
        about = email.problem_id, email.submission_id
        message = cls.of(DUE_EMAILS, event_id, email.kind, email.model_dump_json(), about)
        return message.replace(final=email.kind is EmailKind.SYSTEM_TEST_RESULTS)

    def passed_on(self, channel: str, *, topic: str = "", body: str = "") -> "OutboxMessage":
        about = self.problem_id, self.submission_id
        message = OutboxMessage.of(
            channel, self.event_id, topic or self.topic, body or self.body, about
        )
        return message.replace(final=self.final)


class Outbox(Collection[OutboxMessage]):
    name = "outbox"
    document = OutboxMessage
    indexes = (
        IndexModel([("state", 1), ("channel", 1), ("due_at", 1)]),
        IndexModel([("state", 1), ("created_at", -1)]),
        IndexModel([("problem_id", 1), ("topic", 1), ("submission_id", 1)]),
        IndexModel([("event_id", 1)]),
        IndexModel([("channel", 1), ("gone", 1)], partialFilterExpression={"gone": True}),
        IndexModel([("expires_at", 1)], expireAfterSeconds=0),
    )

    async def submissions_written_to(self, problem_id: str, kind: EmailKind) -> set[str]:
        query = {"problem_id": problem_id, "topic": kind}
        found = await self._raw.find(query, {"submission_id": 1, "_id": 0}).to_list(None)
        return {each["submission_id"] for each in found}

    async def unknown_emails(self, event_ids: Iterable[str]) -> set[str]:
        """Every email that was ever due is known, until it is erased."""
        unknown = set(event_ids)
        for page in pages(list(unknown)):
            keys = {"_id": {"$in": [f"{DUE_EMAILS}-{each}" for each in page]}}
            unknown.difference_update(await self._raw.distinct("event_id", keys))
        return unknown

    async def renew_ids_of_due_emails(self, nonce: str) -> None:
        """Replaces each email whose event is not made yet. The old one stays as its marker."""
        for due in await self._find({"channel": DUE_EMAILS, "state": {"$ne": OutboxState.SENT}}):
            if not await self.get(f"{BROKER}-{due.event_id}"):
                event_id = event_id_of(EMAIL_TOPIC, f"{due.event_id} {nonce}")
                await self.insert_once(
                    due.replace(id=f"{DUE_EMAILS}-{event_id}", event_id=event_id)
                )
                await self.record_sent(due)

    async def channels_due(self) -> list[str]:
        return await self._raw.distinct("channel", _due())

    async def wait_for_due_or_held(self) -> None:
        await self._wait_for(lambda: {"$or": [_due(), {"state": OutboxState.HELD}]})

    async def claim(self, channel: str, until: datetime) -> OutboxMessage | None:
        found = await self._raw.find_one_and_update(
            _due() | {"channel": channel},
            {"$set": {"due_at": until}, "$inc": {"tries": 1}},
            sort=[("due_at", 1)],
            return_document=ReturnDocument.AFTER,
        )
        return None if found is None else self._read(found)

    async def hold(self, claimed: OutboxMessage) -> None:
        await self._set_if_still_claimed(claimed, {"state": OutboxState.HELD})

    async def extend_claim(self, claimed: OutboxMessage, until: datetime) -> None:
        await self._set_if_still_claimed(claimed, {"due_at": until})

    async def record_failure(
        self,
        claimed: OutboxMessage,
        state: OutboxState,
        due_at: datetime,
        error: str,
        *,
        is_gone: bool,
    ) -> None:
        failure = {"state": state, "due_at": due_at, "error": error, "gone": is_gone}
        await self._set_if_still_claimed(claimed, failure)

    async def record_sent(self, message: OutboxMessage) -> None:
        """A due email is kept for good, because it is the marker that stops a second one."""
        expires_at = None if message.channel == DUE_EMAILS else now() + _KEPT_ONCE_SENT
        sent = {"state": OutboxState.SENT, "expires_at": expires_at}
        await self._raw.update_one({"_id": message.id}, {"$set": sent})

    async def is_gone(self, channel: str) -> bool:
        """Whether a failed delivery has found that the destination wants nothing more."""
        return bool(await self._raw.find_one({"channel": channel, "gone": True}, ["_id"]))

    async def try_again(self, period: Period, **fields: str) -> int:
        """Returns how many failed messages matched. Their channels are no longer gone."""
        failed = fields | period.query("created_at") | {"state": OutboxState.FAILED}
        channels = {"channel": {"$in": await self._raw.distinct("channel", failed)}}
        await self._raw.update_many(channels | {"gone": True}, {"$set": {"gone": False}})
        return (await self._raw.update_many(failed, {"$set": _as_new()})).matched_count

    async def remove_failed(self, before: datetime) -> int:
        """A due email stays, as the marker that stops a second one."""
        failed = {"state": OutboxState.FAILED, "channel": {"$ne": DUE_EMAILS}}
        return (await self._raw.delete_many(failed | {"due_at": {"$lt": before}})).deleted_count

    async def problems_held(self) -> list[str]:
        return await self._raw.distinct("problem_id", {"state": OutboxState.HELD})

    async def release(self, problem_id: str) -> None:
        held = {"state": OutboxState.HELD, "problem_id": problem_id}
        await self._raw.update_many(held, {"$set": _as_new()})

    async def count_pending(self, channel: str) -> int:
        return await self._raw.count_documents({"state": OutboxState.PENDING, "channel": channel})

    async def newest(self, limit: int, period: Period, **fields: str) -> list[OutboxMessage]:
        """The messages come without their bodies."""
        query = fields | period.query("created_at")
        cursor = self._raw.find(query, {"body": 0}, sort=[("created_at", -1)], limit=limit)
        return [self._read(found | {"body": ""}) async for found in cursor]

    async def _set_if_still_claimed(self, claimed: OutboxMessage, fields: Bson) -> None:
        """Another sender's claim raises `tries`, and this then changes nothing."""
        still_ours = {"_id": claimed.id, "tries": claimed.tries, "state": OutboxState.PENDING}
        await self._raw.update_one(still_ours, {"$set": fields})


def _due() -> Bson:
    return {"state": OutboxState.PENDING, "due_at": {"$lte": now()}}


def _as_new() -> Bson:
    return {"state": OutboxState.PENDING, "due_at": now(), "created_at": now(), "tries": 0}
