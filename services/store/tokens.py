"""Bearer tokens. Only their hashes are stored."""

import hashlib
from datetime import datetime
from enum import StrEnum

from services.store.documents import Collection, Document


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

    async def revoke(self, token_id: str) -> bool:
        return bool((await self._raw.delete_one({"_id": token_id})).deleted_count)
