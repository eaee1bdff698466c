"""Backing up and restoring without the commands."""

import asyncio
from contextlib import closing

from services.backup.restoring import open_backup, restore_backup
from services.backup.writing import write_backup
from services.store.store import SharedStore


def back_up(mongo_url, path, blob_url=None, before=lambda part: None):
    """`before` is called ahead of each collection's copy, and may change the database."""

    async def write():
        with closing(SharedStore(mongo_url, blob_url)) as shared, path.open("wb") as file:
            return await write_backup(shared, file, None, before)

    return asyncio.run(write())


def restore(mongo_url, path, blob_url=None):
    async def read():
        with closing(SharedStore(mongo_url, blob_url)) as shared, open_backup(path) as backup:
            return await restore_backup(shared, backup, lambda part: None)

    return asyncio.run(read())
