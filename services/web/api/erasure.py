"""Erasing a member, a submission or a problem for good, and following how far that has come."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Path
from pydantic import Field

from judgeline.model.base import Frozen
from services.store.erasures import Erasure, ErasureKind, ErasureState
from services.store.tokens import Role
from services.web.api.access import AUTHORS_TOO, Caller
from services.web.api.errors import Forbidden, or_404
from services.web.dependencies import Deps


async def _refuse_members(caller: Caller) -> None:
    if caller.role is Role.MEMBER:
        # A member could otherwise withdraw a wrong answer, or a disqualification.
        raise Forbidden("A member's token cannot erase.")


_PLATFORMS = [Depends(_refuse_members)]
_AUTHORS_AND_PLATFORMS = [*AUTHORS_TOO, *_PLATFORMS]

router = APIRouter(prefix="/v1", tags=["erasure"])


class ErasureView(Frozen):
    erasure_id: str
    kind: ErasureKind
    state: ErasureState = Field(description="From `removing_files` on, the id can be used again.")
    ordered_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, order: Erasure) -> "ErasureView":
        return cls(erasure_id=order.id, **order.model_dump(include=set(cls.model_fields)))


# Unlike other ids, a member's may hold a slash.
@router.delete(
    "/members/{member_id:path}",
    status_code=HTTPStatus.ACCEPTED,
    dependencies=_PLATFORMS,
)
async def erase_member(member_id: Annotated[str, Path(min_length=1)], deps: Deps) -> ErasureView:
    """Erases the member's submissions and tokens, and all that came of them."""
    return ErasureView.of(or_404(await deps.erasures.member(member_id), f"member {member_id!r}"))


@router.delete(
    "/submissions/{submission_id}",
    status_code=HTTPStatus.ACCEPTED,
    dependencies=_PLATFORMS,
)
async def erase_submission(submission_id: str, deps: Deps) -> ErasureView:
    """Erases the submission and all that came of it, even while it is being judged."""
    if order := await deps.erasures.submission(submission_id):
        await deps.waiters.wake_everywhere(submission_id)
    return ErasureView.of(or_404(order, f"submission {submission_id!r}"))


@router.delete(
    "/problems/{problem_id}", status_code=HTTPStatus.ACCEPTED, dependencies=_AUTHORS_AND_PLATFORMS
)
async def erase_problem(problem_id: str, deps: Deps) -> ErasureView:
    """Erases every version of the problem, and every submission to it."""
    order = await deps.erasures.problem(problem_id)
    return ErasureView.of(or_404(order, f"problem {problem_id!r}"))


@router.get("/erasures/{erasure_id}", dependencies=_AUTHORS_AND_PLATFORMS)
async def get_erasure(erasure_id: str, deps: Deps) -> ErasureView:
    """An erasure is kept for 30 days after it is done, without the id that it erased."""
    order = await deps.store.erasures.get(erasure_id)
    return ErasureView.of(or_404(order, f"erasure {erasure_id!r}"))
