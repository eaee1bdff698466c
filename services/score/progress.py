"""How far a judging's tests have come. An event is sent at most once, and may be lost.

A marathon shows each seed's time, so its progress is stored with each plan and announced at once.
Other problems keep the time of a secret test from the participant, and the moment of a report would
give that away. So they are reported on the clock's whole seconds, from a second after their tests
were sent out. A judging that has ended by then costs no write and no message.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from contracts.events import SubmissionProgress
from judgeline.model.package import MAIN_PHASE
from judgeline.model.problem import Feedback
from services.judging.results import about_judging
from services.messaging.bus import Bus
from services.score.tally import Tally
from services.store import in_flight
from services.store.judgings import Judging, Stage, TestProgress
from services.store.marathons import SYSTEM_PHASE
from services.store.store import Store

_QUIET_SECONDS = 1


class TestsSoFar(NamedTuple):
    judging: Judging
    feedback: Feedback
    completed_tests: int
    failed_tests: int
    total_tests: int
    has_begun: bool

    @classmethod
    def of(cls, judging: Judging, tally: Tally) -> "TestsSoFar":
        """Counts only the tests that the result will show. Every seed of a marathon is one."""
        problem, counts = tally.problem, tally.scorer.reached
        if judging.phase != MAIN_PHASE:
            counts = tally.run_count, tally.failure_count
        return cls(judging, problem.feedback, *counts, len(problem.tests), tally.run_count > 0)

    @property
    def is_shown(self) -> bool:
        """Below the level `tests`, the count at which it stops would name the failed test."""
        is_submission = self.judging.request is not None and not self.judging.preview
        return is_submission and self.feedback.includes(Feedback.TESTS)

    @property
    def is_marathon(self) -> bool:
        return self.judging.phase != MAIN_PHASE

    def progress(self, at: datetime) -> TestProgress:
        stored = self.judging.progress
        if stored and stored.completed_tests == self.completed_tests:
            return stored
        return TestProgress(
            completed_tests=self.completed_tests,
            failed_tests=self.failed_tests,
            total_tests=self.total_tests,
            at=at,
        )


@dataclass(frozen=True)
class ProgressReporter:
    store: Store
    bus: Bus
    _unreported: dict[str, TestsSoFar] = field(default_factory=dict)
    _noted: asyncio.Event = field(default_factory=asyncio.Event)

    async def report(self, so_far: TestsSoFar, planned: Judging) -> None:
        """Only the handler that stored the plan calls this."""
        if so_far.is_marathon:
            if planned.progress and planned.progress != so_far.judging.progress:
                await self._announce(planned, planned.progress)
        elif so_far.is_shown and so_far.has_begun:
            self._unreported[planned.id] = so_far
            self._noted.set()

    def forget(self, judging: Judging) -> None:
        self._unreported.pop(judging.id, None)

    async def report_on_the_second(self) -> None:
        if not self._unreported:
            self._noted.clear()
            await self._noted.wait()
        second = math.floor(time.time()) + 1
        await asyncio.sleep(second - time.time())
        due = [
            self._unreported.pop(key)
            for key, so_far in list(self._unreported.items())
            if _sent_out_at(so_far.judging) + _QUIET_SECONDS <= second
        ]
        at = datetime.fromtimestamp(second, UTC)
        with in_flight.operation():
            await asyncio.gather(*(self._record(each.judging, each.progress(at)) for each in due))

    async def _record(self, judging: Judging, progress: TestProgress) -> None:
        if await self.store.judgings.record_progress(judging.id, progress):
            await self._announce(judging, progress)

    async def _announce(self, judging: Judging, progress: TestProgress) -> None:
        store = self.store
        if judging.phase == SYSTEM_PHASE and (await store.marathons.of(judging.problem_id)).held:
            return
        submission = await store.submissions.require(judging.submission_id)
        subject = f"{judging.id}/{progress.completed_tests} tests{submission.nonce}"
        await self.bus.announce(
            SubmissionProgress(
                event_id=store.restores.event_id(
                    SubmissionProgress.routing_key, subject, progress.at
                ),
                occurred_at=progress.at,
                **about_judging(submission, judging),
                **progress.model_dump(exclude={"at"}),
                progress=progress.share,
            )
        )


def _sent_out_at(judging: Judging) -> float:
    return next(each.at for each in judging.timeline if each.stage is Stage.EXECUTE).timestamp()
