"""Content-addressed bytes. Every method but `save` and `load` blocks: call it from a thread.

Each blob has a document, which holds its bytes or points to a file in GridFS or to an object in
object storage. Most tests are small, and this way thousands of them move in a few requests.

A blob is kept for ever unless all who stored it called it disposable. Only such a blob has
`used_at`, and storing it for good removes that field in one write, so no removal can race with it.

An erasure removes any blob that is no longer used, as `blob_removal` describes. It first marks the
blob as `condemned`, and every way of storing or renewing one removes that mark.
"""

import asyncio
import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import BinaryIO, NamedTuple

from bson import Int64, ObjectId
from gridfs import GridFSBucket, NoFile
from gridfs.errors import CorruptGridFile
from pymongo.errors import BulkWriteError, DuplicateKeyError

from judgeline.errors import InfrastructureError
from judgeline.files.blobs import BlobFolder
from judgeline.model.base import MIB
from judgeline.model.files import Blob
from services.store.documents import FORMAT_VERSION, Bson, Database, now, pages
from services.store.objects import NoSuchObject, Objects, ObjectStore

INLINE_BYTES = 4 * MIB
_BATCH_BYTES = 8 * MIB
_BATCH_BLOBS = 1000
_DUPLICATE_KEY = 11000
_DISPOSABLE: Bson = {"used_at": {"$exists": True}}
_LASTING: Bson = {"used_at": {"$exists": False}, "condemned": {"$exists": False}}
_REPRIEVE: Bson = {"$unset": {"condemned": ""}}


def blob_of(data: bytes) -> Blob:
    return Blob(sha256=hashlib.sha256(data).hexdigest(), size_bytes=len(data))


class LargeContents(NamedTuple):
    """What GridFS and object storage hold, whether or not a blob's document points to it."""

    file_ids: set[ObjectId]
    digests_by_url: dict[str, str]


