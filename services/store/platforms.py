"""The platforms that this installation serves, and their settings."""

import re
from collections.abc import Container, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, HttpUrl, ValidationError
from pymongo.errors import DuplicateKeyError

from judgeline.model.base import Frozen
from services.store.documents import Bson, Collection, Document
from services.store.platform_settings import MailSettings, Quotas, WebhookSettings

if TYPE_CHECKING:
    import httpx

_REVISED: Bson = {"$inc": {"revision": 1}}


def _as_browsers_send_it(origin: str) -> str:
    """The host is in lower case and ASCII, and the scheme's own port is left out."""
    mistake = ValueError("must be a scheme and a host, as in https://example.org, with no wildcard")
    try:
        url = HttpUrl(origin.strip())
    except ValidationError:
        raise mistake from None
    beyond_host = (url.username, url.password, url.query, url.fragment)
    if url.path != "/" or "*" in origin or any(part is not None for part in beyond_host):
        raise mistake
    return str(url).removesuffix("/")


Origin = Annotated[str, AfterValidator(_as_browsers_send_it)]


def is_on_a_listed_host(url: "httpx.URL", hosts: Container[str]) -> bool:
    """A host that is listed without a port allows every port."""
    if (default_port := {"http": 80, "https": 443}.get(url.scheme)) is None:
        return False
    host = url.copy_with(port=None).netloc.decode()
    return host in hosts or f"{host}:{url.port or default_port}" in hosts


def _as_urls_have_it(host: str) -> str:
    """The host is in lower case and ASCII, and keeps its port if it has one."""
    mistake = ValueError("must be a host, as in example.org or example.org:8080, with no wildcard")
    if not (found := re.fullmatch(r"(\[[\w:.]+\]|[\w.-]+)(:[1-9][0-9]{0,4})?", host.strip())):
        raise mistake
    try:
        return f"{HttpUrl(f'http://{found[0]}').host}{found[2] or ''}"
    except ValidationError:
        raise mistake from None


class PlatformSettings(Frozen):
    share: float = Field(
        default=1,
        ge=0.01,
        le=1000,
        description="While platforms compete for slots, each gets them in proportion to this.",
    )
    cors_origins: tuple[Origin, ...] = Field(
        default=(),
        max_length=100,
        description="The origins, such as `https://example.org`, whose pages may call the API.",
    )
    keep_submissions_days: float | None = Field(
        default=None,
        gt=0,
        le=36_500,
        description="A submission is erased this long after it arrived. Null keeps it for ever.",
    )
    callback_hosts: tuple[Annotated[str, AfterValidator(_as_urls_have_it)], ...] = Field(
        default=(),
        max_length=100,
        description="The hosts, each with or without a port, to which Judge0's callbacks may go.",
    )
    source_hosts: tuple[Origin, ...] = Field(
        default=(), max_length=100, description="The origins from which a `source_url` may come."
    )
    quotas: Quotas = Quotas()
    webhooks: WebhookSettings = WebhookSettings()
    mail: MailSettings = MailSettings()

    def given(self) -> Bson:
        """Returns the settings that were stated. One in a group is named `group.setting`."""
        stated: Bson = {}
        for name, value in self.model_dump(include=self.model_fields_set).items():
            if isinstance(group := getattr(self, name), Frozen):
                stated |= {f"{name}.{key}": value[key] for key in group.model_fields_set}
            else:
                stated[name] = value
        return stated


class PlatformRecord(Document):
    """Its id is the platform's name."""

    created_at: datetime
    """This tells the platform from an erased one of the same name."""
    settings: PlatformSettings = PlatformSettings()
    erasing: bool = False
    """From now on no stage serves it. The record goes last, when all else has been erased."""
    revision: int = 0


class Platforms(Collection[PlatformRecord]):
    name = "platforms"
    document = PlatformRecord

    async def all(self) -> list[PlatformRecord]:
        return await self._find({}, sort=[("_id", 1)])

    async def wait_for_change(self, known: Iterable[PlatformRecord]) -> None:
        """Waits until a platform is added, or is not as `known` has it. A removal is not seen."""
        unchanged = [
            {
                "_id": each.id,
                "created_at": each.created_at,
                "revision": {"$not": {"$gt": each.revision}},
            }
            for each in known
        ]
        await self._wait_for(lambda: {"$nor": unchanged} if unchanged else {})

    async def add(self, platform: PlatformRecord) -> bool:
        """Returns False if the name is taken."""
        try:
            await self._raw.insert_one(platform.to_bson())
        except DuplicateKeyError:
            return False
        return True

    async def mark_erasing(self, name: str) -> None:
        await self._raw.update_one({"_id": name}, {"$set": {"erasing": True}} | _REVISED)

    async def remove(self, name: str) -> None:
        await self._raw.delete_one({"_id": name})

    async def change(self, name: str, settings: PlatformSettings) -> None:
        """Stores only the settings that were given, so that two changes at once both hold."""
        if changes := {f"settings.{key}": value for key, value in settings.given().items()}:
            await self._raw.update_one({"_id": name}, {"$set": changes} | _REVISED)
