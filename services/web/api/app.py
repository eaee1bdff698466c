"""The HTTP application. Every error is `{"detail": "a sentence"}`."""

from functools import cached_property
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from services.web.api import (
    artifacts,
    background_jobs,
    decisions,
    erasure,
    events,
    languages,
    listing,
    marathons,
    operations,
    platforms,
    problems,
    rejudges,
    runs,
    set_aside,
    streams,
    submissions,
    tokens,
    versions,
)
from services.web.api.access import authenticate
from services.web.api.bodies import BodyGuard
from services.web.api.cors import PlatformCors
from services.web.api.errors import EXPLAINED, NotFound, explanation, retry_headers
from services.web.api.openapi import Error, for_clients

_ROUTERS = (
    problems.router,
    versions.router,
    submissions.router,
    streams.router,
    artifacts.source_router,
    listing.router,
    runs.router,
    decisions.router,
    erasure.router,
    events.router,
    marathons.router,
    artifacts.router,
    rejudges.router,
    background_jobs.router,
    platforms.router,
    languages.router,
    tokens.router,
    set_aside.router,
    operations.router,
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return self._document

    @cached_property
    def _document(self) -> dict[str, Any]:
        """The document is made on first use, which saves a third of a second at each start."""
        return for_clients(super().openapi(), self)


def api_app() -> FastAPI:
    """The caller must set `app.state.site` before the routes are used."""
    app = _Api(
        title="Judgeline",
        version=version("judgeline"),
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        # Behind a TLS proxy, a redirect would make a client send its body again over plain HTTP.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # This keeps FastAPI from declaring its own kind of error, which we never send.
        responses={"default": {"model": Error}},
    )
    app.router.default = _no_route
    app.state.authenticate = authenticate
    app.add_middleware(BodyGuard)
    app.add_middleware(PlatformCors)
    for router in _ROUTERS:
        app.include_router(router)
    for kind in EXPLAINED:
        app.add_exception_handler(kind, _explain)
    return app


async def _no_route(*_: object) -> None:
    raise NotFound("There is no such route. The API is under /v1, and Judge0's is under /judge0.")


async def _explain(_: Request, error: Exception) -> JSONResponse:
    status, detail = explanation(error)
    return JSONResponse({"detail": detail}, status, retry_headers(error))
