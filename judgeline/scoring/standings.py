"""Who stands on a leaderboard, and in which place. The order of arrival never matters."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Protocol, TypeVar

from judgeline.model.package import Direction, Ranking


class Dated(Protocol):
    @property
    def member_id(self) -> str: ...
    @property
    def submitted_at(self) -> datetime: ...
    @property
    def submission_id(self) -> str: ...
    @property
    def attempt(self) -> int: ...


D = TypeVar("D", bound=Dated)


def latest_of_each_member(attempts: Iterable[D]) -> list[D]:
    """The highest attempt at the latest submission, in the order of the members' ids."""
    in_order = sorted(
        attempts, key=lambda a: (a.member_id, a.submitted_at, a.submission_id, a.attempt)
    )
    return list({attempt.member_id: attempt for attempt in in_order}.values())


def is_passing(score: float) -> bool:
    return score >= 0


def places(scores: Sequence[float], ranking: Ranking) -> list[int]:
    """Passing scores come first. Equal ones share a place and leave a gap: 1, 1, 3."""
    lower_wins = not ranking.relative and ranking.direction is Direction.MINIMIZE

    def badness(score: float) -> tuple[bool, float]:
        return not is_passing(score), score if lower_wins and is_passing(score) else -score

    first_places: dict[float, int] = {}
    for place, score in enumerate(sorted(scores, key=badness), 1):
        first_places.setdefault(score, place)
    return [first_places[score] for score in scores]


def as_ordinal(place: int) -> str:
    is_teen = place % 100 in (11, 12, 13)
    return f"{place}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"
