"""A problem cut down to some of its tests, for running them apart from its scoring rules."""

from collections.abc import Sequence

from judgeline.model.groups import Group
from judgeline.model.problem import JuryScore, Problem


def excerpt(problem: Problem, ordinals: Sequence[int], *, stop_on_failure: bool) -> Problem:
    """Its first test is the first of `ordinals`, and so on."""
    tests = []
    first_by_twin: dict[int, int] = {}
    for place, ordinal in enumerate(ordinals, start=1):
        test = problem.test(ordinal)
        first = first_by_twin.setdefault(test.same_as or ordinal, place)
        same_as = None if first == place else first
        tests.append(test.replace(same_as=same_as, jury_score=JuryScore.IGNORED))
    root = Group(
        name="tests",
        children=tuple(range(1, len(tests) + 1)),
        max_score=None,
        stop_on_failure=stop_on_failure,
    )
    return problem.replace(tests=tests, scoring=root)
