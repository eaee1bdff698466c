"""Submissions whose source is still being fetched. A marathon's final emails wait for them."""

from datetime import datetime

from pymongo import IndexModel

from services.store.documents import Collection, Document, now


class Download(Document):
    """Its id is the submission's."""

    problem_id: str
    expires_at: datetime


class Downloads(Collection[Download]):
    name = "downloads"
    document = Download
    indexes = (IndexModel([("expires_at", 1)], expireAfterSeconds=0),)

    async def begin(self, download: Download) -> None:
        await self._raw.replace_one({"_id": download.id}, download.to_bson(), upsert=True)

    async def end(self, submission_id: str) -> None:
        await self._raw.delete_one({"_id": submission_id})

    async def count_under_way(self, problem_id: str) -> int:
        query = {"problem_id": problem_id, "expires_at": {"$gt": now()}}
        return await self._raw.count_documents(query)
