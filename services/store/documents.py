"""What every collection shares."""

import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import ClassVar, Generic, NamedTuple, TypeVar

from motor.motor_asyncio import AsyncIOMotorCollection, AsyncIOMotorDatabase
from pydantic import ConfigDict
from pymongo import IndexModel
from pymongo.errors import DuplicateKeyError

from contracts.topology import DEFAULT_PLATFORM
from judgeline.errors import InfrastructureError
from judgeline.model.base import Frozen
from services.store.lookout import Lookout
from services.store.migrations import FORMAT_VERSION as FORMAT_VERSION
from services.store.migrations import Bson as Bson
from services.store.migrations import up_to_date

_IDS_IN_A_QUERY = 500


class Database:
    """One platform's part of the database: the collections whose names begin with its prefix.

    The platform `default` has no prefix, and neither has what all platforms share.
    """

    def __init__(self, whole: AsyncIOMotorDatabase[Bson], platform: str, lookout: Lookout) -> None:
        self._whole = whole
        self.lookout = lookout
        self.platform = platform
        self.prefix = "" if platform == DEFAULT_PLATFORM else f"platform.{platform}."

    def __getitem__(self, name: str) -> AsyncIOMotorCollection[Bson]:
        return self._whole[self.prefix + name]

    async def collection_names(self) -> list[str]:
        """Those of `default` include what all platforms share."""
        return [
            name.removeprefix(self.prefix)
            for name in await self._whole.list_collection_names()
            if name.startswith(self.prefix)
            and (self.prefix or not name.startswith(("platform.", "system.")))
        ]


def now() -> datetime:
    """The time is in whole milliseconds, as stored, so that a document equals itself read back."""
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def new_nonce() -> str:
    """A record's nonce sets its events' ids apart from those of an erased one with the same id.

    The first release's records have an empty one, so their events keep the ids that they had.
    """
    return secrets.token_hex(4)


def pages(ids: Iterable[str]) -> Iterator[list[str]]:
    """Splits any number of ids into lists that fit in a query."""
    rest = iter(ids)
    while page := list(islice(rest, _IDS_IN_A_QUERY)):
        yield page


class Period(NamedTuple):
    """From `since` on, and before `until`. Either end may be open."""

    since: datetime | None = None
    until: datetime | None = None

    def query(self, field: str) -> Bson:
        bounds = {key: at for key, at in (("$gte", self.since), ("$lt", self.until)) if at}
        return {field: bounds} if bounds else {}


class Document(Frozen):
    # During a rolling upgrade, a newer stage may have added fields.
    model_config = ConfigDict(extra="ignore")

    id: str

    def to_bson(self) -> Bson:
        fields = self.model_dump(exclude={"id"}) | self.derived_fields()
        return {"_id": self.id, "format": FORMAT_VERSION} | fields

    def derived_fields(self) -> Bson:
        """These follow from the other fields, and are stored only so that queries can use them."""
        return {}


D = TypeVar("D", bound=Document)


class Collection(Generic[D]):
    name: ClassVar[str]
    indexes: ClassVar[Sequence[IndexModel]] = ()
    document: type[D]

    def __init__(self, database: Database) -> None:
        self._raw = database[self.name]
        self._wait_for = partial(database.lookout.wait_for, self._raw)

    async def create_indexes(self) -> None:
        if self.indexes:
            await self._raw.create_indexes(list(self.indexes))

    async def get(self, document_id: str) -> D | None:
        found = await self._raw.find_one({"_id": document_id})
        return None if found is None else self._read(found)

    async def require(self, document_id: str) -> D:
        if (found := await self.get(document_id)) is None:
            raise InfrastructureError("missing_data", f"{self.name} lacks {document_id!r}")
        return found

    async def each(self) -> AsyncIterator[D]:
        async for found in self._raw.find({}):
            yield self._read(found)

    async def insert_once(self, document: D) -> D:
        """The first document with an id wins. Returns the one that is stored."""
        while True:
            try:
                await self._raw.insert_one(document.to_bson())
            except DuplicateKeyError:
                # A failover may undo the document that was in the way.
                if earlier := await self.get(document.id):
                    return earlier
            else:
                return document

    async def _find(
        self, query: Mapping[str, object], *, sort: Sequence[tuple[str, int]] = (), limit: int = 0
    ) -> list[D]:
        cursor = self._raw.find(query, sort=list(sort) or None, limit=limit)
        return [self._read(found) for found in await cursor.to_list(None)]

    def _read(self, found: Bson) -> D:
        return self.document.model_validate(up_to_date(self.name, found) | {"id": found["_id"]})


class ExpiringCollection(Collection[D]):
    """Each document has an `expires_at`, so the server clears away those that nobody removes."""

    indexes: ClassVar[Sequence[IndexModel]] = (
        IndexModel([("expires_at", 1)], expireAfterSeconds=0),
    )

    async def put(self, document: D) -> None:
        await self._raw.replace_one({"_id": document.id}, document.to_bson(), upsert=True)

    async def remove(self, document_id: str) -> None:
        await self._raw.delete_one({"_id": document_id})
