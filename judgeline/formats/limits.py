"""The limits that all formats share, and those that a user gives in place of a package's own."""

from collections.abc import Iterable

from pydantic import ValidationError

from judgeline.errors import InputError, PackageError
from judgeline.model.base import MIB, first_mistake
from judgeline.model.limits import MAX_OUTPUT_BYTES, LimitOverride
from judgeline.model.package import Package
from judgeline.model.problem import Problem, Test

MAX_TESTS = 100_000


def check_test_count(count: int, file: str) -> None:
    if count > MAX_TESTS:
        raise PackageError(file, f"has more than {MAX_TESTS:,} tests")


def output_limit_bytes(tests: Iterable[Test], least_bytes: int = 64 * MIB) -> int:
    """Return an output limit for a package that states none, with room for twice any answer."""
    longest_bytes = max((test.answer.size_bytes for test in tests if test.answer), default=0)
    return min(max(least_bytes, 2 * longest_bytes), MAX_OUTPUT_BYTES)


def with_limits(
    package: Package, time_ms: int | None = None, memory_bytes: int | None = None
) -> Package:
    """Replace the package's limits, for every test and language, with those that are given."""
    try:
        chosen = LimitOverride(time_ms=time_ms, memory_bytes=memory_bytes)
    except ValidationError as error:
        raise InputError(f"the limit {first_mistake(error)}") from error
    if time_ms or memory_bytes:
        phases = [
            phase.replace(problem=_held_to(phase.problem, chosen)) for phase in package.phases
        ]
        package = package.replace(phases=phases)
    return package.replace(time_limit_rule=None) if time_ms else package


def _held_to(problem: Problem, chosen: LimitOverride) -> Problem:
    _check_range(problem, chosen)
    cleared = dict.fromkeys(chosen.model_dump(exclude_none=True))
    return problem.replace(
        limits=problem.limits.overridden_by(chosen),
        language_limits={
            language: own.replace(**cleared) for language, own in problem.language_limits.items()
        },
        tests=[
            test.replace(limits=test.limits.replace(**cleared)) if test.limits else test
            for test in problem.tests
        ],
    )


def _check_range(problem: Problem, chosen: LimitOverride) -> None:
    if (allowed := problem.limit_range) is None:
        return
    for name, value, (least, greatest), unit, size in (
        ("time", chosen.time_ms, allowed.time_ms, "s", 1000),
        ("memory", chosen.memory_bytes, allowed.memory_bytes, "MiB", MIB),
    ):
        if value is not None and not least <= value <= greatest:
            span = f"{least / size:g} to {greatest / size:g} {unit}"
            raise InputError(f"this type of problem allows a {name} limit of {span}")
