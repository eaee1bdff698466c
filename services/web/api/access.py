"""Who is calling, and what each role may see and do.

An author's token is refused by every route that asks for its `Caller`, unless the route has
`AUTHORS_ONLY` or `AUTHORS_TOO`. So a new route cannot show members' data to authors by oversight.

This module decides whose submissions and which problems a caller may read. These also limit what a
member sees:

- `judgeline.scoring.view` chooses the parts of a result that are shown.
- `services.marathon.withholding` hides final results while they are held.
- `services.submissions.status` keeps the grounds of a decision from all but operators.
- The routes that list many things (`listing`, `events`) filter by the caller's member id, and
  `artifacts` and `marathons` apply a marathon's rules for seeds and others' sources.
"""

import asyncio
import hashlib
import json
import uuid
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field, ValidationError

from contracts.incoming import Identifier, Member, SubmissionReceived
from services.marathon.withholding import shown_to
from services.problems.schedule import has_opened
from services.store.judgings import Judging
from services.store.problems import ProblemRecord
from services.store.store import Store
from services.store.submissions import SubmissionRecord
from services.store.tokens import Role, Token, token_id
from services.submissions.json_limits import checked_json
from services.submissions.refusal import Refusal
from services.web.api.errors import Forbidden, NotFound
from services.web.dependencies import Dependencies, Deps, SiteDeps, site_of

_read_bearer = HTTPBearer(auto_error=False)
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_read_bearer)]
# This is an allowlist, so only a platform can set a new field until someone adds it here.
_MEMBERS_FIELDS = {
    *("submission_id", "problem_id", "member", "member.id", "language"),
    *("source", "source_base64", "file_name", "mode", "stdin"),
}


async def authenticate(request: Request) -> Token:
    """Finds the caller before the body is read. FastAPI resolves `Caller` only afterwards."""
    return await _caller(request, await site_of(request), await _read_bearer(request))


async def _caller(request: Request, site: SiteDeps, bearer: _Bearer) -> Token:
    token: Token | None = getattr(request.state, "caller", None)
    if token:
        return token
    if bearer and (token := await site.admit(token_id(bearer.credentials))):
        request.state.caller = token
        return token
    how = "Send a token in the header `Authorization: Bearer TOKEN`."
    reason = "The token is unknown, revoked or expired." if bearer else how
    raise HTTPException(HTTPStatus.UNAUTHORIZED, reason, {"WWW-Authenticate": "Bearer"})


_AnyCaller = Annotated[Token, Depends(_caller)]


async def _admit_authors(request: Request) -> None:
    request.state.admits_authors = True


async def _admitted(request: Request, caller: _AnyCaller) -> Token:
    if not getattr(request.state, "admits_authors", False):
        refuse_author(caller)
    return caller


def refuse_author(caller: Token) -> None:
    """The console has no `Caller`, so what it shares with the API calls this too."""
    if caller.role is Role.AUTHOR:
        raise Forbidden("An author's token reaches only problems, trials, rejudges and results.")


Caller = Annotated[Token, Depends(_admitted)]


async def require_operator(caller: _AnyCaller) -> None:
    if caller.role is not Role.OPERATOR:
        raise Forbidden("This needs an operator's token.")


async def require_author(caller: _AnyCaller) -> None:
    if caller.role not in (Role.AUTHOR, Role.OPERATOR):
        raise Forbidden("This needs an author's or an operator's token.")


OPERATORS_ONLY = [Depends(require_operator)]
AUTHORS_TOO = [Depends(_admit_authors)]
AUTHORS_ONLY = [*AUTHORS_TOO, Depends(require_author)]


class _MembersSubmission(SubmissionReceived):
    submission_id: Identifier = Field(default_factory=lambda: uuid.uuid4().hex)
    member: Member | None = None  # type: ignore[assignment]


def submission_by(caller: Token, body: bytes) -> SubmissionReceived:
    """Reads a member's submission. The token decides its member and its assignment."""
    try:
        sent = _MembersSubmission.model_validate_json(checked_json(body))
    except ValidationError as error:
        raise Refusal.of(error) from None
    require_right_to_submit(caller, sent.problem_id)
    member = Member(id=caller.member_id or "", handle=caller.handle, email=caller.email)
    if sent.member and sent.member.id != member.id:
        raise Forbidden(f"member.id: The token submits only as {member.id!r}.")
    given = dict(sent) | {f"member.{name}": value for name, value in sent.member or ()}
    for field, value in given.items():
        if value is not None and field not in _MEMBERS_FIELDS:
            raise Forbidden(f"{field}: A member's token cannot set it.")
    # The id that was sent only detects repeats. Hashing it keeps a member from taking others' ids.
    digest = hashlib.sha256(json.dumps([member.id, sent.submission_id]).encode()).hexdigest()
    decided = {"submission_id": digest[:32], "member": member, "assignment": caller.assignment}
    return sent.model_copy(update=decided)


def require_right_to_submit(caller: Token, problem_id: str) -> None:
    if not caller.may_submit_to(problem_id):
        reason = f"cannot submit to {problem_id!r}" if caller.may_submit else "can only read"
        raise Forbidden(f"This member's token {reason}.")


async def problems_listed_for(store: Store, caller: Token) -> set[str] | None:
    """A member gets the token's problems, or else those they submitted to. None means all."""
    if caller.role is not Role.MEMBER:
        return None
    return set(caller.problems or await store.submission_listing.problems_of(caller.member_id))


async def may_see_problem(deps: Dependencies, problem: ProblemRecord, caller: Token) -> bool:
    if caller.role is not Role.MEMBER:
        return True
    return caller.reaches(problem.id) and await has_opened(deps.store, deps.marathons, problem)


async def require_problem_in_reach(problem_id: str, deps: Deps, caller: _AnyCaller) -> None:
    """A problem that a member may not see gets the same answer as one that does not exist."""
    problem = await deps.store.problems.get(problem_id)
    if not (problem and await may_see_problem(deps, problem, caller)):
        raise no_such_problem(problem_id)


async def require_access_to_trials(caller: Caller) -> None:
    if caller.role is Role.MEMBER:
        raise Forbidden("A member's token has no access to trials.")


async def visible_submission(
    store: Store, submission_id: str, caller: Token, *, for_results: bool = False
) -> tuple[SubmissionRecord, list[Judging]]:
    """Returns the submission and its judgings that the caller may see. Another member's is 404.

    An author gets it only `for_results`, where neither its source nor its member's data is shown.
    """
    if not for_results:
        refuse_author(caller)
    submission, judgings = await known_submission(store, submission_id)
    # Only a member's token has a member id. The other roles may read every submission.
    if caller.member_id not in (None, submission.member.id):
        raise _no_such_submission(submission_id)
    return submission, await shown_to(caller, store, judgings)


async def known_submission(
    store: Store, submission_id: str
) -> tuple[SubmissionRecord, list[Judging]]:
    """An erasure removes the judgings at once and the submission's record last, so both count."""
    submission, judgings = await asyncio.gather(
        store.submissions.get(submission_id), store.judgings.of_submission(submission_id)
    )
    if not (submission and judgings):
        raise _no_such_submission(submission_id)
    return submission, judgings


def _no_such_submission(submission_id: str) -> NotFound:
    return NotFound(f"There is no submission {submission_id!r}.")


def no_such_problem(problem_id: str) -> NotFound:
    return NotFound(f"There is no problem {problem_id!r}.")
