"""What keeps a marathon's final emails from going out."""

from datetime import timedelta
from typing import Literal

from contracts.topology import INGEST_QUEUE
from judgeline.model.base import Frozen
from judgeline.model.result import Status
from services.marathon.marathons import Marathons
from services.marathon.phases import open_until
from services.messaging.bus import Bus
from services.store.attempts import AttemptRecord, counting_by_submission
from services.store.documents import now
from services.store.leaderboards import Leaderboard
from services.store.marathons import SYSTEM_PHASE, MarathonRecord, MarathonRules
from services.store.store import Store

INGEST_GRACE = timedelta(seconds=1)
"""Once its queue is empty, ingest gets this long to store the submissions that it has taken."""

Reason = Literal[
    "held",
    "not_opened",
    "arrivals",
    "rejudge",
    "unfinished",
    "infrastructure_failure",
    "flagged_seed",
    "other_version",
    "rescoring",
]
POLLED: tuple[Reason, ...] = ("arrivals", "rejudge")
"""Nothing wakes rescore when these blockers end, so it must look again by itself."""
_WORDS: dict[Reason, str] = {
    "held": "An operator holds the results.",
    "not_opened": "The system phase has not been opened.",
    "arrivals": "Submissions may still be on their way in.",
    "rejudge": "A rejudge is being ordered.",
    "unfinished": "Its system tests have not finished.",
    "infrastructure_failure": (
        "Its system tests ended in an infrastructure failure. Rejudge it, or settle it."
    ),
    "flagged_seed": "The tester gave no score on a system seed. Rejudge it, or settle it.",
    "other_version": "Another version judged it than the leaderboard's. Rejudge the problem.",
    "rescoring": "Its result is not on the leaderboard yet.",
}


class Blocker(Frozen):
    reason: Reason
    detail: str
    submission_id: str | None = None

    @classmethod
    def of(cls, reason: Reason, submission_id: str | None = None) -> "Blocker":
        return cls(reason=reason, detail=_WORDS[reason], submission_id=submission_id)


async def blockers(
    store: Store,
    marathons: Marathons,
    marathon: MarathonRecord,
    rules: MarathonRules,
    board: Leaderboard | None,
) -> list[Blocker]:
    system = rules.phase(SYSTEM_PHASE)
    found = [Blocker.of("held")] if marathon.held else []
    if system is None or open_until(system, marathon, now()) is None:
        return [*found, Blocker.of("not_opened")]
    drained = marathon.drained_at and marathon.drained_at + INGEST_GRACE <= now()
    if not drained or await store.downloads.count_under_way(marathon.id):
        found.append(Blocker.of("arrivals"))
    for order in await store.rejudges.unfinished():
        if not order.preview and order.selection.problem_id in (None, marathon.id):
            found.append(Blocker.of("rejudge"))
    roster = await marathons.roster(marathon, rules)
    every_attempt = await store.attempts.of(marathon.id, SYSTEM_PHASE)
    # A rejudge that is under way is about to replace the attempt that counts.
    attempts = counting_by_submission(every_attempt) | {
        each.submission_id: each for each in every_attempt if each.ended_at is None
    }
    ranked = {(entry.submission_id, entry.attempt) for entry in board.entries} if board else set()
    left_out = set(board.awaiting_rejudge if board else ())
    for entry in roster:
        if reason := _reason(attempts.get(entry.submission_id), ranked, left_out):
            found.append(Blocker.of(reason, entry.submission_id))
    return found


def _reason(
    attempt: AttemptRecord | None, ranked: set[tuple[str, int]], left_out: set[str]
) -> Reason | None:
    if attempt is None or attempt.ended_at is None:
        return "unfinished"
    if attempt.status == Status.INFRASTRUCTURE_FAILURE:
        return "infrastructure_failure"
    if attempt.submission_id in left_out:
        return "other_version"
    if attempt.awaits_settlement:
        return "flagged_seed"
    if attempt.has_verdict and (attempt.submission_id, attempt.attempt) not in ranked:
        return "rescoring"
    return None


async def note_drained(store: Store, bus: Bus, marathon: MarathonRecord) -> None:
    """Records when ingest's queue is first empty, which shows that no entry is still in it."""
    if marathon.drained_at is None:
        if await bus.is_empty(INGEST_QUEUE):
            await store.marathons.record_drained(marathon.id)
        await store.marathons.wake_by(marathon.id, now() + INGEST_GRACE)
