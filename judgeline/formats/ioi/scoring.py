"""Subtasks and CMS's score types, as a scoring tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Literal

from judgeline.errors import PackageError
from judgeline.formats.limits import MAX_TESTS
from judgeline.formats.root import shown
from judgeline.model.groups import Group, ScoreFold
from judgeline.model.problem import Test, Visibility
from judgeline.scoring.points import rounded

MAX_SUBTASKS = 1000
ROOT = ""
"""The name of the root group, which no subtask can have."""

GroupScoreType = Literal["GroupMin", "GroupMul", "GroupThreshold"]


@dataclass(frozen=True)
class Subtask:
    name: str
    points: float
    tests: Sequence[str]
    threshold: float | None = None
    is_samples: bool = False


@dataclass(frozen=True)
class Scoring:
    file: str
    """The file that gives the subtasks."""
    subtasks: Sequence[Subtask] = ()
    score_type: GroupScoreType = "GroupMin"
    total: float = 100
    """Without subtasks, the tests share these points equally. CMS calls that `Sum`."""
    decimals: int = 2

    def tree(self, tests: Mapping[str, Test], *, shows_samples: bool) -> tuple[Group, list[Test]]:
        """Return the tree, and its tests. One that several subtasks hold is listed for each."""
        if not self.subtasks:
            listed = [test.replace(max_score=self.total / len(tests)) for test in tests.values()]
            return self._root(range(1, len(listed) + 1), self.total), listed
        self._check()
        listed, groups = [], []
        firsts: dict[str, int] = {}
        for subtask in (each for each in self.subtasks if each.tests):
            start = len(listed) + 1
            for ordinal, name in enumerate(dict.fromkeys(subtask.tests), start):
                first = firsts.setdefault(name, ordinal)
                is_shown = subtask.is_samples and shows_samples
                test = tests[name].replace(
                    visibility=Visibility.VISIBLE if is_shown else tests[name].visibility,
                    max_score=subtask.points,
                    threshold=subtask.threshold,
                    same_as=None if first == ordinal else first,
                )
                listed.append(test)
            groups.append(self._group(subtask, range(start, len(listed) + 1)))
        return self._root(groups, fsum(each.points for each in self.subtasks)), listed

    def _group(self, subtask: Subtask, ordinals: Iterable[int]) -> Group:
        return Group(
            name=subtask.name,
            children=tuple(ordinals),
            max_score=subtask.points,
            score_fold=ScoreFold.PRODUCT if self.score_type == "GroupMul" else ScoreFold.MIN,
            stop_on_failure=True,
        )

    def _root(self, children: Iterable[int | Group], total: float) -> Group:
        return Group(
            name=ROOT,
            children=tuple(children),
            max_score=rounded(total, self.decimals, to_even=True),
            round_to_decimals=self.decimals,
            rounds_like_cms=True,
        )

    def _check(self) -> None:
        check_size(self.file, len(self.subtasks), sum(len(each.tests) for each in self.subtasks))
        names = {ROOT}
        for subtask in self.subtasks:
            if subtask.name in names:
                cause = "the name of another" if subtask.name else "no name"
                raise PackageError(shown(self.file), f"subtask {subtask.name!r} has {cause}")
            if subtask.points and not subtask.tests:
                cause = f"subtask {subtask.name!r} has points but no tests"
                raise PackageError(shown(self.file), cause)
            names.add(subtask.name)


def check_size(file: str, subtask_count: int, test_count: int) -> None:
    if subtask_count > MAX_SUBTASKS:
        raise PackageError(shown(file), f"gives more than {MAX_SUBTASKS:,} subtasks")
    if test_count > MAX_TESTS:
        cause = f"gives more than {MAX_TESTS:,} tests, counting each once for every subtask"
        raise PackageError(shown(file), cause)


def missing_test(path: str) -> PackageError:
    return PackageError(
        shown(path),
        "is missing. If the tests have yet to be generated, make a complete copy of the package "
        "with `judgeline generate PROBLEM --out DIR`",
    )
