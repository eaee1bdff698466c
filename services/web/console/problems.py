"""The list of problems, a problem's page with its versions, and its leaderboards."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from judgeline.analysis.calibration.trial import MEASURED_TYPE
from services.web.api import marathons, versions
from services.web.api.access import require_author, require_problem_in_reach
from services.web.api.artifacts import is_public
from services.web.api.problems import get_problem, list_problems, pause_problem, resume_problem
from services.web.console.rendering import page, redirect, url
from services.web.console.sessions import CsrfChecked, SignedIn
from services.web.dependencies import Deps

router = APIRouter(prefix="/problems")
_ENTRIES_ON_A_PAGE = 100


async def _require_author(user: SignedIn) -> None:
    await require_author(user.token)


AUTHORS_ONLY = [Depends(_require_author)]


@router.get("")
async def problems(request: Request, deps: Deps, user: SignedIn) -> Response:
    found = (await list_problems(deps, user.token)).problems
    marathons = [each.problem_id for each in found if (each.type or "").startswith("marathon@")]
    rules = await asyncio.gather(*map(deps.marathons.rules, marathons))
    return await page(
        request,
        "problems.html",
        problems=found,
        rules=dict(zip(marathons, rules, strict=True)),
        drafted=await deps.store.versions.problems_with_drafts() if user.may_author else (),
    )


@router.get("/{problem_id}")
async def problem(request: Request, problem_id: str, deps: Deps, user: SignedIn) -> Response:
    found = await get_problem(problem_id, deps, user.token)
    listed = await versions.list_versions(problem_id, deps, user.token) if user.may_author else None
    return await page(
        request,
        "problem.html",
        problem=found,
        versions=listed.versions[::-1] if listed else [],
        marathon=await deps.marathons.rules(problem_id),
        measured_type=MEASURED_TYPE,
    )


@router.post("/{problem_id}/pause", dependencies=AUTHORS_ONLY)
async def pause(problem_id: str, deps: Deps, _: CsrfChecked) -> Response:
    await pause_problem(problem_id, deps)
    return redirect(url("problems", problem_id))


@router.post("/{problem_id}/resume", dependencies=AUTHORS_ONLY)
async def resume(problem_id: str, deps: Deps, _: CsrfChecked) -> Response:
    await resume_problem(problem_id, deps)
    return redirect(url("problems", problem_id))


@router.post("/{problem_id}/versions/{number}/activate", dependencies=AUTHORS_ONLY)
async def activate(problem_id: str, number: int, deps: Deps, user: CsrfChecked) -> Response:
    await versions.activate_version(problem_id, number, deps, user.token)
    return redirect(url("problems", problem_id))


@router.get("/{problem_id}/versions/{number}/package", dependencies=AUTHORS_ONLY)
async def package(problem_id: str, number: int, deps: Deps) -> Response:
    return await versions.get_package(problem_id, number, deps)


@router.get("/{problem_id}/leaderboards/{phase}")
async def leaderboard(
    request: Request,
    problem_id: str,
    phase: str,
    deps: Deps,
    user: SignedIn,
    skip: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    await require_problem_in_reach(problem_id, deps, user.token)
    board = await marathons.get_leaderboard(problem_id, phase, deps, user.token)
    entries = board.entries[skip : skip + _ENTRIES_ON_A_PAGE]
    submissions = await deps.store.submission_listing.among(e.submission_id for e in entries)
    # All entries of a marathon become public together, so any one of them can tell.
    any_entry = next(iter(submissions.values()), None)
    return await page(
        request,
        "leaderboard.html",
        board=board,
        entries=entries,
        submissions=submissions,
        has_sources=any_entry and await is_public(deps, any_entry, user.token),
        rules=await marathons.known_marathon(deps, problem_id),
        phases=(await marathons.list_phases(problem_id, deps)).phases,
        skip=skip,
        page_size=_ENTRIES_ON_A_PAGE,
    )
