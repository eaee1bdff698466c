"""The judgings that are runs, by the ids that their senders gave them."""

from collections.abc import Iterable
from datetime import datetime

from pymongo import IndexModel
from pymongo.errors import DuplicateKeyError

from judgeline.model.base import Frozen
from services.store.documents import Bson, Collection
from services.store.judgings import Judging, Judgings, Stage

RUNS: Bson = {"run.id": {"$exists": True}}


class RunCount(Frozen):
    """The runs that agree in their day, their caller's name for the language, and their ending."""

    day: str
    language: str
    ended: bool
    verdict: str | None
    count: int
    size_bytes: int


class RunRecords(Collection[Judging]):
    name = Judgings.name
    document = Judging
    indexes = (
        IndexModel([("run.id", 1)], unique=True, partialFilterExpression=RUNS),
        IndexModel([("ordered_at", -1), ("run.origin.adapter", 1)], partialFilterExpression=RUNS),
    )

    async def add(self, judging: Judging) -> Judging:
        """The first judging with a run's id wins. Returns the one that is stored."""
        assert judging.run is not None
        while True:
            try:
                await self._raw.insert_one(judging.to_bson())
            except DuplicateKeyError:
                if earlier := await self.find(judging.run.id):
                    return earlier
            else:
                return judging

    async def find(self, run_id: str) -> Judging | None:
        found = await self._raw.find_one({"run.id": run_id})
        return None if found is None else self._read(found)

    async def among(self, run_ids: Iterable[str]) -> list[Judging]:
        return await self._find({"run.id": {"$in": list(run_ids)}})

    async def newest(self, adapter: str, *, skip: int, limit: int) -> list[Judging]:
        query = RUNS | {"run.origin.adapter": adapter}
        found = self._raw.find(query, sort=[("ordered_at", -1)], skip=skip, limit=limit)
        return [self._read(each) for each in await found.to_list(None)]

    async def count(self, adapter: str) -> int:
        return await self._raw.count_documents(RUNS | {"run.origin.adapter": adapter})

    async def count_unfinished(self) -> int:
        waiting = [Stage.BUILD, Stage.SCORE, Stage.EXECUTE]
        return await self._raw.count_documents(RUNS | {"stage": {"$in": waiting}})

    async def tallies(self, adapter: str) -> list[RunCount]:
        key = {
            "day": {"$dateToString": {"date": "$ordered_at", "format": "%Y-%m-%d"}},
            "language": "$run.origin.language",
            "ended": {"$gt": ["$ending.at", None]},
            "verdict": {"$ifNull": ["$ending.verdict", None]},
        }
        sums = {"count": {"$sum": 1}, "size_bytes": {"$sum": {"$bsonSize": "$$ROOT"}}}
        steps = [
            {"$match": RUNS | {"run.origin.adapter": adapter}},
            {"$group": {"_id": key} | sums},
        ]
        groups = await self._raw.aggregate(steps).to_list(None)
        return [RunCount(**group.pop("_id"), **group) for group in groups]

    async def remove_ended(self, before: datetime) -> int:
        old = {"$lt": before}
        query = RUNS | {"ordered_at": old, "ending.at": old, "stage": Stage.SETTLED}
        return (await self._raw.delete_many(query)).deleted_count
