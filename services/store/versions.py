"""Problem versions. One that is ready never changes."""

from datetime import datetime
from enum import StrEnum

from pymongo import IndexModel

from judgeline.model.files import Blob
from services.store.contests import ContestRules
from services.store.documents import Collection, Document


class VersionState(StrEnum):
    DERIVING = "deriving"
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
    test_count: int
    time_limit_ms: int | None
    warnings: tuple[str, ...]
    detail: str = ""
    contest: ContestRules | None = None
    """Set for a marathon."""


class Versions(Collection[Version]):
    name = "versions"
    document = Version
    indexes = (IndexModel([("problem_id", 1), ("version", 1)]),)

    async def of(self, problem_id: str) -> list[Version]:
        return await self._find({"problem_id": problem_id}, sort=[("version", 1)])

    async def finish_deriving(self, version: Version) -> Version:
        """The first outcome wins. Returns the one that is stored."""
        await self._raw.replace_one(
            {"_id": version.id, "state": VersionState.DERIVING}, version.to_bson()
        )
        return await self.require(version.id)
