"""The application under `/judge0`, which knows callers and words its errors as Judge0 does."""

from dataclasses import dataclass
from http import HTTPStatus

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from services.store.tokens import Role, Token, token_id
from services.web.api.bodies import BodyGuard
from services.web.api.cors import PlatformCors
from services.web.api.errors import EXPLAINED, explanation, retry_headers
from services.web.api.runs import require_right_to_run
from services.web.dependencies import Site, site_of
from services.web.judge0 import information, submissions

ROOT = "/judge0"
_TOKEN = "X-Auth-Token"
_HOSTED_TOKEN = "X-RapidAPI-Key"
"""Clients of the hosted Judge0 send their key in this header."""


def judge0_app() -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, dependencies=[Depends(_authenticate)])
    app.state.authenticate = _authenticate
    app.add_middleware(BodyGuard)
    # Pages often still send the headers of a hosted Judge0. The star does not cover Authorization.
    app.add_middleware(PlatformCors, ROOT, "*, Authorization")
    app.include_router(submissions.router)
    app.include_router(information.router)
    for kind in (*EXPLAINED, HTTPException):
        app.add_exception_handler(kind, _explain)
    return app


def mount_judge0(http: Starlette, site: Site) -> None:
    """Call this before mounting the API, which takes every remaining path."""
    app = judge0_app()
    app.state.site = site
    http.routes.append(Route(ROOT, lenient := _LenientPaths(app)))
    http.mount(ROOT, lenient)


@dataclass(frozen=True)
class _LenientPaths:
    """Judge0's own examples end a path with a slash, and clients often double one."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        below = "/".join(filter(None, scope["path"].removeprefix(ROOT).split("/")))
        await self.app({**scope, "root_path": ROOT, "path": f"{ROOT}/{below}"}, receive, send)


async def _authenticate(request: Request) -> Token:
    caller: Token | None = getattr(request.state, "caller", None)
    if caller is None:
        headers, query = request.headers, request.query_params
        secret = headers.get(_TOKEN) or query.get(_TOKEN) or headers.get(_HOSTED_TOKEN)
        site = await site_of(request)
        caller = await site.admit(token_id(secret), to_judge0=True) if secret else None
        if caller is None:
            raise HTTPException(HTTPStatus.UNAUTHORIZED)
        request.state.caller = caller
    if caller.role is not Role.JUDGE0:
        await require_right_to_run(caller)
    return caller


async def _explain(_: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        status, detail = explanation(error)
        return JSONResponse({"error": detail}, status, retry_headers(error))
    if error.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return Response(status_code=error.status_code)
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        return JSONResponse({"status": 404, "error": "Not Found"}, HTTPStatus.NOT_FOUND)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
