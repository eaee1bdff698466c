"""The languages that the running workers offer."""

from collections.abc import Iterable, Sequence

from fastapi import APIRouter
from pydantic import Field

from judgeline.model.base import Frozen
from judgeline.toolchains.installation import version_of
from services.store.judgings import Stage
from services.store.workers import WorkerLease
from services.web.api.access import AUTHORS_TOO, Caller
from services.web.dependencies import Deps

router = APIRouter(prefix="/v1/languages", tags=["languages"])


class Language(Frozen):
    id: str
    label: str
    family: str
    version: str | None = Field(
        description="The compiler's or interpreter's. An operator's own toolchain may not tell it."
    )
    extensions: tuple[str, ...]


class Languages(Frozen):
    languages: tuple[Language, ...]


@router.get("", dependencies=AUTHORS_TOO)
async def list_languages(deps: Deps, _caller: Caller) -> Languages:
    """Lists the languages that some worker builds and some worker runs."""
    catalog, leases = deps.problems.catalog, await deps.store.workers.recently_alive()
    toolchains = map(catalog.get, offered(catalog.ids, leases))
    return Languages(
        languages=tuple(
            Language(
                **each.model_dump(include={"id", "label", "family", "extensions"}),
                version=version_of(each.environment),
            )
            for each in toolchains
        )
    )


def offered(ids: Iterable[str], leases: Sequence[WorkerLease]) -> list[str]:
    """A stage with no worker rules nothing out, since it may be scaled to zero until work comes."""
    for stage in (Stage.BUILD, Stage.EXECUTE):
        offers = [each.offer.toolchains for each in leases if each.offer and each.stage == stage]
        if offers and all(offers):
            ids = [id for id in ids if any(id in offer for offer in offers)]
    return list(ids)
