"""Content-addressed files on the local disk."""

import filecmp
import hashlib
import io
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from judgeline.model.base import MIB
from judgeline.model.files import Blob

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_READ_ONLY = 0o444


class BlobFolder:
    """Read-only files named by their SHA-256. Threads and processes may share one folder.

    Each test is written here and read from here, so paths are joined as text: for a small file a
    `Path` costs as much as the system calls do.
    """

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root

    def path(self, blob: Blob) -> Path:
        return self.root / blob.sha256

    def has(self, blob: Blob) -> bool:
        return self.path(blob).exists()

    def read(self, blob: Blob, max_bytes: int = -1) -> bytes:
        with io.BufferedReader(io.FileIO(f"{self.root}/{blob.sha256}")) as file:
            return file.read(max_bytes)

    def add_bytes(self, data: bytes) -> Blob:
        return self.add_chunks([data])

    def add_file(self, path: Path) -> Blob:
        with path.open("rb", buffering=0) as file:
            return self.add_chunks(iter(partial(file.read, MIB), b""))

    def add_chunks(self, chunks: Iterable[bytes]) -> Blob:
        digest, size_bytes = hashlib.sha256(), 0
        unfinished = f"{self.root}/.{secrets.token_hex(8)}"
        try:
            descriptor = os.open(unfinished, _NEW_FILE, _READ_ONLY)
        except FileNotFoundError:  # A cache may be deleted at any time.
            self.root.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(unfinished, _NEW_FILE, _READ_ONLY)
        try:
            with io.BufferedWriter(io.FileIO(descriptor, "w")) as file:
                os.fchmod(descriptor, _READ_ONLY)  # The umask must not hide it from a sandbox.
                for chunk in chunks:
                    digest.update(chunk)
                    size_bytes += file.write(chunk)
            blob = Blob(sha256=digest.hexdigest(), size_bytes=size_bytes)
            self._publish(unfinished, blob)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(unfinished)  # noqa: PTH108
        return blob

    def _publish(self, written: str, blob: Blob) -> None:
        """Give a written file its name.

        An intact copy is never replaced, because a sandbox that has just opened it could then not
        mount it.
        """
        path = f"{self.root}/{blob.sha256}"
        try:
            os.link(written, path)
        except FileExistsError:
            if filecmp.cmp(path, written, shallow=False):
                os.utime(path)
            else:
                Path(written).replace(path)


def blobs_in(value: object) -> Iterator[Blob]:
    """Yield every blob that a model, or a collection of models, refers to."""
    if isinstance(value, Blob):
        yield value
    elif isinstance(value, BaseModel):
        for name in type(value).model_fields:
            yield from blobs_in(getattr(value, name))
    elif isinstance(value, dict):
        yield from blobs_in(tuple(value.values()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from blobs_in(item)
