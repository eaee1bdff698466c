"""Checks against a problem's newest version, made while the sender can still be refused."""

import asyncio
from collections.abc import Mapping

from pydantic import ValidationError

from judgeline.assignment.overlay import Assignment, apply_assignment, widening
from judgeline.errors import InfrastructureError
from judgeline.model.problem import Problem
from judgeline.model.submission_spec import ProgramSpec
from services.judging.problem_loader import ProblemLoader
from services.store.store import Store
from services.submissions.refusal import Refusal


async def refuse_widening(
    store: Store, problems: ProblemLoader, problem_id: str, settings: Mapping[str, object] | None
) -> None:
    """Other mistakes, and an unknown problem, are for the policy stage to report."""
    try:
        assignment = Assignment.model_validate(settings or {})
    except ValidationError:
        return
    if assignment.may_widen:
        for problem in await _of_each_phase(store, problems, problem_id):
            if found := await asyncio.to_thread(widening, problem, assignment):
                raise Refusal(f"assignment.{found.key}", found.reason)


async def refuse_misfit(
    store: Store, problems: ProblemLoader, problem_id: str, settings: Mapping[str, object]
) -> None:
    """Refuses any mistake that would make every submission under this assignment fail."""
    await refuse_widening(store, problems, problem_id, settings)
    for problem in await _of_each_phase(store, problems, problem_id):
        try:
            await asyncio.to_thread(apply_assignment, problem, settings, problems.catalog)
        except InfrastructureError as error:
            raise Refusal("assignment", f"It does not fit {problem_id!r}. {error}") from None


async def refuse_unknown_language(
    store: Store, problems: ProblemLoader, problem_id: str, language: str | None
) -> None:
    """An unknown language is an infrastructure failure, which no member may be able to cause."""
    for problem in await _of_each_phase(store, problems, problem_id):
        # A marathon gives any language a verdict, and answers have none.
        if not isinstance(problem.takes, ProgramSpec) or problem.takes.profile:
            continue
        if not language:
            raise Refusal("language", "This problem needs one.")
        try:
            is_usable = not problems.catalog.get(language, problem.takes.languages).jury_only
        except InfrastructureError:
            is_usable = False
        if not is_usable:
            raise Refusal("language", f"{language!r} is neither a toolchain nor a family.")


async def _of_each_phase(store: Store, problems: ProblemLoader, problem_id: str) -> list[Problem]:
    record = await store.problems.get(problem_id)
    if record and (version := await store.versions.newest_or_last(record)):
        package = await problems.package(version.package, version.type)
        return [phase.problem for phase in package.phases]
    return []
