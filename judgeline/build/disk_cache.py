"""A size-bounded set of folders that threads and processes share.

Each key has a lock file. Whoever makes or removes the folder holds the lock exclusively, so a
folder is made once however many ask. Whoever uses the folder holds it shared, so nothing in use is
evicted. A folder is filled under another name and then renamed, and locks die with their process,
so a crash leaves nothing that looks finished. One file keeps the total size, so adding a folder
needs no scan. A worker lists in the lock file the blobs that its folder was made from, so that an
erasure can find all that was made from one. A local command marks its folders as its own instead.

A frozen process keeps its locks, so every wait for a lock must end. Whoever has waited too long for
a folder makes a spare copy under another key, and whoever has waited too long for the total starts
a new one.
"""

import fcntl
import os
import shutil
import time
import uuid
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from judgeline.cores.interrupt import Interrupt
from judgeline.model.files import File

_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 5
"""This is long enough to copy a program's files, or to add up the sizes of all folders."""
_FILL_AFTER_EVICTION = 0.8
_UNFINISHED = "unfinished"
_LEDGER = "ledger"
_LOCAL = ["local"]


class CacheLease:
    """Keeps a cached folder on disk until the lease is released or garbage collected."""

    def __init__(self, key: str, folder: Path, lock: int) -> None:
        self.key = key
        """For a spare copy, this is not the key that was asked for."""
        self.folder = folder
        self.release = weakref.finalize(self, os.close, lock)


class DiskCache:
    def __init__(self, root: Path, max_bytes: int, *, erasable: bool = False) -> None:
        self._root = root
        self._erasable = erasable
        self._max_bytes = max_bytes

    def find(self, key: str) -> CacheLease | None:
        if not (self._root / key).exists() or (lock := self._lock(key, fcntl.LOCK_SH)) is None:
            return None
        return self._lease(key, lock)

    def obtain(
        self,
        key: str,
        fill: Callable[[Path], None],
        interrupt: Interrupt | None = None,
        sources: Iterable[File] = (),
        fill_seconds: float = 0,
    ) -> CacheLease:
        """Lease the key's folder, filling it first if nobody has.

        `fill_seconds` is how much longer than a copy of files another's `fill` is waited for. If
        `fill` raises, nothing is kept.
        """
        spares = (f"{key}-{number}" for number in count(1))
        wanted, spare, since = key, next(spares), time.monotonic()
        while not (
            lease := self.find(wanted)
            or self.try_to_make(wanted, fill, sources)
            or self.find(spare)
        ):
            if interrupt:
                interrupt.check()
            if time.monotonic() - since > _PATIENCE_SECONDS + fill_seconds:
                wanted, spare, since = spare, next(spares), time.monotonic()
            time.sleep(_POLL_SECONDS)
        return lease

    def try_to_make(
        self, key: str, fill: Callable[[Path], None], sources: Iterable[File] = ()
    ) -> CacheLease | None:
        """Fill and lease the key's folder, or return None if somebody else holds its lock."""
        if (lock := self._lock(key, fcntl.LOCK_EX)) is None:
            return None
        try:
            added_bytes = 0
            if not self._finished(key):
                origin = [file.blob.sha256 for file in sources] if self._erasable else _LOCAL
                os.ftruncate(lock, os.write(lock, " ".join(origin).encode()))
                added_bytes = self._make(key, fill)
        except BaseException:
            self._remove(key, lock)
            raise
        fcntl.flock(lock, fcntl.LOCK_SH)
        lease = self._lease(key, lock)
        self._account(added_bytes)
        return lease

    def discard(self, key: str) -> bool:
        """Remove the key's folder. Return False if it is in use."""
        if (lock := self._lock(key, fcntl.LOCK_EX)) is None:
            return False
        self._remove(key, lock)
        return True

    def sources(self) -> dict[str, list[str]]:
        """Return the digests of the blobs that each erasable key was made from.

        The list is empty for a key that the first release made.
        """
        found = {}
        for lock in self._root.glob("*.lock"):
            with suppress(FileNotFoundError):
                found[lock.stem] = lock.read_text().split()
        return {key: digests for key, digests in found.items() if digests != _LOCAL}

    def _make(self, key: str, fill: Callable[[Path], None]) -> int:
        unfinished = self._root / key / _UNFINISHED
        shutil.rmtree(unfinished.parent, ignore_errors=True)
        unfinished.mkdir(parents=True)
        unfinished.chmod(0o755)
        fill(unfinished)
        # A path is never used twice: a sandbox may still hold a mount of the evicted folder.
        unfinished.rename(unfinished.with_name(uuid.uuid4().hex[:12]))
        return _disk_bytes(unfinished.parent)

    def _finished(self, key: str) -> Path | None:
        with suppress(FileNotFoundError):
            for folder in (self._root / key).iterdir():
                if folder.name != _UNFINISHED:
                    return folder
        return None

    def _lease(self, key: str, lock: int) -> CacheLease | None:
        if folder := self._finished(key):
            os.utime(lock)
            return CacheLease(key, folder, lock)
        os.close(lock)
        return None

    def _lock(self, key: str, mode: int) -> int | None:
        return self._try_to_lock(f"{key}.lock", mode)

    def _try_to_lock(self, file_name: str, mode: int) -> int | None:
        # The cache is private, since it holds solutions and answers.
        self._root.mkdir(0o700, parents=True, exist_ok=True)
        lock = os.open(self._root / file_name, os.O_RDWR | os.O_CREAT, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
            # If the entry was evicted between our open and our lock, we hold a deleted file.
            if os.fstat(lock).st_nlink:
                return lock
        os.close(lock)
        return None

    def _remove(self, key: str, lock: int) -> None:
        try:
            if folder := self._finished(key):
                folder.rename(folder.with_name(_UNFINISHED))
            shutil.rmtree(self._root / key, ignore_errors=True)
            (self._root / f"{key}.lock").unlink()
        finally:
            os.close(lock)

    def _account(self, added_bytes: int) -> None:
        with os.fdopen(self._lock_ledger(), "r+b") as ledger:
            written = ledger.read()
            total = int(written) + added_bytes if written.isdigit() else None
            total = total if total and total <= self._max_bytes else self._evict()
            ledger.seek(0)
            ledger.truncate()
            ledger.write(b"%d" % total)

    def _lock_ledger(self) -> int:
        """A ledger that stays locked is replaced by an empty one, which leads to a recount."""
        since = time.monotonic()
        while (lock := self._try_to_lock(_LEDGER, fcntl.LOCK_EX)) is None:
            if time.monotonic() - since > _PATIENCE_SECONDS:
                (self._root / _LEDGER).unlink(missing_ok=True)
                since = time.monotonic()
            time.sleep(_POLL_SECONDS)
        return lock

    def _evict(self) -> int:
        """Evict the least recently used folders, and return the size of what is left."""
        entries = []
        for lock in self._root.glob("*.lock"):
            with suppress(FileNotFoundError):
                entries.append((lock.stat().st_mtime, lock.stem, _disk_bytes(lock.with_suffix(""))))
        total = sum(size for _, _, size in entries)
        for _, key, size in sorted(entries):
            if total <= self._max_bytes * _FILL_AFTER_EVICTION:
                break
            if self.discard(key):
                total -= size
        return total


def _disk_bytes(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in (folder, *folder.rglob("*")))
