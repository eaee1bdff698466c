"""Holding a request until its submission has a result.

A wake-up tells of a live judging's end. So however many requests wait through a backlog, and
whether or not their clients are still there, they seldom read the database.
"""

import math
from collections.abc import Sequence

from contracts.job_messages import Lane
from services.judging.waiters import Waiter
from services.marathon.withholding import shown_to
from services.store.judgings import Judging
from services.store.marathons import SYSTEM_PHASE
from services.store.store import Store
from services.store.tokens import Token
from services.submissions.status import Current, current_of

_OFTEN_SECONDS = 0.5
"""No wake-up tells of a rejudge's end, or of the release of a marathon's final results."""


async def wait_for_end(
    store: Store, caller: Token, watch: Waiter, judgings: Sequence[Judging]
) -> Current | None:
    """Returns the attempts as they stand after the wait, or None if they have been erased."""
    current = current_of(judgings)
    while not (awaited := current.active).ending and await watch.news(_look_seconds(awaited)):
        stored = await store.judgings.of_submission(awaited.submission_id)
        # Since the last look, the id may have been erased and used again.
        if (awaited.id, awaited.ordered_at) not in {(each.id, each.ordered_at) for each in stored}:
            return None
        current = current_of(await shown_to(caller, store, stored))
    return current


def _look_seconds(awaited: Judging) -> float:
    will_wake = awaited.lane is Lane.LIVE and awaited.phase != SYSTEM_PHASE
    return math.inf if will_wake else _OFTEN_SECONDS
