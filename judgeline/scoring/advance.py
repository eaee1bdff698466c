"""One decision from all of a judging's outcomes. Whoever makes many keeps a `Scorer` instead."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgeline.model.outcome import Outcome, Step
from judgeline.model.problem import Language, Problem
from judgeline.model.result import Result
from judgeline.scoring.scorer import Scorer


@dataclass(frozen=True)
class Run:
    steps: tuple[Step, ...]
    """There is at least one step. The first is certainly needed, and only it can be a grader."""


@dataclass(frozen=True)
class Done:
    result: Result


def advance(
    problem: Problem, outcomes: Mapping[int | str, Outcome], language: Language | None = None
) -> Run | Done:
    scorer = Scorer(problem, language)
    scorer.add(outcomes.values())
    return Done(scorer.result(outcomes.values())) if scorer.is_done else Run(tuple(scorer.steps()))
