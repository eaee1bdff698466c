"""Problems, and their versions. What a ready version judges never changes."""

from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from enum import StrEnum

from pydantic import Field
from pymongo import IndexModel

from judgeline.model.files import Blob, File
from services.store.documents import FORMAT_VERSION, Bson, Collection, Document
from services.store.marathons import MarathonRules

Times = Mapping[str, datetime | None]
"""New values for `opens_at` and `closes_at`. One that is left out stays as it is."""
VERSION_CACHE_SECONDS = 1
"""No process caches a version by its id for longer, since an erased problem's id can come back."""
_MAX_BATCH = 1000


class ProblemRecord(Document):
    last_version: int
    current_version: int | None = None
    newest_ready: int = 0
    """No version up to this one will make itself current any more."""
    paused: bool = False
    opens_at: datetime | None = None
    closes_at: datetime | None = None


class ProblemRecords(Collection[ProblemRecord]):
    name = "problems"
    document = ProblemRecord

    async def in_order(
        self, *, after: str = "", among: set[str] | None = None, batch_size: int | None = None
    ) -> AsyncIterator[ProblemRecord]:
        """Yields them by id. A batch is read only when the caller has used up the one before."""
        ids: Bson = {} if among is None else {"$in": list(among)}
        limit = min(batch_size or _MAX_BATCH, _MAX_BATCH)
        while True:
            batch = await self._find({"_id": ids | {"$gt": after}}, sort=[("_id", 1)], limit=limit)
            for problem in batch:
                yield problem
            if len(batch) < limit:
                return
            after = batch[-1].id

    async def record_version(self, problem_id: str, version: int, times: Times) -> None:
        """A problem's record is made only once a version is stored, and with its times at once."""
        await self._raw.update_one(
            {"_id": problem_id},
            {
                "$max": {"last_version": version},
                "$set": times,
                "$setOnInsert": {"format": FORMAT_VERSION, "newest_ready": 0},
            },
            upsert=True,
        )

    async def promote(self, problem_id: str, version: int) -> None:
        """Makes a version current, once, and only if no later one was ready first."""
        await self._raw.update_one(
            {"_id": problem_id, "newest_ready": {"$lt": version}},
            {"$set": {"newest_ready": version, "current_version": version}},
        )

    async def activate(self, problem_id: str, version: int, *, overruling: int = 0) -> None:
        """No version up to this one, or up to `overruling`, will then make itself current."""
        passed = max(version, overruling)
        await self._raw.update_one(
            {"_id": problem_id},
            {"$set": {"current_version": version}, "$max": {"newest_ready": passed}},
        )

    async def paused_ids(self) -> set[str]:
        return set(await self._raw.distinct("_id", {"paused": True}))

    async def set_paused(self, problem_id: str, *, paused: bool) -> None:
        await self._raw.update_one({"_id": problem_id}, {"$set": {"paused": paused}})

    async def set_times(self, problem_id: str, times: Times) -> None:
        await self._raw.update_one({"_id": problem_id}, {"$set": times})


class VersionState(StrEnum):
    DERIVING = "deriving"
    """Its own programs are being checked, or its time limit is being derived."""
    READY = "ready"
    FAILED = "failed"


def version_id(problem_id: str, version: int) -> str:
    return f"{problem_id}/{version}"


class Version(Document):
    problem_id: str
    version: int
    state: VersionState
    created_at: datetime
    package: Blob
    """The `Package`, as JSON. The fields below repeat what lists show of it."""
    type: str
    name: str
    languages: tuple[str, ...]
    takes_answers: bool = Field(default_factory=lambda read: read["type"] == "output-only@1")
    """The first release did not store this, and only that type took answers then."""
    test_count: int
    time_limit_ms: int | None
    warnings: tuple[str, ...]
    detail: str = ""
    contest: MarathonRules | None = None
    """Only a marathon has these rules."""
    awaited: bool = False
    """Only its check keeps it from being current, so whatever follows its upload waits for it."""
    draft: bool = False
    """Nobody has asked for it to be current, so nothing waits for it."""
    upload: File | None = None
    """The file as it was sent. The first release did not keep it."""
    upload_digest: str | None = None


_OF_THE_UPLOAD = ("created_at", "draft", "upload", "upload_digest")


class Versions(Collection[Version]):
    name = "versions"
    document = Version
    indexes = (IndexModel([("problem_id", 1), ("version", 1)]),)

    async def of(self, problem_id: str) -> list[Version]:
        return await self._find({"problem_id": problem_id}, sort=[("version", 1)])

    async def problems_with_drafts(self) -> set[str]:
        usable = {"draft": True, "state": {"$ne": VersionState.FAILED}}
        return set(await self._raw.distinct("problem_id", usable))

    async def awaited(self, problem: ProblemRecord) -> Version | None:
        """Returns the version that becomes current as soon as its programs pass their check."""
        if problem.last_version <= problem.newest_ready:
            return None
        query = {
            "problem_id": problem.id,
            "version": {"$gt": problem.newest_ready},
            "awaited": True,
            "draft": {"$ne": True},
            "state": {"$ne": VersionState.FAILED},
        }
        return next(iter(await self._find(query, sort=[("version", -1)], limit=1)), None)

    async def newest_number(self, problem: ProblemRecord) -> int | None:
        """Returns the number of the version that will judge a submission which arrives now."""
        awaited = await self.awaited(problem)
        return awaited.version if awaited else problem.current_version

    async def newest_or_last(self, problem: ProblemRecord) -> Version | None:
        """Falls back on the last upload, such as a draft, while no version would judge."""
        number = await self.newest_number(problem) or problem.last_version
        return await self.get(version_id(problem.id, number))

    async def finish_deriving(self, version: Version) -> Version:
        """The first outcome wins. Returns the one that is stored."""
        outcome = version.model_dump(exclude={"id", *_OF_THE_UPLOAD})
        await self._raw.update_one(
            {"_id": version.id, "state": VersionState.DERIVING}, {"$set": outcome}
        )
        return await self.require(version.id)

    async def marathon_ids(self) -> list[str]:
        return await self._raw.distinct("problem_id", {"contest": {"$ne": None}})

    async def make_draft(self, version: Version) -> None:
        await self._raw.update_one({"_id": version.id}, {"$set": {"draft": True}})

    async def end_draft(self, version: Version) -> Version:
        """Returns the stored version, whose check may have ended meanwhile."""
        await self._raw.update_one({"_id": version.id}, {"$set": {"draft": False}})
        return await self.require(version.id)
