"""What the routes of the API and the console work with. Ingest's `main` wires it."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from judgeline.model.base import GIB
from judgeline.toolchains.catalog import Catalog
from services.background.flow import JobFlow
from services.background.orders import JobOrders
from services.erasure.orders import ErasureOrders
from services.judging.admission import AdmissionControl
from services.judging.event_log import EventLogWriter
from services.judging.flow import JudgingFlow
from services.judging.problem_loader import ProblemLoader
from services.judging.waiters import Waiters
from services.marathon.marathons import Marathons
from services.messaging.bus import Bus
from services.problems.rejudging import Rejudging
from services.problems.repository import ProblemRepository
from services.runs.service import Runs
from services.runtime.lifecycle import Lifecycle
from services.runtime.settings import EnvironmentSettings
from services.runtime.tenants import Tenant, Tenants
from services.store.documents import now
from services.store.store import SharedStore, Store
from services.store.tokens import Role, Token, token_id
from services.submissions.decisions import Decisions
from services.submissions.intake import Intake
from services.submissions.quotas import QuotaGuard
from services.submissions.watching import SubmissionWatcher
from services.web.api.rate_limits import RateLimits


class WebSettings(EnvironmentSettings):
    operator_token: SecretStr = Field(min_length=16)
    max_package_bytes: PositiveInt = 4 * GIB
    body_silence_seconds: PositiveFloat = 60
    member_max_streams: PositiveInt = 20
    platform_max_streams: PositiveInt = 1000


@dataclass(frozen=True)
class Dependencies:
    """All of these reach only the platform in which the request acts."""

    settings: WebSettings
    tenant: Tenant
    lifecycle: Lifecycle
    work_folder: Callable[[], Path]
    """The folder is made on first use, so that a stage which takes no upload needs no disk."""
    store: Store
    bus: Bus
    flow: JudgingFlow
    admission: AdmissionControl
    marathons: Marathons
    problems: ProblemLoader
    repository: ProblemRepository
    rejudging: Rejudging
    intake: Intake
    runs: Runs
    quotas: QuotaGuard
    decisions: Decisions
    erasures: ErasureOrders
    job_flow: JobFlow
    job_orders: JobOrders
    event_log: EventLogWriter
    waiters: Waiters
    watcher: SubmissionWatcher
    rate_limits: RateLimits

    @property
    def platform(self) -> str:
        return self.tenant.name


@dataclass(frozen=True)
class Site:
    """What a request has before its caller is known, and so before it has a platform."""

    settings: WebSettings
    catalog: Catalog
    shared: SharedStore
    tenants: Tenants[Dependencies]

    @cached_property
    def operator_token_id(self) -> str:
        """The id of the configured operator token, which is not stored."""
        return token_id(self.settings.operator_token.get_secret_value())

    async def token(self, key: str) -> Token | None:
        """Returns the token with that id, unless it is revoked or expired."""
        if hmac.compare_digest(key, self.operator_token_id):
            return Token(id=key, role=Role.OPERATOR)
        token = await self.shared.tokens.get(key)
        return None if token and token.expires_at and token.expires_at <= now() else token

    async def admit(self, key: str, *, to_judge0: bool = False) -> Token | None:
        """Returns the token with that id unless it has ended, and counts the request against it."""
        token = await self.token(key)
        if token is None or (deps := await self.tenants.wired_for(token.platform)) is None:
            return None
        deps.rate_limits.count_request(token)
        if token.role is Role.JUDGE0 and not to_judge0:
            # Such a token may be public, so it is refused here, before any route can forget to.
            raise HTTPException(HTTPStatus.FORBIDDEN, "This token reaches only Judge0's API.")
        return token

    async def platform_for(self, caller: Token, name: str | None) -> Dependencies:
        """Only an operator can name another platform. To anyone else, no other exists."""
        name = caller.platform if name is None else name
        may_enter = caller.role is Role.OPERATOR or name == caller.platform
        if not may_enter or (deps := await self.tenants.wired_for(name)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no platform {name!r}.")
        return deps


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _dependencies_of(
    request: Request,
    platform: Annotated[
        str | None, Query(description="The platform in which an operator acts.")
    ] = None,
) -> Dependencies:
    """Each application says in `state.authenticate` how it knows its callers."""
    caller: Token = await request.app.state.authenticate(request)
    return await (await site_of(request)).platform_for(caller, platform)


SiteDeps = Annotated[Site, Depends(site_of)]
Deps = Annotated[Dependencies, Depends(_dependencies_of)]
