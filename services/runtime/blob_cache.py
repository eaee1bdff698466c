"""One process's copies of blobs, on a disk that it shares with nobody."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from judgeline.blobs import BlobFolder
from judgeline.errors import HostError
from judgeline.model.files import Blob
from services.runtime import metrics
from services.store.blobs import Blobs

# What a build or the policy has just written is nobody's yet, but is about to be uploaded.
_YOUNG_SECONDS = 60


class BlobCache:
    def __init__(self, store: Blobs, root: Path, max_bytes: int) -> None:
        self.folder = BlobFolder(root)
        self._store = store
        self._max_bytes = max_bytes
        self._in_use: Counter[str] = Counter()

    @asynccontextmanager
    async def using(self, blobs: Iterable[Blob]) -> AsyncIterator[None]:
        """Brings them into the folder, and keeps them there meanwhile."""
        wanted = set(blobs)
        names = Counter(blob.sha256 for blob in wanted)
        self._in_use += names
        try:
            if missing := [blob for blob in wanted if not self._touch(blob)]:
                await self._download(missing)
            metrics.CACHE_LOOKUPS.labels("blobs", "miss").inc(len(missing))
            metrics.CACHE_LOOKUPS.labels("blobs", "hit").inc(len(wanted) - len(missing))
            yield
        finally:
            self._in_use -= names

    async def upload(self, blobs: Iterable[Blob]) -> None:
        if wanted := list(blobs):
            await asyncio.to_thread(self._store.upload, wanted, self.folder)

    async def trim(self) -> None:
        """Removes the least recently used until the rest fit."""
        files = await asyncio.to_thread(self._oldest_first)
        excess_bytes = sum(size_bytes for _, size_bytes, _ in files) - self._max_bytes
        for used_at, size_bytes, name in files:
            if excess_bytes <= 0 or used_at > time.time() - _YOUNG_SECONDS:
                return
            if name not in self._in_use:
                (self.folder.root / name).unlink(missing_ok=True)
                excess_bytes -= size_bytes

    async def _download(self, blobs: list[Blob]) -> None:
        try:
            await asyncio.to_thread(self._store.download, blobs, self.folder)
        except OSError as error:
            raise HostError(
                "disk", f"a worker cannot write to its disk: {error.strerror}"
            ) from error

    def _touch(self, blob: Blob) -> bool:
        """False also for a file that a power cut left short."""
        try:
            os.utime(path := self.folder.path(blob))
            return path.stat().st_size == blob.size_bytes
        except FileNotFoundError:
            return False

    def _oldest_first(self) -> list[tuple[float, int, str]]:
        files = []
        for entry in os.scandir(self.folder.root):
            with suppress(FileNotFoundError):
                status = entry.stat()
                files.append((status.st_mtime, status.st_blocks * 512, entry.name))
        return sorted(files)
