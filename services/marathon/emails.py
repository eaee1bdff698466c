"""When a marathon's emails are due, and what they say. Rescore decides it, and notify sends them.

A submission's "scoring complete" email is due once it has a verdict in each entry phase.

`RescoreHandler._system_phase` calls `write_final_results` once the system leaderboard has entries.
That puts the final emails in the outbox when `blockers` finds nothing and, for any revision but the
first, an operator has released the results. `notify.dispatcher` keeps them there during a hold.
"""

from collections.abc import Sequence

from pydantic import JsonValue, TypeAdapter

from contracts.emails import EmailKind
from judgeline.model.result import Status
from judgeline.ranking.standings import as_ordinal, is_passing
from services.marathon.blockers import INGEST_GRACE, POLLED, blockers
from services.marathon.field import Field
from services.marathon.marathons import Marathons
from services.store.attempts import counting_by_submission
from services.store.documents import now
from services.store.leaderboards import Entry, Leaderboard
from services.store.marathons import Mailing, MarathonRecord, MarathonRules
from services.store.outbox import Email, OutboxMessage
from services.store.store import Store

_ENTRIES = TypeAdapter(tuple[Entry, ...])
_SCORE_KEYS = {"example": "aggregateExampleScore", "provisional": "aggregateProvisionalScore"}


async def write_scoring_complete(
    store: Store, problem_id: str, rules: MarathonRules, fields: Sequence[Field]
) -> None:
    """A submission gets this email once it has a verdict in each phase that did not skip it."""
    kind = EmailKind.SCORING_COMPLETE
    verdicts = [
        counting_by_submission(a for a in field.attempts if a.has_verdict) for field in fields
    ]
    complete = set[str]().union(*verdicts)
    for field, attempts in zip(fields, verdicts, strict=True):
        skipped = {a.submission_id for a in field.attempts if a.status == Status.SKIPPED}
        complete &= attempts.keys() | skipped
    for submission_id in complete - await store.outbox.submissions_written_to(problem_id, kind):
        scores = {
            _SCORE_KEYS[field.phase]: await field.score_of(attempts[submission_id])
            for field, attempts in zip(fields, verdicts, strict=True)
            if submission_id in attempts
        }
        email = Email(
            kind=kind,
            submission_id=submission_id,
            problem_id=problem_id,
            problem_name=rules.name,
            problem_url=rules.url,
            passed=all(map(is_passing, scores.values())),
            facts=dict(scores),
            at=now(),
        )
        await _write(store, email, submission_id)


async def write_final_results(
    store: Store,
    marathons: Marathons,
    marathon: MarathonRecord,
    rules: MarathonRules,
    board: Leaderboard,
) -> None:
    """The first revision goes out by itself, and a later one only after a release.

    A revision is decided in one write, and all its emails are made from what that stored.
    """
    earlier = marathon.mailing
    if marathon.held or (earlier and not marathon.release_pending):
        return
    if found := await blockers(store, marathons, marathon, rules, board):
        if any(blocker.reason in POLLED for blocker in found):
            await store.marathons.wake_by(marathon.id, now() + INGEST_GRACE)
        return
    mailing = earlier
    if earlier is None or _as_mailed(await _entries(store, earlier)) != _as_mailed(board.entries):
        blob = await store.blobs.save(_ENTRIES.dump_json(board.entries))
        mailing = Mailing(revision=earlier.revision + 1 if earlier else 1, entries=blob, at=now())
    if mailing and await store.marathons.decide_mailing(marathon, mailing):
        await issue(store, marathon.id, rules, mailing)


async def issue(store: Store, problem_id: str, rules: MarathonRules, mailing: Mailing) -> None:
    """Puts one revision's final emails in the outbox. A repeat after a crash adds none twice."""
    if mailing.issued:
        return
    for entry in await _entries(store, mailing):
        facts: dict[str, JsonValue] = {
            "finalSystemScore": entry.score,
            "placement": as_ordinal(entry.place),
            "revision": mailing.revision,
        }
        email = Email(
            kind=EmailKind.SYSTEM_TEST_RESULTS,
            submission_id=entry.submission_id,
            problem_id=problem_id,
            problem_name=rules.name,
            problem_url=rules.url,
            passed=is_passing(entry.score),
            facts=facts,
            at=mailing.at,
        )
        await _write(store, email, f"{entry.submission_id}/{mailing.revision}")
    await store.marathons.record_issued(problem_id, mailing)


async def forget_mailed(store: Store, marathon: MarathonRecord, submission_ids: set[str]) -> int:
    """Takes erased submissions out of the record of the final emails. Returns how many."""
    if (mailing := marathon.mailing) is None:
        return 0
    entries = await _entries(store, mailing)
    kept = tuple(entry for entry in entries if entry.submission_id not in submission_ids)
    if kept != entries:
        blob = await store.blobs.save(_ENTRIES.dump_json(kept))
        await store.marathons.replace_mailed_entries(marathon.id, mailing.entries, blob)
    return len(entries) - len(kept)


async def _write(store: Store, email: Email, subject: str) -> None:
    """A submission that has just been erased gets no email."""
    if submission := await store.submissions.get(email.submission_id):
        await store.outbox.insert_once(
            OutboxMessage.of_email(store.restores, email, subject + submission.nonce)
        )


async def _entries(store: Store, mailing: Mailing) -> tuple[Entry, ...]:
    return _ENTRIES.validate_json(await store.blobs.load(mailing.entries))


def _as_mailed(entries: tuple[Entry, ...]) -> list[tuple[str, float, int]]:
    return [(entry.submission_id, entry.score, entry.place) for entry in entries]
