"""Restoring a backup into an empty database.

The restore is recorded first and marked as complete last. Until then no stage starts on the
database, and another restore may clear it and begin again.
"""

import asyncio
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from contracts.topology import DEFAULT_PLATFORM
from judgeline.errors import InputError
from judgeline.files.blobs import BlobFolder
from judgeline.files.temporary import temporary_folder
from judgeline.model.base import MIB
from services.backup.manifest import MANIFEST, Manifest, Part, blob_entry
from services.backup.repairs import hold_closing_marathons, repair
from services.store.documents import now
from services.store.dump import DamagedDump
from services.store.restores import Restore, Restores
from services.store.store import SharedStore

_MADE_BY_A_START = {"workers", "keys", "barrier", "sessions", "platforms"}


class Backup(NamedTuple):
    archive: zipfile.ZipFile
    manifest: Manifest


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    """Damage that is found inside the block raises `InputError` too."""
    if not path.is_file():
        raise InputError(f"{path} is no regular file. A backup cannot be read from a pipe")
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise InputError(f"{path} is no backup, or one that was not finished")
            try:
                manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            except ValidationError:
                raise InputError(f"{path} is no backup, or one from a newer Judgeline") from None
            if not {part.entry for part in manifest.parts} <= set(archive.namelist()):
                raise zipfile.BadZipFile("some records are missing")
            yield Backup(archive, manifest)
    except (zipfile.BadZipFile, zlib.error, EOFError, DamagedDump) as error:
        raise InputError(f"{path} is damaged, or is no backup: {error}") from error


async def restore_backup(
    shared: SharedStore, backup: Backup, show: Callable[[str], None]
) -> list[tuple[str, str]]:
    """Returns the platform and id of each marathon whose final results it has held."""
    manifest = backup.manifest
    if manifest.ended_at > now():
        raise InputError(f"the backup is of {manifest.ended_at}, so this host's clock is behind")
    await _make_room(shared)
    restore = Restore(id=uuid.uuid4().hex, backup_ended_at=manifest.ended_at, restored_at=now())
    await shared.restores.insert_once(restore)
    for name in await shared.of(DEFAULT_PLATFORM).dump.collection_names() & _MADE_BY_A_START:
        await shared.of(DEFAULT_PLATFORM).dump.drop(name)
    await shared.format_mark.put()
    for platform in manifest.platforms:
        # A record that was removed and made again can be in the backup twice.
        await shared.of(platform).create_indexes()
    for part in manifest.parts:
        show(f"{part.platform}: {part.collection}")
        await _read(shared, backup, part)
    await shared.restores.load(besides=restore)
    held = []
    for store in await shared.served_stores():
        await repair(store, restore, manifest.began_at)
        held += [(store.platform, each) for each in await hold_closing_marathons(store)]
    await _refuse_running_stages(shared)
    await shared.restores.complete(restore)
    return held


async def _make_room(shared: SharedStore) -> None:
    await _refuse_running_stages(shared)
    stores = await shared.stores_with_collections()
    if all(each.is_complete for each in await shared.restores.all()):
        for store in stores:
            for name in await store.dump.collection_names():
                # The only platform that a start makes is `default`.
                allowed = 1 if name == "platforms" else 0
                is_data = name == "platforms" or name not in _MADE_BY_A_START
                if is_data and await store.dump.count(name, limit=2) > allowed:
                    raise InputError(
                        "the database holds data, and a restore replaces none. Name a new "
                        "database in JUDGELINE_MONGO_URL, or a new folder with --data"
                    )
    else:
        for store in stores:
            await asyncio.to_thread(store.blobs.remove_all_objects)
            for name in await store.dump.collection_names() - {Restores.name}:
                await store.dump.drop(name)
        await shared.of(DEFAULT_PLATFORM).dump.drop(Restores.name)
    objects = shared.object_store
    if objects.url and not await asyncio.to_thread(objects.is_empty):
        raise InputError(
            f"JUDGELINE_BLOB_URL: {objects.url} holds objects, which no erasure would ever "
            "find again. Name a new prefix, and remove the old one when all is well"
        )


async def _refuse_running_stages(shared: SharedStore) -> None:
    if running := sorted({lease.stage for lease in await shared.leases.alive()}):
        raise InputError(
            f"the database is in use by {', '.join(running)}. Stop every stage, and try again"
        )


async def _read(shared: SharedStore, backup: Backup, part: Part) -> None:
    store, archive = shared.of(part.platform), backup.archive
    with archive.open(part.entry) as file:
        large = await store.dump.read(part.collection, file)
    entries = set(archive.namelist()) if large else set()
    for blob, disposable in large.items():
        if (entry := blob_entry(part.platform, blob)) in entries:
            with temporary_folder() as root, archive.open(entry) as file:
                folder = BlobFolder(Path(root))
                if folder.add_chunks(iter(partial(file.read, MIB), b"")) != blob:
                    raise zipfile.BadZipFile(f"{entry} has other content")
                await asyncio.to_thread(store.blobs.upload, [blob], folder, disposable=disposable)
