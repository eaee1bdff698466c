"""`/v1/tokens`."""

import secrets
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Self

from fastapi import APIRouter, HTTPException
from pydantic import Field, model_validator

from judgeline.model.base import Frozen
from services.ingest.api.access import OPERATORS_ONLY, Caller, Given, require_operator
from services.store.documents import now
from services.store.tokens import Role, Token, token_id

router = APIRouter(prefix="/v1/tokens", tags=["tokens"])
_PAGE = 1000
_TEN_YEARS_SECONDS = 10 * 366 * 24 * 3600


class TokenOrder(Frozen):
    role: Role
    member_id: str | None = Field(default=None, min_length=1, max_length=320)
    lifetime_seconds: float | None = Field(default=None, gt=0, le=_TEN_YEARS_SECONDS)

    @model_validator(mode="after")
    def _names_its_member(self) -> Self:
        if (self.role is Role.MEMBER) != (self.member_id is not None):
            raise ValueError("member_id goes with the role member, and only with it")
        return self


class TokenView(Frozen):
    token_id: str
    role: Role
    member_id: str | None
    expires_at: datetime | None


class NewToken(TokenView):
    token: str
    """Shown only now."""


class TokenList(Frozen):
    tokens: list[TokenView]


@router.post("", status_code=HTTPStatus.CREATED)
async def create_token(order: TokenOrder, services: Given, caller: Caller) -> NewToken:
    """An operator makes any token, and a platform those of members."""
    if not (caller.role is Role.PLATFORM and order.role is Role.MEMBER):
        await require_operator(caller)
    secret, seconds = f"jl_{secrets.token_urlsafe(32)}", order.lifetime_seconds
    token = Token(
        id=token_id(secret),
        role=order.role,
        member_id=order.member_id,
        expires_at=now() + timedelta(seconds=seconds) if seconds else None,
    )
    await services.runtime.store.tokens.insert_once(token)
    return NewToken(token_id=token.id, token=secret, **token.model_dump(exclude={"id"}))


@router.get("", dependencies=OPERATORS_ONLY)
async def list_tokens(services: Given, after: str = "") -> TokenList:
    """A page of those that have not expired, by id. Pass its last id as `after` for the next."""
    tokens = await services.runtime.store.tokens.unexpired(after=after, limit=_PAGE)
    return TokenList(
        tokens=[TokenView(token_id=t.id, **t.model_dump(exclude={"id"})) for t in tokens]
    )


@router.delete("/{token_id}", status_code=HTTPStatus.NO_CONTENT, dependencies=OPERATORS_ONLY)
async def revoke_token(token_id: str, services: Given) -> None:
    if not await services.runtime.store.tokens.revoke(token_id):
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such token.")
