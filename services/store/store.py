"""The connection, what all platforms share on it, and each platform's own collections.

A handler gets a `Store`, which reaches one platform's data alone, so no query names a platform.
"""

import asyncio
import re
from collections.abc import Iterable

from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import ReadPreference
from pymongo.errors import (
    BulkWriteError,
    ConnectionFailure,
    CursorNotFound,
    OperationFailure,
    PyMongoError,
    WriteConcernError,
)

from contracts.topology import DEFAULT_PLATFORM
from judgeline.errors import HostError, InputError
from services.store.attempts import AttemptRecords
from services.store.background_jobs import JobRecords
from services.store.backlog import Backlog
from services.store.barrier import Barrier
from services.store.blob_removal import BlobRemoval
from services.store.blobs import Blobs
from services.store.builds import BuildClaims, BuildRecords
from services.store.documents import Bson, Collection, Database, now
from services.store.dump import Dump
from services.store.erasures import Erasures
from services.store.feed import Feed
from services.store.format_mark import FormatMark
from services.store.garbage_collection import GarbageCollector
from services.store.judgings import Judgings
from services.store.leaderboards import Leaderboards
from services.store.listings import JudgingListing, SubmissionListing
from services.store.lookout import Lookout
from services.store.marathons import MarathonRecords
from services.store.objects import ObjectStore
from services.store.outbox import Outbox
from services.store.paces import Paces
from services.store.platforms import PlatformRecord, Platforms
from services.store.problems import ProblemRecords, Versions
from services.store.record_removal import RecordRemoval
from services.store.rejudges import Rejudges
from services.store.restores import Restores
from services.store.runs import RunRecords
from services.store.sessions import Keys, Sessions
from services.store.set_aside import SetAside
from services.store.slices import Slices
from services.store.submissions import Downloads, Submissions
from services.store.suspects import Suspects
from services.store.tokens import PlatformTokens, TokenRecords
from services.store.usage import Usage
from services.store.workers import Leases, Routes, Workers

DatabaseError = PyMongoError
"""Code outside the store catches this, and so need not import the driver."""

# The driver keeps only the text of what went wrong. A handshake that was cut off is an outage.
_TLS_REFUSAL = re.compile(r"\[SSL: (?!UNEXPECTED_EOF)\w+\][^(]*")


# The server is stepping down, shutting down, cut off or out of space, and so has ended the request.
_OUTAGE_CODES = frozenset(
    {
        *(6, 7, 89, 9001),  # HostUnreachable, HostNotFound, NetworkTimeout, SocketException
        *(91, 11600),  # ShutdownInProgress, InterruptedAtShutdown
        *(189, 11602),  # PrimarySteppedDown, InterruptedDueToReplStateChange
        *(10107, 13435, 13436),  # Three ways to say that it is not the primary
        *(134, 211, 262),  # ReadConcernMajorityNotAvailableYet, KeyNotFound, ExceededTimeLimit
        14031,  # OutOfDiskSpace
    }
)


def is_database_outage(error: BaseException) -> bool:
    match error:
        # A restart forgets every cursor.
        case ConnectionFailure() | CursorNotFound() | WriteConcernError():
            return True
        case BulkWriteError(details=details):
            codes = {refusal["code"] for refusal in details["writeErrors"]}
            return bool(details["writeConcernErrors"] or codes & _OUTAGE_CODES)
        case OperationFailure(code=code) if code in _OUTAGE_CODES:
            return True
        case _:
            return isinstance(error, PyMongoError) and error.timeout


def _client_for(url: str) -> AsyncIOMotorClient[Bson]:
    try:
        # A message is acknowledged on the strength of a write, so each must survive a crash.
        return AsyncIOMotorClient(
            url,
            w="majority",
            journal=True,
            # An event must not rest on another process's write that a failover may yet undo.
            readConcernLevel="majority",
            # Whole handlers are retried instead. While a standalone server shuts down, the driver
            # takes it for one that can retry writes, and its refusal does not look like an outage.
            retryWrites=False,
            # Streaming would wake one more thread twice a second, in every idle stage.
            serverMonitoringMode="poll",
            tz_aware=True,
            serverSelectionTimeoutMS=5000,
            # This also bounds the driver's own check of a server, whose failure frees the requests
            # that wait on a silent primary.
            connectTimeoutMS=5000,
            socketTimeoutMS=60_000,
        )
    except (PyMongoError, OSError, ValueError) as error:
        raise InputError(f"JUDGELINE_MONGO_URL: {error}") from error


async def _create_indexes(store: "Store | SharedStore") -> None:
    for part in vars(store).values():
        if isinstance(part, Collection):
            await part.create_indexes()


