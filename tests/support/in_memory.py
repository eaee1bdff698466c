"""A store and a bus in memory, with only what the flows, admission control and the sweep use."""

import asyncio
from collections import Counter, defaultdict
from datetime import timedelta
from types import SimpleNamespace

from contracts.job_messages import Lane
from judgeline.model.program import Executable, Runnable, Submission
from services.judging.flow import JudgingFlow
from services.store.backlog import Waiting
from services.store.documents import now
from services.store.judgings import Judging, ResultSummary, Stage, VersionReference
from services.store.slices import slice_id
from services.store.submissions import Request
from tests.support.problems import JURY, SOME_BLOB

VERSION = VersionReference(version=1, type="standard-io@1", package=SOME_BLOB)
PROGRAM = JURY.program
RUNNABLE = Runnable(entry=Executable(language="python3", files=PROGRAM.files))
SUMMARY = ResultSummary(
    result=SOME_BLOB, status="judged", verdict="accepted", feedback="tests", at=now()
)
_START = now()


def judging(name="s", minute=0, **fields):
    defaults = {
        "submission_id": name,
        "problem_id": "p",
        "member_id": "ann",
        "lane": Lane.LIVE,
        "submitted_at": _START,
        "ordered_at": _START + timedelta(minutes=minute),
        "request": Request(upload=Submission(content=SOME_BLOB)),
    }
    return Judging(id=name, **defaults | fields)


class Records(dict):
    async def get(self, key):
        return super().get(key)

    async def require(self, key):
        return self[key]

    async def insert_once(self, record):
        return self.setdefault(record.id, record)

    async def apply(self, change):
        before = change.before
        if self[before.id].revision != before.revision:
            return None
        self[before.id] = change.after.model_copy(update={"revision": before.revision + 1})
        return self[before.id]

    async def of_submission(self, submission_id):
        return self.where(submission_id=submission_id)

    def where(self, **fields):
        found = (r for r in self.values() if all(getattr(r, k) == v for k, v in fields.items()))
        return sorted(found, key=lambda record: record.ordered_at)


class Slices(Records):
    def __init__(self, before_each_reply=lambda: asyncio.sleep(0)):
        self._before_each_reply, self.asked_count = before_each_reply, 0

    async def among(self, judging_id, numbers):
        # The database too answers in the order of the ids, which is not that of the numbers.
        for key in sorted(slice_id(judging_id, number) for number in numbers):
            self.asked_count += 1
            await self._before_each_reply()
            if key in self:
                yield self[key]


class Routes(dict):
    async def use(self, route):
        is_new, self[route.queue] = route.queue not in self, route
        return is_new


class Backlog:
    def __init__(self, judgings):
        self._where = judgings.where

    async def queues_awaited(self):
        return {each.queue for each in self._where() if each.queue}

    async def awaiting(self, queue, *, limit):
        found = self._where(queue=queue)[:limit]
        return [Waiting(j.id, j.revision, j.stage, j.lane, j.ordered_at) for j in found]

    async def under_way(self, member_id, lane):
        own = self._where(member_id=member_id, lane=lane)
        return [j.id for j in own if j.stage in (Stage.BUILD, Stage.SCORE, Stage.EXECUTE)]

    async def held_for_member(self, member_id, lane, *, limit):
        return self._where(stage=Stage.HELD_FOR_MEMBER, member_id=member_id, lane=lane)[:limit]

    async def held_for_problem(self, problem_id, *, limit):
        return self._where(stage=Stage.HELD_FOR_PROBLEM, problem_id=problem_id)[:limit]

    async def members_held(self):
        return {each.member_id for each in self._where(stage=Stage.HELD_FOR_MEMBER)}

    async def problems_held(self):
        return {each.problem_id for each in self._where(stage=Stage.HELD_FOR_PROBLEM)}


class Bus:
    def __init__(self):
        self.queues = defaultdict(list)
        self.listeners = []

    async def listen_for_wake_ups(self, wake):
        self.listeners.append(wake)

    async def wake_up(self, subject):
        for wake in self.listeners:
            wake(subject)

    async def send(self, queue, message):
        self.queues[queue].append(message)

    async def ready_count(self, queue):
        return len(self.queues.get(queue, ()))


class World:
    """`in_progress` stands for the leases of all the processes."""

    def __init__(self, *judgings):
        self.judgings = Records({each.id: each for each in judgings})
        self.bus, self.in_progress = Bus(), Counter()
        self.store = SimpleNamespace(
            judgings=self.judgings,
            backlog=Backlog(self.judgings),
            routes=Routes(),
            workers=SimpleNamespace(in_progress=self._leased),
        )
        self.flow = JudgingFlow(self.judgings, self.store, self.bus, self.in_progress)

    def sent_to(self, queue):
        return [message.judging_id for message in self.bus.queues.get(queue, ())]

    async def _leased(self):
        return set(self.in_progress)
