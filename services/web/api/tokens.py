"""`/v1/tokens`: making, listing and revoking bearer tokens."""

import json
import secrets
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Self

from fastapi import APIRouter, HTTPException
from pydantic import Field, JsonValue, ValidationError, model_validator

from contracts.incoming import AssignmentJson, Identifier, ShortText
from contracts.topology import DEFAULT_PLATFORM
from judgeline.assignment.overlay import Assignment
from judgeline.model.base import Frozen, first_mistake
from services.store.documents import now
from services.store.tokens import Role, Token, token_id
from services.submissions.assignments import refuse_misfit
from services.submissions.refusal import Refusal
from services.web.api.access import OPERATORS_ONLY, Caller, require_operator
from services.web.api.errors import NotFound
from services.web.dependencies import Deps, SiteDeps

_ORDERED_FIELDS = {"role", "member_id", "problems", "may_submit", "handle", "email"}
router = APIRouter(prefix="/v1/tokens", tags=["tokens"])
_PAGE = 1000
_MEMBERS_SECONDS = 24 * 3600
_TEN_YEARS_SECONDS = 10 * 366 * 24 * 3600


class TokenOrder(Frozen):
    role: Role
    platform: str | None = Field(default=None, description="By default the caller's.")
    member_id: str | None = Field(default=None, min_length=1, max_length=320)
    lifetime_seconds: float | None = Field(
        default=None,
        gt=0,
        le=_TEN_YEARS_SECONDS,
        description="By default a day for a member. No token outlives the one that made it.",
    )
    problems: tuple[Identifier, ...] = Field(
        default=(), max_length=1000, description="The only problems that a member's token reaches."
    )
    may_submit: bool = Field(default=False, description="Lets a member submit to `problems`.")
    assignment: AssignmentJson | None = Field(
        default=None, description="Laid over the problem for each of the token's submissions."
    )
    handle: ShortText | None = Field(default=None, description="The member's, in its submissions.")
    email: ShortText | None = Field(default=None, description="Where mail about them goes.")

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if (self.role is Role.MEMBER) != (self.member_id is not None):
            raise ValueError("member_id goes with the role member, and only with it")
        if self.role is not Role.MEMBER and (self.problems or self.may_submit):
            raise ValueError("problems and may_submit go only with the role member")
        if self.may_submit and not self.problems:
            raise ValueError("may_submit needs problems")
        for name in ("assignment", "handle", "email"):
            if getattr(self, name) is not None and not self.may_submit:
                raise ValueError(f"{name} needs may_submit")
        return self


class TokenView(Frozen):
    token_id: str
    role: Role
    platform: str
    member_id: str | None
    expires_at: datetime | None
    made_by: str | None
    """This is null for a token that the configured operator's token made."""
    problems: tuple[str, ...]
    may_submit: bool
    assignment: dict[str, JsonValue] | None
    handle: str | None
    email: str | None

    @classmethod
    def of(cls, token: Token) -> "TokenView":
        stored = token.model_dump(include=set(cls.model_fields))
        return TokenView(token_id=token.id, assignment=token.assignment, **stored)


class NewToken(TokenView):
    token: str
    """The secret is shown only in this reply."""


class TokenList(Frozen):
    tokens: list[TokenView]


@router.post("", status_code=HTTPStatus.CREATED)
async def create_token(order: TokenOrder, site: SiteDeps, deps: Deps, caller: Caller) -> NewToken:
    """An operator may make any token. A platform may make only members' tokens."""
    if not (caller.role is Role.PLATFORM and order.role is Role.MEMBER):
        await require_operator(caller)
    if order.platform is not None:
        deps = await site.platform_for(caller, order.platform)
    if order.role is Role.OPERATOR and deps.platform != DEFAULT_PLATFORM:
        raise Refusal("platform", "An operator's token reaches every platform, so it takes none.")
    await deps.store.erasures.wait_until_free(member=order.member_id)
    await _check_assignment(deps, order)
    secret = f"jl_{secrets.token_urlsafe(32)}"
    token = Token(
        id=token_id(secret),
        expires_at=_expiry(order, caller),
        # Changing the configured token must not lock every platform out.
        made_by=None if caller.id == site.operator_token_id else caller.id,
        assignment_json=json.dumps(order.assignment),
        **order.model_dump(include=_ORDERED_FIELDS),
    )
    if (stored := await deps.store.tokens.add(token)) is None:
        raise HTTPException(HTTPStatus.UNAUTHORIZED, "The token has just been revoked.")
    return NewToken(token=secret, **dict(TokenView.of(stored)))


@router.get("", dependencies=OPERATORS_ONLY)
async def list_tokens(deps: Deps, after: str = "") -> TokenList:
    """Lists a page of unexpired tokens by id. Pass the last id as `after` for the next page."""
    tokens = await deps.store.tokens.unexpired(after=after, limit=_PAGE)
    return TokenList(tokens=list(map(TokenView.of, tokens)))


@router.delete("/{token_id}", status_code=HTTPStatus.NO_CONTENT)
async def revoke_token(token_id: str, deps: Deps, caller: Caller) -> None:
    """Also revokes the tokens that it made. A platform may revoke only tokens that it made."""
    token = await deps.store.tokens.get(token_id)
    if caller.role is not Role.PLATFORM or (token and token.made_by != caller.id):
        await require_operator(caller)
    if not await deps.store.tokens.revoke(token_id):
        raise NotFound(f"The platform {deps.platform!r} has no token with this id.")


def _expiry(order: TokenOrder, maker: Token) -> datetime | None:
    seconds = order.lifetime_seconds or (_MEMBERS_SECONDS if order.role is Role.MEMBER else None)
    own = now() + timedelta(seconds=seconds) if seconds else None
    return min(filter(None, (own, maker.expires_at)), default=None)


async def _check_assignment(deps: Deps, order: TokenOrder) -> None:
    """A bad assignment is refused now, because the member could not mend it later."""
    try:
        Assignment.model_validate(order.assignment or {})
    except ValidationError as error:
        raise Refusal("assignment", first_mistake(error)) from None
    if order.assignment:
        for problem_id in order.problems:
            await refuse_misfit(deps.store, deps.problems, problem_id, order.assignment)
