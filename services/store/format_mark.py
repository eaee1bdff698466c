"""The database's format, which keeps an earlier release from starting on a later one's data.

Each document has its own format too, but a stage that met a newer one in mid-work would fail
judgings and remove files that it thinks unused. So a stage marks the database before it writes.

The mark is the name of the leases' only index, and covers all platforms. Release 0.1.0 looks for no
mark, but it begins by asking for that index under its default name. MongoDB refuses with a message
that quotes our name, and the stage stops.
"""

import re

from pymongo.errors import OperationFailure

from judgeline.errors import HostError
from services.store.documents import FORMAT_VERSION, Database
from services.store.workers import Leases

MARK = f"data format {FORMAT_VERSION}, which an earlier Judgeline cannot use"

_ANY_MARK = re.compile(r"data format (\d+)\b")
_FIRST_MARK = "expires_at_1"
_INDEX_NOT_FOUND = 27
_DEAD_LEASE_KEPT_SECONDS = 3600


class FormatMark:
    def __init__(self, database: Database) -> None:
        self._leases = database[Leases.name]

    async def require_known(self) -> dict[str, int]:
        """Raises `HostError` for a later release's data. Returns each mark with its format."""
        marks = {}
        for name in await self._leases.index_information():
            if found := _ANY_MARK.match(name):
                marks[name] = int(found[1])
            elif name == _FIRST_MARK:
                marks[name] = 1
        if (newest := max(marks.values(), default=0)) > FORMAT_VERSION:
            raise HostError(
                "database",
                f"the database has data format {newest}, and this Judgeline knows formats up to "
                f"{FORMAT_VERSION}. Install the release that last used it, or a later one",
            )
        return marks

    async def put(self) -> None:
        """Many stages may do this at once, and one that is cut short has written nothing else."""
        for name, version in (await self.require_known()).items():
            if version < FORMAT_VERSION:
                await self._drop(name)
        await self._leases.create_index(
            "expires_at", name=MARK, expireAfterSeconds=_DEAD_LEASE_KEPT_SECONDS
        )

    async def _drop(self, name: str) -> None:
        try:
            await self._leases.drop_index(name)
        except OperationFailure as error:
            if error.code != _INDEX_NOT_FOUND:  # Otherwise another stage was quicker.
                raise
