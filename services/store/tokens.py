"""Bearer tokens. Only their hashes are stored."""

import hashlib
from datetime import datetime
from enum import StrEnum

from pymongo import IndexModel

from services.store.documents import Collection, Document, now


class Role(StrEnum):
    OPERATOR = "operator"
    PLATFORM = "platform"
    MEMBER = "member"


def token_id(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


class Token(Document):
    role: Role
    member_id: str | None = None
    expires_at: datetime | None = None


class Tokens(Collection[Token]):
    name = "tokens"
    document = Token
    indexes = (IndexModel([("expires_at", 1)], expireAfterSeconds=0),)

    async def unexpired(self, *, after: str, limit: int) -> list[Token]:
        query = {"_id": {"$gt": after}, "expires_at": {"$not": {"$lte": now()}}}
        return await self._find(query, sort=[("_id", 1)], limit=limit)

    async def revoke(self, token_id: str) -> bool:
        return bool((await self._raw.delete_one({"_id": token_id})).deleted_count)
