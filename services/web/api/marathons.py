"""A marathon's phases, leaderboards and final results, under `/v1/problems/{id}`."""

from datetime import datetime

from fastapi import APIRouter, Depends

from judgeline.model.base import Frozen
from services.marathon.blockers import Blocker, blockers
from services.marathon.phases import is_open
from services.store.documents import now
from services.store.leaderboards import Entry
from services.store.marathons import SYSTEM_PHASE, MarathonRules
from services.store.tokens import Role
from services.web.api.access import OPERATORS_ONLY, Caller, refuse_author, require_problem_in_reach
from services.web.api.errors import Forbidden, NotFound
from services.web.api.problems import known_problem
from services.web.dependencies import Dependencies, Deps

router = APIRouter(
    prefix="/v1/problems/{problem_id}",
    tags=["marathons"],
    dependencies=[Depends(require_problem_in_reach)],
)


class PhaseView(Frozen):
    problem_id: str
    name: str
    phase_id: str
    open: bool
    opens_at: datetime | None
    closes_at: datetime | None
    test_count: int


class PhaseList(Frozen):
    phases: list[PhaseView]


class LeaderboardView(Frozen):
    problem_id: str
    phase: str
    revision: int = 0
    problem_version: int | None = None
    updated_at: datetime | None = None
    up_to_date: bool
    """This is false while a change waits to be rescored."""
    awaiting_rejudge: tuple[str, ...] = ()
    """These latest submissions are left out, because another version of the problem judged them."""
    entries: tuple[Entry, ...] = ()


class ResultsView(Frozen):
    problem_id: str
    held: bool
    published: bool
    revision: int
    """This counts the mailings of the final results. It is 0 before the first."""
    mailed_at: datetime | None
    release_pending: bool
    blockers: list[Blocker]


@router.get("/phases")
async def list_phases(problem_id: str, deps: Deps) -> PhaseList:
    rules = await known_marathon(deps, problem_id)
    marathon = await deps.store.marathons.of(problem_id)
    phases = [
        PhaseView(
            problem_id=problem_id,
            phase_id=phase.id,
            open=is_open(phase, marathon, now()),
            **phase.model_dump(exclude={"id", "digest"}),
        )
        for phase in rules.phases
    ]
    return PhaseList(phases=phases)


@router.post("/phases/{phase_id:path}/open", dependencies=OPERATORS_ONLY)
async def open_phase(problem_id: str, phase_id: str, deps: Deps) -> PhaseList:
    """Opening the system phase scores each member's latest submission."""
    rules = await _switch(deps, problem_id, phase_id, to_open=True)
    roster = await deps.marathons.roster(await deps.store.marathons.of(problem_id), rules)
    judgings = await deps.marathons.order_system_tests(problem_id, roster)
    await deps.flow.dispatch_best_effort(judgings)
    await deps.marathons.wake_rescore(problem_id)
    return await list_phases(problem_id, deps)


@router.post("/phases/{phase_id:path}/close", dependencies=OPERATORS_ONLY)
async def close_phase(problem_id: str, phase_id: str, deps: Deps) -> PhaseList:
    """Submissions that were sent in time are still judged."""
    await _switch(deps, problem_id, phase_id, to_open=False)
    return await list_phases(problem_id, deps)


@router.get("/leaderboards/{phase}")
async def get_leaderboard(
    problem_id: str, phase: str, deps: Deps, caller: Caller
) -> LeaderboardView:
    refuse_author(caller)
    store, rules = deps.store, await known_marathon(deps, problem_id)
    if rules.phase(phase) is None:
        names = ", ".join(each.name for each in rules.phases)
        raise NotFound(f"There is no phase {phase!r}, only {names}.")
    marathon = await store.marathons.of(problem_id)
    if phase == SYSTEM_PHASE and marathon.held and caller.role is not Role.OPERATOR:
        raise Forbidden("The final results are being held.")
    view = LeaderboardView(
        problem_id=problem_id, phase=phase, up_to_date=marathon.rescored >= marathon.changes
    )
    if board := await store.leaderboards.of(problem_id, phase):
        return view.replace(**{k: v for k, v in board if k in LeaderboardView.model_fields})
    return view


@router.get("/results", dependencies=OPERATORS_ONLY)
async def get_results(problem_id: str, deps: Deps) -> ResultsView:
    """Tells whether the final emails have gone out, and what blocks them."""
    rules = await known_marathon(deps, problem_id)
    marathon = await deps.store.marathons.of(problem_id)
    board = await deps.store.leaderboards.of(problem_id, SYSTEM_PHASE)
    return ResultsView(
        problem_id=problem_id,
        revision=marathon.mailing.revision if marathon.mailing else 0,
        mailed_at=marathon.mailing.at if marathon.mailing else None,
        blockers=await blockers(deps.store, deps.marathons, marathon, rules, board),
        **marathon.model_dump(include={"held", "published", "release_pending"}),
    )


@router.post("/results/hold", dependencies=OPERATORS_ONLY)
async def hold_results(problem_id: str, deps: Deps) -> ResultsView:
    """Until the release, only operators learn anything of the system tests. Undoes `publish`."""
    await known_marathon(deps, problem_id)
    await deps.store.marathons.hold(problem_id)
    return await get_results(problem_id, deps)


@router.post("/results/release", dependencies=OPERATORS_ONLY)
async def release_results(problem_id: str, deps: Deps) -> ResultsView:
    """Once nothing blocks them, the final emails go out, unless the same ones already have."""
    await known_marathon(deps, problem_id)
    await deps.store.marathons.release(problem_id)
    await deps.marathons.wake_rescore(problem_id)
    return await get_results(problem_id, deps)


@router.post("/results/publish", dependencies=OPERATORS_ONLY)
async def publish_results(problem_id: str, deps: Deps) -> ResultsView:
    """Ends the marathon: it takes no more submissions, and members may read each other's."""
    rules = await known_marathon(deps, problem_id)
    for phase_id in {phase.id for phase in rules.entry_phases}:
        await deps.store.marathons.switch(problem_id, phase_id, to_open=False)
    await deps.store.marathons.publish(problem_id)
    return await get_results(problem_id, deps)


async def known_marathon(deps: Dependencies, problem_id: str) -> MarathonRules:
    if rules := await deps.marathons.newest_rules(problem_id):
        return rules
    problem = await known_problem(deps.store, problem_id)
    if await deps.store.versions.newest_number(problem) is None:
        raise NotFound(f"The problem {problem_id!r} has no current version yet.")
    raise NotFound(f"The problem {problem_id!r} is not a marathon.")


async def _switch(
    deps: Dependencies, problem_id: str, phase_id: str, *, to_open: bool
) -> MarathonRules:
    rules = await known_marathon(deps, problem_id)
    if phase_id not in (ids := dict.fromkeys(phase.id for phase in rules.phases)):
        raise NotFound(f"There is no phase id {phase_id!r}, only {', '.join(ids)}.")
    await deps.store.marathons.switch(problem_id, phase_id, to_open=to_open)
    return rules
