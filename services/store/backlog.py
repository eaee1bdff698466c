"""Queries about unfinished judgings, for admission control, the sweep and the gauges."""

from datetime import datetime
from typing import NamedTuple

from pymongo import IndexModel

from contracts.job_messages import Lane
from services.store.documents import Bson, Collection
from services.store.judgings import Judging, Judgings, Stage

UNSETTLED = tuple(stage for stage in Stage if stage is not Stage.SETTLED)
_UNDER_WAY = (Stage.BUILD, Stage.SCORE, Stage.EXECUTE)
UNFINISHED = (Stage.POLICY, Stage.HELD_FOR_PROBLEM, Stage.HELD_FOR_MEMBER, *_UNDER_WAY)
_BY_MEMBER = [("stage", 1), ("member_id", 1), ("lane", 1), ("ordered_at", 1)]
"""The queries that every submission causes name this index, which spares the server a trial."""


class QueueDepth(NamedTuple):
    size: int
    oldest_ordered_at: datetime


class Waiting(NamedTuple):
    id: str
    revision: int
    stage: Stage
    lane: Lane
    ordered_at: datetime


class Position(NamedTuple):
    """A piece of work that a judging waits for: a stage, or one slice at the execute stage."""

    judging_id: str
    stage: Stage
    slice_number: int | None


class Backlog(Collection[Judging]):
    name = Judgings.name
    document = Judging
    indexes = (
        IndexModel([("queue", 1), ("ordered_at", 1)]),
        IndexModel([("stage", 1), ("problem_id", 1), ("ordered_at", 1)]),
        IndexModel(_BY_MEMBER),
    )

    async def awaiting(self, queue: str, *, limit: int) -> list[Waiting]:
        """Returns the oldest first. There can be thousands, so none is read whole."""
        fields = ["revision", "stage", "lane", "ordered_at"]
        found = self._raw.find({"queue": queue}, fields, sort=[("ordered_at", 1)], limit=limit)
        return [
            Waiting(j["_id"], j["revision"], Stage(j["stage"]), Lane(j["lane"]), j["ordered_at"])
            for j in await found.to_list(None)
        ]

    async def positions(self, judging_ids: set[str]) -> set[Position]:
        found = self._raw.find({"_id": {"$in": list(judging_ids)}}, ["stage", "open_slices.number"])
        return {
            Position(judging["_id"], Stage(judging["stage"]), number)
            for judging in await found.to_list(None)
            for number in (None, *(each["number"] for each in judging.get("open_slices", ())))
        }

    async def depths(self) -> dict[tuple[str, Lane], QueueDepth]:
        """The keys are a stage and a lane. Those without a judging are left out."""
        steps: list[Bson] = [
            {"$match": {"stage": {"$in": UNSETTLED}}},
            {
                "$group": {
                    "_id": {"stage": "$stage", "lane": "$lane"},
                    "size": {"$sum": 1},
                    "oldest": {"$min": "$ordered_at"},
                }
            },
        ]
        return {
            (row["_id"]["stage"], Lane(row["_id"]["lane"])): QueueDepth(row["size"], row["oldest"])
            async for row in self._raw.aggregate(steps)
        }

    async def queues_awaited(self) -> list[str]:
        return await self._raw.distinct("queue", {"queue": {"$gt": ""}})

    async def count_awaiting(self, queues: set[str], *, limit: int) -> int:
        found = self._raw.find({"queue": {"$in": list(queues)}}, ["_id"], limit=limit)
        return len(await found.to_list(None))

    async def count_in_queue(self, queue: str) -> int:
        return await self._raw.count_documents({"queue": queue})

    async def under_way(self, member_id: str, lane: Lane) -> list[str]:
        query = {"stage": {"$in": _UNDER_WAY}, "member_id": member_id, "lane": lane}
        found = await self._raw.find(query, ["_id"], hint=_BY_MEMBER).to_list(None)
        return [each["_id"] for each in found]

    async def has_live(self, queues: set[str], count: int) -> bool:
        """Whether at least so many live judgings wait on these queues."""
        query = {"queue": {"$in": list(queues)}, "lane": Lane.LIVE}
        return await self._raw.count_documents(query, limit=count) >= count

    async def unfinished_submissions(self, member_id: str) -> list[str]:
        """A rejudge, which is none of the member's doing, does not count."""
        query = {"stage": {"$in": UNFINISHED}, "member_id": member_id, "lane": Lane.LIVE}
        return await self._raw.distinct("submission_id", query)

    async def held_for_member(self, member_id: str, lane: Lane, *, limit: int) -> list[Judging]:
        query = {"stage": Stage.HELD_FOR_MEMBER, "member_id": member_id, "lane": lane}
        found = self._raw.find(query, sort=[("ordered_at", 1)], limit=limit, hint=_BY_MEMBER)
        return list(map(self._read, await found.to_list(None)))

    async def held_for_problem(self, problem_id: str, *, limit: int) -> list[Judging]:
        query = {"stage": Stage.HELD_FOR_PROBLEM, "problem_id": problem_id}
        return await self._find(query, sort=[("ordered_at", 1)], limit=limit)

    async def members_held(self) -> list[str]:
        return await self._raw.distinct("member_id", {"stage": Stage.HELD_FOR_MEMBER})

    async def problems_held(self) -> list[str]:
        return await self._raw.distinct("problem_id", {"stage": Stage.HELD_FOR_PROBLEM})

    async def held_by_problem(self) -> dict[str, int]:
        steps: list[Bson] = [
            {"$match": {"stage": Stage.HELD_FOR_PROBLEM}},
            {"$sortByCount": "$problem_id"},
        ]
        return {row["_id"]: row["count"] async for row in self._raw.aggregate(steps)}

    async def count_at(self, stage: Stage) -> int:
        return await self._raw.count_documents({"stage": stage})
