"""`/v1/problems`: listing and reading problems, and setting when they are judged."""

import asyncio
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from contracts.incoming import Moment
from judgeline.assignment.overlay import apply_assignment
from judgeline.errors import InputError
from judgeline.model.base import Frozen
from judgeline.model.limits import LimitOverride, Limits
from judgeline.model.problem import Problem
from judgeline.model.submission_spec import AnswersSpec, ProgramSpec
from judgeline.toolchains.starters import Starter, starter_of
from services.problems.samples import Sample, samples_of
from services.store.problems import ProblemRecord, Times, Version, VersionState, version_id
from services.store.store import Store
from services.store.tokens import Token
from services.submissions.refusal import Refusal
from services.web.api.access import (
    AUTHORS_ONLY,
    AUTHORS_TOO,
    Caller,
    may_see_problem,
    no_such_problem,
    problems_listed_for,
    require_author,
    require_problem_in_reach,
)
from services.web.api.errors import NotFound, or_404
from services.web.dependencies import Dependencies, Deps

router = APIRouter(prefix="/v1/problems", tags=["problems"])


class ProblemView(Frozen):
    problem_id: str
    name: str | None
    type: str | None
    languages: tuple[str, ...]
    """The toolchain ids or families that it takes. If it is empty, the problem names none."""
    current_version: int | None
    paused: bool
    opens_at: datetime | None
    closes_at: datetime | None


class ProblemDetails(ProblemView):
    takes_answers: bool = False
    """Whether a submission is a zip of answers, with no language. `type` does not always tell."""
    limits: Limits | None = None
    """The limits of each test. They are null for answers, and until a time limit is derived."""
    language_limits: dict[str, LimitOverride] = {}  # noqa: RUF012
    """Other limits for some languages, by family or toolchain id."""
    samples: tuple[Sample, ...] = ()
    """The first 50 visible tests. There are none if the feedback shows no tests."""


class ProblemList(Frozen):
    problems: list[ProblemView]
    next: str | None = None
    """It is null on the last page."""


class ProblemTimes(Frozen):
    """A field that is left out stays as it is, and null removes it."""

    opens_at: Moment | None = None
    """Before this, members do not see the problem, and its submissions are skipped."""
    closes_at: Moment | None = None
    """Submissions whose `submitted_at` is this or later are skipped."""


@router.get("", dependencies=AUTHORS_TOO)
async def list_problems(
    deps: Deps,
    caller: Caller,
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    limit: Annotated[
        int | None, Query(ge=1, description="The size of a page. Without it, all are listed.")
    ] = None,
) -> ProblemList:
    """Lists problems in the order of their ids.

    A member gets the problems that their token names, or else those they have submitted to.
    """
    store = deps.store
    listed = await problems_listed_for(store, caller)
    page: list[ProblemView] = []
    batch_size = limit and limit + 1  # One more tells whether another page follows.
    async for problem in store.problems.in_order(after=after, among=listed, batch_size=batch_size):
        if not await may_see_problem(deps, problem, caller):
            continue
        if len(page) == limit:
            return ProblemList(problems=page, next=page[-1].problem_id)
        page.append(_view(problem, await store.versions.newest_or_last(problem)))
    return ProblemList(problems=page)


@router.get("/{problem_id}", dependencies=AUTHORS_TOO)
async def get_problem(
    problem_id: str,
    deps: Deps,
    caller: Caller,
    version: Annotated[
        int | None, Query(description="Describe this version, such as a draft. For authors.")
    ] = None,
) -> ProblemDetails:
    """Gives the limits, languages and samples. A token's assignment is laid over them."""
    store = deps.store
    await _require_shown(deps, problem_id, caller)
    record = await known_problem(store, problem_id)
    if version is None:
        shown = await store.versions.newest_or_last(record)
    else:
        await require_author(caller)
        shown = await known_version(store, problem_id, version)
    details = ProblemDetails(**dict(_view(record, shown)))
    if shown is None:
        return details
    problem = await _as_assigned(deps, shown, caller)
    takes_answers = isinstance(problem.takes, AnswersSpec)
    return details.replace(
        languages=problem.takes.languages if isinstance(problem.takes, ProgramSpec) else (),
        takes_answers=takes_answers,
        limits=problem.limits if shown.time_limit_ms and not takes_answers else None,
        language_limits=problem.language_limits,
        samples=await samples_of(problem, store.blobs),
    )


