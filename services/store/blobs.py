"""Content-addressed bytes. Every method blocks: call it from a thread.

Each blob has a document, which holds its bytes or points into GridFS. Most tests are small, and
this way thousands of them move in a few requests.
"""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial

from gridfs import GridFSBucket
from pymongo.errors import BulkWriteError

from judgeline.blobs import BlobFolder
from judgeline.errors import InfrastructureError
from judgeline.model.base import MIB
from judgeline.model.files import Blob
from services.store.documents import FORMAT_VERSION, Bson, Database

INLINE_BYTES = 4 * MIB
_BATCH_BYTES = 8 * MIB
_BATCH_BLOBS = 1000
_DUPLICATE_KEY = 11000


def blob_of(data: bytes) -> Blob:
    return Blob(sha256=hashlib.sha256(data).hexdigest(), size_bytes=len(data))


class Blobs:
    def __init__(self, database: Database) -> None:
        self._documents = database.delegate["blobs"]
        self._files = GridFSBucket(database.delegate, "large_blobs", chunk_size_bytes=MIB)

    def put(self, data: bytes) -> Blob:
        blob = blob_of(data)
        if len(data) <= INLINE_BYTES:
            self._insert([_document(blob, data=data)])
        elif self._absent([blob]):
            self._insert([_document(blob, file=self._files.upload_from_stream(blob.sha256, data))])
        return blob

    def read(self, blob: Blob) -> bytes:
        found = self._documents.find_one({"_id": blob.sha256})
        if found is None or blob_of(data := b"".join(self._chunks(found))) != blob:
            raise _lost(blob)
        return data

    def upload(self, blobs: Iterable[Blob], folder: BlobFolder) -> None:
        for batch in _batches(blobs):
            self._insert([self._stored(blob, folder) for blob in self._absent(batch)])

    def download(self, blobs: Iterable[Blob], folder: BlobFolder) -> None:
        for batch in _batches(blobs):
            for found in self._documents.find(_among(batch)):
                folder.add_chunks(self._chunks(found))
            # The folder names a file by its own hash, so damaged bytes count as missing.
            for blob in batch:
                if not folder.has(blob):
                    raise _lost(blob)

    def _absent(self, blobs: list[Blob]) -> list[Blob]:
        present = {found["_id"] for found in self._documents.find(_among(blobs), ["_id"])}
        return [blob for blob in blobs if blob.sha256 not in present]

    def _stored(self, blob: Blob, folder: BlobFolder) -> Bson:
        if blob.size_bytes <= INLINE_BYTES:
            return _document(blob, data=folder.read(blob))
        with folder.path(blob).open("rb") as file:
            return _document(blob, file=self._files.upload_from_stream(blob.sha256, file))

    def _insert(self, documents: list[Bson]) -> None:
        try:
            if documents:
                self._documents.insert_many(documents, ordered=False)
        except BulkWriteError as error:
            refusals = error.details["writeErrors"]
            if error.details["writeConcernErrors"] or any(
                refusal["code"] != _DUPLICATE_KEY for refusal in refusals
            ):
                raise
            for refusal in refusals:
                if spare := documents[refusal["index"]].get("file"):
                    self._files.delete(spare)

    def _chunks(self, found: Bson) -> Iterator[bytes]:
        if "data" in found:
            yield found["data"]
        else:
            with self._files.open_download_stream(found["file"]) as file:
                yield from iter(partial(file.read, MIB), b"")


def _document(blob: Blob, **content: object) -> Bson:
    return {"_id": blob.sha256, "format": FORMAT_VERSION, "size_bytes": blob.size_bytes} | content


def _among(blobs: list[Blob]) -> Bson:
    return {"_id": {"$in": [blob.sha256 for blob in blobs]}}


def _lost(blob: Blob) -> InfrastructureError:
    return InfrastructureError(
        "missing_data", "a stored file is missing or damaged", private=f"blob {blob.sha256}"
    )


def _batches(blobs: Iterable[Blob]) -> Iterator[list[Blob]]:
    batch: list[Blob] = []
    batch_bytes = 0
    for blob in dict.fromkeys(blobs):
        batch.append(blob)
        batch_bytes += blob.size_bytes
        if batch_bytes >= _BATCH_BYTES or len(batch) >= _BATCH_BLOBS:
            yield batch
            batch, batch_bytes = [], 0
    if batch:
        yield batch
