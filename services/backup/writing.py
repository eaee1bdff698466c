"""Writing a backup while the stages go on changing the database.

A single MongoDB server gives no snapshot, so the copy is made whole by its order. A stage stores
what a record refers to before the record, and the effects of a step before it marks the step done.
So we copy each record before those that it refers to or causes, and blobs last. Whatever a copied
record needs is then in the copy, and `repairs` deals with what has run ahead.

Only a removal could break that. Retention removes again after a restore what it removed meanwhile.
An erasure waits for our lease, and its order is copied, so that a restore finishes it.
"""

import asyncio
import uuid
import zipfile
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO

from contracts.topology import DEFAULT_PLATFORM
from judgeline.errors import InfrastructureError, InputError
from judgeline.files.blobs import BlobFolder
from judgeline.files.temporary import temporary_folder
from judgeline.model.base import MIB
from judgeline.model.files import Blob
from services.backup.manifest import MANIFEST, Manifest, Part, blob_entry
from services.messaging.outages import best_effort, repeat
from services.store.blobs import Blobs
from services.store.documents import now
from services.store.dump import LargeBlobs
from services.store.store import SharedStore, Store
from services.store.workers import WorkerLease

SHARED = ("restores", "keys", "barrier", "tokens", "platforms")
IN_ORDER = (
    *("contests", "leaderboards", "rejudges", "studies", "judgings"),
    *("problems", "versions", "submissions", "set_aside", "outbox", "feed"),
)
"""Any other collection follows these."""
LEFT_OUT = ("workers", "sessions", "suspects", "build_claims", "downloads", "slices", "paces")
"""These are about work in hand. A slice that has run ahead of its judging would be misread."""
_ERASURES = "erasures"
_LEASE = timedelta(seconds=60)
_RENEWAL_SECONDS = 10
_FAREWELL_SECONDS = 2


async def write_backup(
    shared: SharedStore, file: IO[bytes], state_json: str | None, show: Callable[[str], None]
) -> Manifest:
    """`show` is told what is being copied."""
    if not await shared.of(DEFAULT_PLATFORM).dump.collection_names():
        raise InputError("the database is empty. Is its name right in JUDGELINE_MONGO_URL?")
    await shared.format_mark.require_known()
    await shared.restores.load()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        copier = _Copier(archive, show)
        async with _holding_erasures(shared):
            began_at = now()
            # An erasure that is past its last wait may end at any moment, and forget its subjects.
            for store in (stores := await shared.served_stores()):
                await copier.copy(store, [_ERASURES])
            await copier.copy(shared.of(DEFAULT_PLATFORM), SHARED)
            for store in stores:
                apart = {*SHARED, *IN_ORDER, *LEFT_OUT, _ERASURES, *Blobs.collections}
                others = sorted(await store.dump.collection_names() - apart)
                await copier.copy(store, [*IN_ORDER, *others, Blobs.name])
            for store in stores:
                await copier.copy(store, [_ERASURES])
        manifest = Manifest(
            began_at=began_at,
            ended_at=now(),
            platforms=tuple(store.platform for store in stores),
            parts=tuple(copier.parts),
            lost_blobs=tuple(copier.lost_blobs),
            state_json=state_json,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@asynccontextmanager
async def _holding_erasures(shared: SharedStore) -> AsyncIterator[None]:
    """Keeps a lease that passes no barrier."""
    number, has_lapsed = (await shared.barrier.current()).number, False
    lease = WorkerLease(
        id=f"backup-{uuid.uuid4().hex[:8]}",
        stage="backup",
        offer=None,
        queues=(),
        holding=(),
        barrier_passed=number,
        expires_at=now() + _LEASE,
    )

    async def renew() -> None:
        nonlocal lease, has_lapsed
        await shared.leases.put(renewed := lease.replace(expires_at=now() + _LEASE))
        lease, has_lapsed = renewed, has_lapsed or lease.expires_at <= now()

    await renew()
    renewing = asyncio.create_task(repeat(renew, _RENEWAL_SECONDS))
    try:
        yield
        await renew()
        if has_lapsed and (await shared.barrier.current()).number > number:
            raise InfrastructureError(
                "backup_stalled", "the backup stood still while an erasure went on. Try again"
            )
    finally:
        renewing.cancel()
        await best_effort(shared.leases.remove(lease.id), _FAREWELL_SECONDS)


class _Copier:
    def __init__(self, archive: zipfile.ZipFile, show: Callable[[str], None]) -> None:
        self._archive, self._show = archive, show
        self.parts: list[Part] = []
        self.lost_blobs: list[str] = []

    async def copy(self, store: Store, collections: Iterable[str]) -> None:
        for name in collections:
            self._show(f"{store.platform}: {name}")
            entry = f"records/{len(self.parts):04}-{store.platform}-{name}.bson"
            with self._archive.open(entry, "w", force_zip64=True) as file:
                large = await store.dump.write(name, file)
            self.parts.append(Part(platform=store.platform, collection=name, entry=entry))
            await self._copy_large(store, large)

    async def _copy_large(self, store: Store, blobs: LargeBlobs) -> None:
        for place, blob in enumerate(blobs, 1):
            self._show(f"{store.platform}: large blob {place} of {len(blobs)}")
            with temporary_folder() as root:
                await self._copy_blob(store, blob, BlobFolder(Path(root)))

    async def _copy_blob(self, store: Store, blob: Blob, folder: BlobFolder) -> None:
        entry = blob_entry(store.platform, blob)
        try:
            await asyncio.to_thread(store.blobs.download, [blob], folder)
        except InfrastructureError:
            # One that is no longer listed was not needed any more.
            if not await asyncio.to_thread(store.blobs.missing, {blob.sha256}):
                self.lost_blobs.append(entry)
            return
        with (
            folder.path(blob).open("rb") as content,
            self._archive.open(entry, "w", force_zip64=True) as file,
        ):
            while chunk := content.read(MIB):
                file.write(chunk)
                await asyncio.sleep(0)  # The lease is renewed meanwhile.
