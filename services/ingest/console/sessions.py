"""Signing in and out, and who a page is for."""

import hmac
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from judgeline.model.base import KIB
from services.ingest.api.access import Given, Services, token_by_id, token_of
from services.ingest.api.bodies import bounded_body
from services.ingest.console.passes import LIFETIME_SECONDS, OPERATOR, Passes
from services.ingest.console.rendering import ROOT, page, url
from services.store.tokens import Role, Token, token_id

router = APIRouter()
_MAX_FORM_BYTES = 16 * KIB


class SignedOut(Exception):
    pass


@dataclass(frozen=True)
class Visitor:
    token: Token
    form_key: str

    @property
    def is_operator(self) -> bool:
        return self.token.role is Role.OPERATOR

    @property
    def is_member(self) -> bool:
        return self.token.role is Role.MEMBER


def _passes(services: Services) -> Passes:
    return Passes(services.settings.operator_token.get_secret_value())


async def visitor_if_any(request: Request, services: Given) -> Visitor | None:
    passes = _passes(services)
    session = request.cookies.get(passes.cookie_name, "")
    if (holder := passes.holder_of("session", session)) is None:
        return None
    key = token_id(passes.operator_token) if holder == OPERATOR else holder
    if token := await token_by_id(services, key):
        request.state.visitor = visitor = Visitor(token, passes.form_key(session))
        services.rates.count_request(token)
        return visitor
    return None


async def _visitor(visitor: Annotated[Visitor | None, Depends(visitor_if_any)]) -> Visitor:
    if visitor is None:
        raise SignedOut
    return visitor


async def _own_form(request: Request) -> dict[str, str]:
    """Browsers send `Sec-Fetch-Site` only to HTTPS and loopback, and `Origin` with every post."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    is_own = origin is None or origin.partition("://")[2] == request.headers.get("Host")
    if not (site == "same-origin" if site else is_own):
        raise HTTPException(HTTPStatus.FORBIDDEN, "This form was sent from another site.")
    chunks = bounded_body(request, _MAX_FORM_BYTES, "a console form")
    return dict(parse_qsl(b"".join([chunk async for chunk in chunks]).decode(errors="replace")))


Visiting = Annotated[Visitor, Depends(_visitor)]
_Form = Annotated[dict[str, str], Depends(_own_form)]


async def _poster(form: _Form, visitor: Visiting) -> Visitor:
    if not hmac.compare_digest(form.get("form_key", "").encode(), visitor.form_key.encode()):
        raise HTTPException(HTTPStatus.FORBIDDEN, "The form is out of date. Load its page again.")
    return visitor


Posting = Annotated[Visitor, Depends(_poster)]
"""Every route that changes something takes this."""


def see(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)


@router.get("/sign-in")
async def sign_in_form(request: Request, then: str = "") -> Response:
    return await page(request, "sign_in.html", then=then)


@router.post("/sign-in")
async def sign_in(request: Request, services: Given, form: _Form) -> Response:
    passes, shown, then = _passes(services), form.get("token", "").strip(), form.get("then", "")
    holder = passes.holder_of("link", shown)
    if holder is None and (token := await token_of(services, shown)):
        holder = OPERATOR if token.id == token_id(passes.operator_token) else token.id
    if holder is None:
        fault = "The token or link is unknown, revoked or expired."
        return await page(request, "sign_in.html", HTTPStatus.FORBIDDEN, then=then, fault=fault)
    response = see(then if then.startswith(f"{ROOT}/") else url(""))
    response.set_cookie(
        passes.cookie_name,
        passes.issue("session", holder),
        max_age=LIFETIME_SECONDS["session"],
        path=ROOT,
        httponly=True,
        # Behind a TLS proxy, only the browser knows the scheme.
        secure=request.headers.get("Origin", "").startswith("https:"),
    )
    return response


@router.post("/sign-out")
async def sign_out(services: Given, _: Posting) -> Response:
    response = see(url("sign-in"))
    response.delete_cookie(_passes(services).cookie_name, path=ROOT)
    return response
