"""How long a problem's tests have lately taken, by which a judging's first slices are cut."""

from datetime import datetime

from services.store.documents import Document, ExpiringCollection


class Pace(Document):
    """Its id is a hash of the problem's version, the phase and the toolchains."""

    test_ms: float
    expires_at: datetime


class Paces(ExpiringCollection[Pace]):
    name = "paces"
    document = Pace

    async def clear(self) -> None:
        await self._raw.delete_many({})
