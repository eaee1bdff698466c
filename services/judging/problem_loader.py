"""The `Problem` that a judging is about. Every stage gets it here, so that all agree."""

import asyncio
import json
import threading
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached
from pydantic import ValidationError

from judgeline.analysis.calibration.time_limit import timing_runs
from judgeline.analysis.verify.jury_check import check_problems
from judgeline.assignment.modes import in_mode
from judgeline.assignment.overlay import apply_assignment
from judgeline.errors import InfrastructureError
from judgeline.model.files import Blob
from judgeline.model.package import Package
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Program
from judgeline.toolchains.catalog import Catalog
from services.judging.stored_package import read_package
from services.store.blobs import Blobs
from services.store.judgings import Judging, VersionReference
from services.store.problems import version_id
from services.store.store import Store
from services.store.submissions import Request

_CACHED_PROBLEMS, _CACHED_TESTS = 32, 200_000
"""A cache holds at most this many of each. A test takes about 1.6 kB."""


def toolchains_needed(problem: Problem, entry: Program | Answers) -> tuple[str, ...]:
    programs = [entry, *(jury.program for jury in problem.jury_programs)]
    return tuple(sorted({each.language for each in programs if isinstance(each, Program)}))


async def find_version(
    store: Store, problem_id: str, number: int | None = None
) -> VersionReference | None:
    """Returns the version with that number, or by default the current one if there is one."""
    if number is None and (problem := await store.problems.get(problem_id)):
        number = problem.current_version
    if number is None:
        return None
    return VersionReference.of(await store.versions.require(version_id(problem_id, number)))


def _weight(*problems: Problem) -> int:
    """Even the largest fits, since it would otherwise be parsed again for every message."""
    test_count = sum(len(problem.tests) for problem in problems)
    return min(max(test_count, _CACHED_TESTS // _CACHED_PROBLEMS), _CACHED_TESTS)


class ProblemLoader:
    def __init__(self, blobs: Blobs, catalog: Catalog) -> None:
        self._blobs, self.catalog = blobs, catalog
        packages: LRUCache[object, Package] = LRUCache(
            _CACHED_TESTS, lambda package: _weight(*(phase.problem for phase in package.phases))
        )
        self._package = cached(packages, lock=threading.Lock())(self._read_package)
        self._assigned: LRUCache[tuple[VersionReference, str, str], Problem] = LRUCache(
            _CACHED_TESTS, _weight
        )
        self._reading: WeakValueDictionary[Blob, asyncio.Lock] = WeakValueDictionary()

    async def package(self, blob: Blob, problem_type: str) -> Package:
        # Handlers that arrive together would otherwise each parse a copy of their own.
        async with self._reading.setdefault(blob, asyncio.Lock()):
            return await asyncio.to_thread(self._package, blob, problem_type)

    async def of(self, judging: Judging, version: VersionReference) -> Problem:
        if judging.run:
            return judging.run.request.problem()
        if judging.request:
            return await self.of_request(judging.request, judging.phase, version)
        package = await self.package(version.package, version.type)
        if judging.jury_check is not None:
            return check_problems(package)[judging.jury_check]
        assert judging.timing_run is not None, (
            "a judging without a request or a run is one of these two"
        )
        return timing_runs(package)[judging.timing_run][1]

    async def of_request(self, request: Request, phase: str, version: VersionReference) -> Problem:
        key = (version, phase, request.assignment_json)
        if (problem := self._assigned.get(key)) is None:
            async with self._reading.setdefault(version.package, asyncio.Lock()):
                problem = self._assigned.get(key) or await asyncio.to_thread(self._assign, *key)
                self._assigned[key] = problem
        return in_mode(problem, request.mode, request.stdin)

    def _read_package(self, blob: Blob, problem_type: str) -> Package:
        try:
            return read_package(self._blobs.read(blob).decode())
        except ValidationError as error:
            raise InfrastructureError(
                "unknown_problem_type",
                f"this judge cannot read problems of the type {problem_type}",
                private=str(error)[:2000],
            ) from error

    def _assign(self, version: VersionReference, phase_name: str, assignment_json: str) -> Problem:
        for phase in self._package(version.package, version.type).phases:
            if phase.name == phase_name:
                assignment = json.loads(assignment_json)
                return apply_assignment(phase.problem, assignment, self.catalog, accepted=True)
        raise InfrastructureError(
            "unknown_phase",
            f"version {version.version} of the problem has no phase {phase_name!r}",
            retryable=False,
        )
