"""How much a platform uses of what its quotas limit."""

from collections.abc import Collection as Ids
from datetime import datetime

from pymongo.errors import OperationFailure
from pymongo.read_concern import ReadConcern

from contracts.job_messages import Lane
from services.store.backlog import UNFINISHED
from services.store.documents import Bson, Collection, Database
from services.store.judgings import Judgings
from services.store.objects import Objects
from services.store.problems import ProblemRecords
from services.store.submissions import SubmissionRecord, Submissions

_NO_SUCH_COLLECTION = 26
_NO_RUNS: Bson = {"run.id": {"$exists": False}}


class Usage(Collection[SubmissionRecord]):
    """Each count leaves out the ids in `besides`, which the caller counts itself."""

    name = Submissions.name
    document = SubmissionRecord

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._database = database

    async def submissions_since(self, moment: datetime, besides: Ids[str]) -> int:
        query = {"received_at": {"$gt": moment}, "_id": {"$nin": list(besides)}}
        return await self._raw.count_documents(query)

    async def unfinished_submissions(self, besides: Ids[str]) -> int:
        """A rejudge does not count."""
        query = {"stage": {"$in": UNFINISHED}, "lane": Lane.LIVE}
        steps: list[Bson] = [
            {"$match": query | {"submission_id": {"$nin": list(besides)}} | _NO_RUNS},
            {"$group": {"_id": "$submission_id"}},
            {"$count": "count"},
        ]
        return sum([row["count"] async for row in self._database[Judgings.name].aggregate(steps)])

    async def runs_since(self, moment: datetime, besides: Ids[str]) -> int:
        return await self._count_runs({"ordered_at": {"$gt": moment}}, besides)

    async def unfinished_runs(self, besides: Ids[str]) -> int:
        return await self._count_runs({"stage": {"$in": UNFINISHED}}, besides)

    async def problems(self, besides: Ids[str]) -> int:
        query = {"_id": {"$nin": list(besides)}}
        return await self._database[ProblemRecords.name].count_documents(query)

    async def stored_bytes(self) -> int:
        """The size of the blobs before compression, in the database and in object storage."""
        total = [{"$group": {"_id": None, "size_bytes": {"$sum": "$size_bytes"}}}]
        sizes = [row["size_bytes"] async for row in self._database[Objects.name].aggregate(total)]
        return sum(
            [*sizes, await self._size_of("blobs"), await self._size_of("large_blobs.chunks")]
        )

    async def _count_runs(self, query: Bson, besides: Ids[str]) -> int:
        runs = {"run.id": {"$exists": True, "$nin": list(besides)}}
        return await self._database[Judgings.name].count_documents(query | runs)

    async def _size_of(self, name: str) -> int:
        # The server keeps only its latest count, so no majority can be asked for.
        collection = self._database[name].with_options(read_concern=ReadConcern("local"))
        rows = collection.aggregate([{"$collStats": {"storageStats": {}}}])
        try:
            return sum([row["storageStats"]["size"] async for row in rows])
        except OperationFailure as error:
            if error.code != _NO_SUCH_COLLECTION:
                raise
            return 0