class Blobs:
    name = "blobs"
    collections = (name, "large_blobs.files", "large_blobs.chunks", Objects.name)

    def __init__(self, database: Database, object_store: ObjectStore) -> None:
        self._documents = database[self.name].delegate
        self._file_documents = database["large_blobs.files"].delegate
        self._chunk_documents = database["large_blobs.chunks"].delegate
        self._objects = Objects(database, object_store)
        bucket = database["large_blobs"].delegate
        self._files = GridFSBucket(bucket.database, bucket.name)
        self._has_file_indexes = False

    async def save(self, data: bytes, *, disposable: bool = False) -> Blob:
        return await asyncio.to_thread(self.put, data, disposable=disposable)

    async def load(self, blob: Blob) -> bytes:
        return await asyncio.to_thread(self.read, blob)

    def put(self, data: bytes, *, disposable: bool = False) -> Blob:
        blob = blob_of(data)
        if len(data) <= INLINE_BYTES:
            self._upsert(_document(blob, {"data": data}), disposable)
        elif self._not_lasting([blob]):
            self._upsert(self._stored_large(blob, io.BytesIO(data)), disposable)
        return blob

    def read(self, blob: Blob) -> bytes:
        found = self._documents.find_one({"_id": blob.sha256})
        if found is None or blob_of(data := b"".join(self._chunks(found))) != blob:
            raise _lost(blob)
        return data

    def upload(
        self, blobs: Iterable[Blob], folder: BlobFolder, *, disposable: bool = False
    ) -> None:
        for batch in _batches(blobs):
            if documents := [self._stored(blob, folder) for blob in self._not_lasting(batch)]:
                for known in self._insert(documents, disposable):
                    self._upsert(known, disposable)

    def download(self, blobs: Iterable[Blob], folder: BlobFolder) -> None:
        for batch in _batches(blobs):
            for found in self._documents.find(_among(batch)):
                folder.add_chunks(self._chunks(found))
            # The folder names a file by its own hash, so damaged bytes count as missing.
            for blob in batch:
                if not folder.has(blob):
                    raise _lost(blob)

    def renew(self, blobs: Iterable[Blob]) -> bool:
        """Marks the blobs as used now. Returns False if any has been removed."""
        wanted = list(set(blobs))
        self._documents.update_many(_among(wanted) | _DISPOSABLE, {"$set": {"used_at": now()}})
        return bool(
            self._documents.update_many(_among(wanted), _REPRIEVE).matched_count == len(wanted)
        )

    def digests(self) -> Iterator[str]:
        return (found["_id"] for found in self._documents.find({}, ["_id"], hint="_id_"))

    def missing(self, digests: set[str]) -> set[str]:
        stored = (self._documents.distinct("_id", {"_id": {"$in": p}}) for p in pages(digests))
        return digests.difference(*stored)

    def condemn(self, digests: Iterable[str], mark: str) -> None:
        for page in pages(digests):
            self._documents.update_many({"_id": {"$in": page}}, {"$set": {"condemned": mark}})

    def remove_condemned(self, digests: Iterable[str], mark: str) -> int:
        """Leaves large blobs' contents to `remove_unless_used`."""
        queries = ({"_id": {"$in": page}, "condemned": mark} for page in pages(digests))
        return sum(self._documents.delete_many(query).deleted_count for query in queries)

    def large_contents(self, stored_before: datetime | None = None) -> LargeContents:
        """An upload that was cut short has only chunks, and a removal may leave only those too."""
        with_chunks = self._chunk_documents.distinct("files_id")
        times = {file_id: file_id.generation_time for file_id in with_chunks}
        times |= {file["_id"]: file["uploadDate"] for file in self._file_documents.find()}
        file_ids = {key for key, at in times.items() if not stored_before or at < stored_before}
        return LargeContents(file_ids, self._objects.digests_by_url(stored_before))

    def remove_unless_used(self, contents: LargeContents) -> None:
        for file_id in contents.file_ids:
            file = self._file_documents.find_one({"_id": file_id})
            if not (file and self._documents.find_one({"_id": file["filename"], "file": file_id})):
                with suppress(NoFile):
                    self._files.delete(file_id)
        for urls in pages(contents.digests_by_url):
            owners = {"_id": {"$in": [contents.digests_by_url[url] for url in urls]}}
            for url in set(urls).difference(self._documents.distinct("object", owners)):
                self._objects.remove(url)

    def remove_all_objects(self) -> None:
        for url in self._objects.digests_by_url():
            self._objects.remove(url)

    def disposable_digests(self, unused_since: datetime) -> set[str]:
        self._documents.create_index(
            [("used_at", 1), ("_id", 1)], partialFilterExpression=_DISPOSABLE
        )
        old = self._documents.find({"used_at": {"$lt": unused_since}}, ["_id"])
        return {found["_id"] for found in old}

    def dispose(self, digest: str, unused_since: datetime) -> bool:
        """Returns False if the blob was used meanwhile. `remove_stray_files` removes its file."""
        still_old = {"_id": digest, "used_at": {"$lt": unused_since}}
        return bool(self._documents.delete_one(still_old).deleted_count)

    def remove_stray_files(self, stored_before: datetime) -> None:
        self.remove_unless_used(self.large_contents(stored_before))

    def _not_lasting(self, blobs: list[Blob]) -> list[Blob]:
        found = self._documents.find(_among(blobs) | _LASTING, ["_id"])
        lasting = {each["_id"] for each in found}
        return [blob for blob in blobs if blob.sha256 not in lasting]

    def _stored(self, blob: Blob, folder: BlobFolder) -> Bson:
        if blob.size_bytes <= INLINE_BYTES:
            return _document(blob, {"data": folder.read(blob)})
        with folder.path(blob).open("rb") as file:
            return self._stored_large(blob, file)

    def _stored_large(self, blob: Blob, content: BinaryIO) -> Bson:
        if self._objects.takes_uploads:
            return _document(blob, {"object": self._objects.upload(blob, content)})
        return _document(blob, {"file": self._write_file(blob, content)})

    def _write_file(self, blob: Blob, content: BinaryIO) -> ObjectId:
        """The driver's own upload gathers 48 MB of chunks, and copies them all to send them."""
        if not self._has_file_indexes:
            self._file_documents.create_index([("filename", 1), ("uploadDate", 1)])
            self._chunk_documents.create_index([("files_id", 1), ("n", 1)], unique=True)
            self._has_file_indexes = True
        file_id = ObjectId()
        for number, data in enumerate(iter(partial(content.read, MIB), b"")):
            self._chunk_documents.insert_one({"files_id": file_id, "n": number, "data": data})
        file = {"filename": blob.sha256, "chunkSize": MIB, "length": Int64(blob.size_bytes)}
        self._file_documents.insert_one({"_id": file_id, "uploadDate": now()} | file)
        return file_id

    def _insert(self, documents: list[Bson], disposable: bool) -> list[Bson]:
        """This is quicker than `_upsert`. It returns the documents that were there already."""
        use = {"used_at": now()} if disposable else {}
        try:
            self._documents.insert_many([each | use for each in documents], ordered=False)
        except BulkWriteError as error:
            return [documents[place] for place in duplicates_in(error)]
        return []

    def _upsert(self, document: Bson, disposable: bool) -> None:
        key, content = {"_id": document["_id"]}, {"$setOnInsert": document}
        if not disposable:
            for_good = {"$unset": {"used_at": "", "condemned": ""}}
            self._documents.update_one(key, content | for_good, upsert=True)
            return
        try:
            use = {"$set": {"used_at": now()}} | _REPRIEVE
            self._documents.update_one(key | _DISPOSABLE, content | use, upsert=True)
        except DuplicateKeyError:  # The blob is kept for good, unless it has just been erased.
            if not self._documents.update_one(key, _REPRIEVE).matched_count:
                self._upsert(document, disposable)

    def _chunks(self, found: Bson) -> Iterator[bytes]:
        try:
            if "data" in found:
                yield found["data"]
            elif "object" in found:
                yield from self._objects.chunks(found["object"])
            else:
                with self._files.open_download_stream(found["file"]) as file:
                    yield from iter(partial(file.read, MIB), b"")
        except (NoSuchObject, NoFile, CorruptGridFile) as error:
            raise _lost(Blob(sha256=found["_id"], size_bytes=found["size_bytes"])) from error


def duplicates_in(error: BulkWriteError) -> list[int]:
    """Returns the places of the documents that were there already. Any other error is raised."""
    refusals = error.details["writeErrors"]
    if error.details["writeConcernErrors"] or any(e["code"] != _DUPLICATE_KEY for e in refusals):
        raise error
    return [refusal["index"] for refusal in refusals]


def _document(blob: Blob, content: Bson) -> Bson:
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
