"""The tests that may still be needed, for other slots to start on while the replay waits.

A test is left out only if it is needless however the missing outcomes turn out. Keeping one too
many only wastes a run. So the set only shrinks, and each outcome is followed up once, in any order.

Every test and group has a place, in tree order. A group's descendants have the places right after
its own, so passing over a part of the tree clears one range.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from judgeline.model.groups import Group
from judgeline.model.problem import Problem
from judgeline.scoring.folds import GroupScore, can_forgive

_NO_PARENT = -1


class Lookahead:
    def __init__(self, problem: Problem, borrowed: Mapping[int, int]) -> None:
        self._borrowed = borrowed
        self._borrowers = defaultdict[int, list[int]](list)
        for ordinal, lender in borrowed.items():
            self._borrowers[lender].append(ordinal)
        self._place_of_test = array("i", [0]) * (len(problem.tests) + 1)
        self._place_of_group: dict[str, int] = {}
        self._ordinals, self._parents = array("i"), array("i")
        self._groups: dict[int, Group] = {}
        self._ends: dict[int, int] = {}
        self._dependants = defaultdict[str, list[int]](list)
        self._lay_out(problem.scoring, _NO_PARENT)
        self._wanted = bytearray(map(bool, self._ordinals))
        """It is 1 at each test that may be reached, and whose run is missing."""
        self._flawless = bytearray(not ordinal for ordinal in self._ordinals)
        """It is 1 at each group in which all tests may yet pass."""
        self._newly_flawed: list[int] = []

    def wanted(self) -> Iterator[int]:
        """Yield the runs in the order in which they would be needed. A shared one comes again."""
        place = -1
        while (place := self._wanted.find(1, place + 1)) >= 0:
            yield self._borrowed.get(ordinal := self._ordinals[place], ordinal)

    def wants(self, run: int) -> bool:
        return any(self._wanted[self._place_of_test[ordinal]] for ordinal in self._served_by(run))

    def note_run(self, run: int, *, passed: bool) -> None:
        for ordinal in self._served_by(run):
            self._wanted[place := self._place_of_test[ordinal]] = 0
            if not passed:
                self._flaw(self._parents[place])
                self._fail(place)
                self._pass_over_dependants()

    def note_group(self, name: str, scored: GroupScore) -> None:
        """Only its end shows whether a group that can forgive has failed."""
        if scored.flaw:
            self._flaw(self._place_of_group[name])
        if scored.failure and scored.ran:
            self._fail(self._place_of_group[name])
        self._pass_over_dependants()

    def _lay_out(self, group: Group, parent: int) -> None:
        place = self._place_of_group[group.name] = len(self._ordinals)
        self._groups[place] = group
        self._ordinals.append(0)
        self._parents.append(parent)
        for name in group.requires:
            self._dependants[name].append(place)
        for child in group.children:
            if isinstance(child, int):
                self._place_of_test[child] = len(self._ordinals)
                self._ordinals.append(child)
                self._parents.append(place)
            else:
                self._lay_out(child, place)
        self._ends[place] = len(self._ordinals)

    def _served_by(self, run: int) -> Sequence[int]:
        return () if run in self._borrowed else (run, *self._borrowers.get(run, ()))

    def _fail(self, place: int) -> None:
        """The test or group at this place cannot end up accepted."""
        while (parent := self._parents[place]) != _NO_PARENT:
            if place in self._groups and not self._groups[place].counts:
                return
            if self._groups[parent].stop_on_failure:
                self._pass_over(self._ends.get(place, place + 1), self._ends[parent])
            if can_forgive(self._groups[parent]):
                return
            place = parent

    def _flaw(self, place: int) -> None:
        while place != _NO_PARENT and self._flawless[place]:
            self._flawless[place] = 0
            self._newly_flawed.append(place)
            place = self._parents[place]

    def _pass_over(self, start: int, end: int) -> None:
        if (first := self._wanted.find(1, start, end)) >= 0:
            self._wanted[first:end] = bytes(end - first)
        while (start := self._flawless.find(1, start, end)) >= 0:
            self._flaw(start)

    def _pass_over_dependants(self) -> None:
        # A chain of groups that each require the one before is too long for recursion.
        while self._newly_flawed:
            for place in self._dependants.get(self._groups[self._newly_flawed.pop()].name, ()):
                self._pass_over(place, self._ends[place])
                self._fail(place)
