"""Where a submission stands, and why it waits."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import JsonValue
from pydantic_core import from_json

from contracts.events import DecisionAction
from judgeline.model.base import Frozen
from judgeline.model.package import MAIN_PHASE
from judgeline.model.program import is_usual_architecture
from judgeline.model.result import Result, Status
from services.marathon.eligibility import Eligibility
from services.store.attempts import counting_attempts, is_cancelled_rejudge
from services.store.decisions import Decision
from services.store.judgings import Judging, Stage, TestProgress
from services.store.store import Store
from services.store.submissions import SubmissionRecord
from services.submissions.result_pages import result_page

State = Literal["queued", "building", "running", "done"]

_PHASE_ORDER = {"example": 1, "provisional": 2, "system": 3}


class DecisionView(Frozen):
    action: DecisionAction
    phase: str | None
    attempt: int | None
    whole_member: str | None
    at: datetime
    by: str | None = None
    """Only operators see `by`, `token_id` and `reason`."""
    token_id: str | None = None
    reason: str | None = None


class SubmissionStatus(Frozen):
    submission_id: str
    problem_id: str
    member_id: str
    language: str | None
    mode: str
    submitted_at: datetime
    metadata: JsonValue
    attempt: int
    """The attempt that counts is the highest that has a verdict, if any has."""
    phase: str
    state: State
    """During a rejudge it is not `done`, though the earlier verdict stands beside it."""
    waiting_for: str | None = None
    """This is set when something other than a backlog holds the submission up."""
    progress: TestProgress | None = None
    """This is set while tests run, if they take over a second and the feedback shows tests."""
    disqualified: bool = False
    decisions: tuple[DecisionView, ...] = ()
    """What operators have decided about it, oldest first."""


class FinishedStatus(Result, SubmissionStatus):
    tests_next: int | None = None
    """If `tests` is only the first page, pass this as `after` to `/tests` for the next."""


def in_phase_order(judgings: Iterable[Judging]) -> list[Judging]:
    return sorted(judgings, key=lambda j: (_PHASE_ORDER.get(j.phase, 0), j.attempt))


class Current(NamedTuple):
    """The attempts that a status describes. The first two differ only during a rejudge."""

    counting: Judging
    active: Judging
    """The attempt that is under way, or else the one that counts."""
    history: Sequence[Judging] = ()
    """All its attempts, where the status speaks of more than one."""


def state_of(judging: Judging) -> State:
    """A judging that waits for a slot is `queued`, also after it has been built."""
    if judging.ending:
        return "done"
    if judging.started_at:
        return "running"
    return "building" if judging.stage is Stage.BUILD else "queued"


def current_of(judgings: Sequence[Judging]) -> Current:
    """Prefers the latest phase that is under way, then a cancelled one, then one not skipped."""
    under_way = {j.phase: j for j in in_phase_order(judgings) if j.ending is None}
    counting = max(
        reversed(in_phase_order(counting_attempts(judgings))),
        key=lambda j: (
            j.ending is None,
            # An entry that is cancelled in one phase has left the leaderboards of all.
            j.status is Status.CANCELLED and not is_cancelled_rejudge(j),
            not (j.ending and (j.status is Status.SKIPPED or is_cancelled_rejudge(j))),
        ),
    )
    if counting.ending is None or not under_way:
        return Current(counting, counting, judgings)
    return Current(counting, list(under_way.values())[-1], judgings)


async def status_of(
    store: Store, submission: SubmissionRecord, current: Current, *, operator: bool, reveal: bool
) -> SubmissionStatus | FinishedStatus:
    counting, active, history = current
    of_contest = await _disqualifications(store, submission, counting)
    decisions = [*of_contest, *(d for each in history or [counting] for d in each.decisions)]
    shown = {"action", "phase", "attempt", "whole_member", "at"}
    if operator:
        shown = set(DecisionView.model_fields)
    status = SubmissionStatus(
        submission_id=submission.id,
        problem_id=submission.problem_id,
        member_id=submission.member.id,
        language=submission.request.upload.language,
        mode=submission.request.mode,
        submitted_at=submission.submitted_at,
        metadata=from_json(submission.metadata_json),
        attempt=counting.attempt,
        phase=counting.phase,
        state=state_of(active),
        waiting_for=await waiting_for(store, active, operator=operator),
        progress=None if active.ending else active.progress,
        disqualified=Eligibility.of(of_contest).excludes(submission.id, submission.member.id),
        decisions=tuple(
            DecisionView(**decision.model_dump(include=shown))
            for decision in sorted(decisions, key=lambda decision: decision.at)
        ),
    )
    if counting.ending is None:
        return status
    page = await result_page(store.blobs, counting.ending, reveal=reveal)
    return FinishedStatus(**dict(status), **dict(page.result), tests_next=page.next)


async def _disqualifications(
    store: Store, submission: SubmissionRecord, judging: Judging
) -> list[Decision]:
    """Returns the submission's and its member's disqualifications, and their undoing."""
    if judging.phase == MAIN_PHASE:
        return []
    decisions = (await store.marathons.of(submission.problem_id)).decisions
    wide = (each.submission_id for each in decisions if each.whole_member == submission.member.id)
    concerned = {submission.id, *wide}
    return [each for each in decisions if each.submission_id in concerned]


async def waiting_for(store: Store, judging: Judging, *, operator: bool) -> str | None:
    if judging.stage is Stage.HELD_FOR_MEMBER:
        return "the member's earlier submissions"
    if judging.stage is Stage.HELD_FOR_PROBLEM:
        paused = (await store.problems.require(judging.problem_id)).paused
        return "the problem, which is paused" if paused else "the problem's new version"
    if judging.ending or judging.queue is None:
        return None
    # Old leases are good enough to say that all is well, which is the usual answer.
    for leases in (store.workers.recently_alive, store.workers.alive):
        workers = await leases()
        consuming = [worker for worker in workers if judging.queue in worker.queues]
        if not all(worker.crowded_out for worker in consuming):
            return None
    if (route := judging.route) is None:
        return f"the {judging.stage} stage, which is not running"
    able = consuming or [worker for worker in workers if worker.capabilities_for(route)]
    if able and all(worker.crowded_out for worker in able):
        cause = " (another installation or a local command is using the host's cores)"
        return f"a free core{cause if operator else ''}"
    wanted = " with ".join(filter(None, (route.problem_type, " and ".join(route.toolchains))))
    if not is_usual_architecture(route.architecture):
        wanted += f" on {route.architecture}"
    offers = [offer for worker in workers if (offer := worker.capabilities_for(route))]
    if not offers:
        return f"a worker for the {route.stage} stage: none offers {wanted}"
    troubles = {t.reason for offer in offers for t in offer.troubles if t.queue == route.queue}
    # A worker's trouble may name its host's paths.
    reasons = f" ({'; '.join(sorted(troubles))})" if operator and troubles else ""
    return f"a worker to get ready for {wanted}{reasons}"