class Store:
    def __init__(self, database: Database, shared: "SharedStore") -> None:
        self._database = database
        self.platform = database.platform
        self.attempts = AttemptRecords(database)
        self.backlog = Backlog(database)
        self.blobs = Blobs(database, shared.object_store)
        self.build_claims = BuildClaims(database)
        self.blob_removal = BlobRemoval(database, self.blobs)
        self.builds = BuildRecords(database)
        self.marathons = MarathonRecords(database)
        self.downloads = Downloads(database)
        self.dump = Dump(database)
        self.erasures = Erasures(database)
        self.feed = Feed(database)
        self.judging_listing = JudgingListing(database)
        self.judgings = Judgings(database)
        self.leaderboards = Leaderboards(database)
        self.garbage_collector = GarbageCollector(database)
        self.outbox = Outbox(database)
        self.paces = Paces(database)
        self.problems = ProblemRecords(database)
        self.record_removal = RecordRemoval(database, shared.restores)
        self.rejudges = Rejudges(database)
        self.restores = shared.restores
        self.routes = Routes(database)
        self.runs = RunRecords(database)
        self.set_aside = SetAside(database)
        self.slices = Slices(database)
        self.jobs = JobRecords(database)
        self.submission_listing = SubmissionListing(database)
        self.submissions = Submissions(database)
        self.suspects = Suspects(database)
        self.tokens = PlatformTokens(shared.tokens, self.platform)
        self.usage = Usage(database)
        self.versions = Versions(database)
        self.workers = Workers(shared.leases, self.platform)

    async def create_indexes(self) -> None:
        await _create_indexes(self)

    async def drop(self) -> None:
        assert self.platform != DEFAULT_PLATFORM
        await asyncio.to_thread(self.blobs.remove_all_objects)
        for name in await self._database.collection_names():
            await self._database[name].drop()


class SharedStore:
    def __init__(self, url: str, blob_url: str | None = None) -> None:
        self._client = _client_for(url)
        # Whatever the URL prefers, a handler that read from a secondary would act on old data.
        self._whole = self._client.get_default_database(
            "judgeline", read_preference=ReadPreference.PRIMARY
        )
        self._lookout = Lookout()
        unprefixed = Database(self._whole, DEFAULT_PLATFORM, self._lookout)
        self.format_mark = FormatMark(unprefixed)
        self.keys = Keys(unprefixed)
        self.leases = Leases(unprefixed)
        self.barrier = Barrier(unprefixed, self.leases)
        self.object_store = ObjectStore(blob_url)
        self.platforms = Platforms(unprefixed)
        self.restores = Restores(unprefixed)
        self.sessions = Sessions(unprefixed)
        self.tokens = TokenRecords(unprefixed)

    def of(self, platform: str) -> Store:
        return Store(Database(self._whole, platform, self._lookout), self)

    async def served_stores(self) -> list[Store]:
        """`default` comes first. It is there also in the first release's data, which lists none."""
        names = {each.id for each in await self.platforms.all() if not each.erasing}
        return [self.of(name) for name in [DEFAULT_PLATFORM, *sorted(names - {DEFAULT_PLATFORM})]]

    async def stores_with_collections(self) -> list[Store]:
        names = await self._whole.list_collection_names()
        others = {name.split(".")[1] for name in names if name.startswith("platform.")}
        return [self.of(name) for name in {DEFAULT_PLATFORM, *others}]

    async def missing_blobs(self, digests: Iterable[str]) -> set[str]:
        """Returns the digests that no platform has."""
        missing = set(digests)
        for platform in await self.platforms.all():
            missing = await asyncio.to_thread(self.of(platform.id).blobs.missing, missing)
        return missing

    @property
    def connected(self) -> bool:
        return bool(self._client.delegate.topology_description.has_writable_server())

    async def connect(self) -> None:
        """Prepares the database. A refusal by the server raises `HostError`, which is no outage."""
        try:
            await self.restores.load()
            await self.format_mark.put()
            await _create_indexes(self)
            await self.platforms.add(PlatformRecord(id=DEFAULT_PLATFORM, created_at=now()))
        except ConnectionFailure as error:
            if refusal := _TLS_REFUSAL.search(str(error)):
                message = f"JUDGELINE_MONGO_URL: TLS failed: {refusal[0].strip()}"
                raise HostError("database", message) from error
            raise
        except OperationFailure as error:
            if is_database_outage(error):
                raise
            raise HostError("database", f"MongoDB refuses JUDGELINE_MONGO_URL: {error}") from error

    def close(self) -> None:
        self._client.close()