@router.get("/{problem_id}/starters/{language}", dependencies=AUTHORS_TOO)
async def get_starter(problem_id: str, language: str, deps: Deps, caller: Caller) -> Starter:
    """Gives a function problem's empty solution, for a toolchain id or a family that it takes."""
    problem = await shown_problem(deps, problem_id, caller)
    try:
        return await asyncio.to_thread(starter_of, problem, language, deps.problems.catalog)
    except InputError as error:
        raise NotFound(str(error)) from error


@router.patch("/{problem_id}", dependencies=AUTHORS_ONLY)
async def schedule_problem(problem_id: str, times: ProblemTimes, deps: Deps) -> ProblemView:
    """Sets when the problem opens and closes. Earlier submissions keep their results."""
    changes = times.model_dump(exclude_unset=True)
    require_times_in_order(await known_problem(deps.store, problem_id), changes)
    await deps.store.problems.set_times(problem_id, changes)
    return await _stored_view(deps.store, problem_id)


@router.post("/{problem_id}/pause", dependencies=AUTHORS_ONLY)
async def pause_problem(problem_id: str, deps: Deps) -> ProblemView:
    """Submissions wait, and are judged by the version that is current when the problem resumes."""
    await deps.store.problems.set_paused(problem_id, paused=True)
    return await _stored_view(deps.store, problem_id)


@router.post("/{problem_id}/resume", dependencies=AUTHORS_ONLY)
async def resume_problem(problem_id: str, deps: Deps) -> ProblemView:
    await deps.store.problems.set_paused(problem_id, paused=False)
    view = await _stored_view(deps.store, problem_id)
    await deps.admission.release_problem(problem_id)
    return view


def require_times_in_order(problem: ProblemRecord | None, changes: Times) -> None:
    times = {**(dict(problem) if problem else {}), **changes}
    opens_at, closes_at = times.get("opens_at"), times.get("closes_at")
    if opens_at and closes_at and closes_at <= opens_at:
        raise Refusal("closes_at", "It must be after `opens_at`.")


async def known_problem(store: Store, problem_id: str) -> ProblemRecord:
    return or_404(await store.problems.get(problem_id), f"problem {problem_id!r}")


async def known_version(store: Store, problem_id: str, number: int) -> Version:
    version = await store.versions.get(version_id(problem_id, number))
    return or_404(version, f"version {number} of {problem_id!r}")


async def shown_problem(deps: Dependencies, problem_id: str, caller: Token) -> Problem:
    """Returns the problem as it would judge the caller's submission, or raises status 404."""
    await _require_shown(deps, problem_id, caller)
    version = await deps.store.versions.newest_or_last(await known_problem(deps.store, problem_id))
    return await _as_assigned(deps, or_404(version, f"version of {problem_id!r}"), caller)


def not_ready(version: Version) -> str:
    if version.state is VersionState.FAILED:
        return f"Version {version.version} cannot be used: {version.detail}"
    lack = "is still being checked" if version.awaited else "has no time limit yet"
    return f"Version {version.version} {lack}."


async def _require_shown(deps: Dependencies, problem_id: str, caller: Token) -> None:
    listed = await problems_listed_for(deps.store, caller)
    if listed is not None and problem_id not in listed:
        raise no_such_problem(problem_id)
    await require_problem_in_reach(problem_id, deps, caller)


async def _as_assigned(deps: Dependencies, version: Version, caller: Token) -> Problem:
    package = await deps.problems.package(version.package, version.type)
    return await asyncio.to_thread(
        apply_assignment, package.problem, caller.assignment, deps.problems.catalog, accepted=True
    )


async def _stored_view(store: Store, problem_id: str) -> ProblemView:
    problem = await known_problem(store, problem_id)
    return _view(problem, await store.versions.newest_or_last(problem))


def _view(problem: ProblemRecord, version: Version | None) -> ProblemView:
    return ProblemView(
        problem_id=problem.id,
        name=version.name if version else None,
        type=version.type if version else None,
        languages=version.languages if version else (),
        **problem.model_dump(include={"current_version", "paused", "opens_at", "closes_at"}),
    )
