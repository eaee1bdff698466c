"""Who is calling, and what they are handed."""

import hmac
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from services.ingest.intake import Intake
from services.ingest.library import Library
from services.ingest.rejudging import Rejudging
from services.ingest.settings import IngestSettings
from services.runtime.runtime import Runtime
from services.store.documents import now
from services.store.tokens import Role, Token, token_id


@dataclass(frozen=True)
class Services:
    runtime: Runtime
    settings: IngestSettings
    intake: Intake
    library: Library
    rejudging: Rejudging


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Given = Annotated[Services, Depends(_services)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def token_of(services: Services, secret: str) -> Token | None:
    """None for one that is unknown, revoked or expired."""
    key = token_id(secret)
    if hmac.compare_digest(key, token_id(services.settings.operator_token.get_secret_value())):
        return Token(id=key, role=Role.OPERATOR)
    token = await services.runtime.store.tokens.get(key)
    return None if token and token.expires_at and token.expires_at <= now() else token


async def _caller(services: Given, bearer: _Bearer) -> Token:
    if bearer and (token := await token_of(services, bearer.credentials)):
        return token
    reason = "The token is unknown, revoked or expired." if bearer else "Send a bearer token."
    raise HTTPException(HTTPStatus.UNAUTHORIZED, reason, {"WWW-Authenticate": "Bearer"})


Caller = Annotated[Token, Depends(_caller)]


async def require_operator(caller: Caller) -> None:
    if caller.role is not Role.OPERATOR:
        raise HTTPException(HTTPStatus.FORBIDDEN, "This needs an operator's token.")


ANY_CALLER = [Depends(_caller)]
OPERATORS_ONLY = [Depends(require_operator)]
