"""Adding problem versions: checking their own programs, and deriving a time limit if need be.

Both are done by judgings that belong to no submission, and that come back here when they end. The
checks take the live lane, since submissions wait for them, and the timing takes the batch lane.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from contracts.job_messages import Lane
from judgeline.analysis.calibration.time_limit import runs_needed, timing_runs, with_derived_limit
from judgeline.analysis.verify.jury_check import check_problems, warnings_from
from judgeline.errors import InfrastructureError, PackageError
from judgeline.formats.options import LoadOptions
from judgeline.model.package import Package
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Program
from judgeline.model.settings import JudgeSettings
from judgeline.model.submission_spec import AnswersSpec, ProgramSpec
from services.judging.admission import AdmissionControl
from services.judging.flow import JudgingFlow
from services.judging.problem_loader import ProblemLoader, toolchains_needed
from services.judging.results import full_result
from services.judging.states import AtBuild, AtTimed
from services.judging.stored_package import package_json
from services.marathon.marathons import Marathons
from services.messaging.delivery import Delivery
from services.problems.uploads import Upload, identical_version, read_upload
from services.store.documents import now
from services.store.judgings import Judging, VersionReference
from services.store.marathons import MarathonRules
from services.store.problems import Times, Version, VersionState, version_id
from services.store.store import Store

T = TypeVar("T")

_PACKAGES_AT_ONCE = 4


def timing_id(version: Version) -> str:
    """The jury's runs use this as their submission id. No real one contains a slash."""
    return f"/{version.id}"


@dataclass(frozen=True)
class ProblemRepository:
    store: Store
    flow: JudgingFlow
    admission: AdmissionControl
    marathons: Marathons
    problems: ProblemLoader
    settings: JudgeSettings
    _threads: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(_PACKAGES_AT_ONCE))

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Work on a package can take minutes, so it must not use up the threads that all share."""
        return await to_thread.run_sync(work, limiter=self._threads)

    async def add(
        self,
        problem_id: str,
        file: Path,
        options: LoadOptions,
        times: Times,
        *,
        activate: bool,
    ) -> tuple[Version, bool]:
        """Returns the upload's version, and whether it is new. A bad package raises `InputError`.

        Every version begins as a draft, so one that a crash leaves unfinished holds nothing up.
        Sending the upload again then takes the remaining steps.
        """
        store, catalog = self.store, self.problems.catalog
        await store.erasures.wait_until_free(problem=problem_id)
        upload = await self.in_thread(
            partial(read_upload, file, store.blobs, catalog, self.settings, options)
        )
        version, is_new = await self._version_for(problem_id, upload, activate=activate)
        await store.problems.record_version(problem_id, version.version, times)
        judgings = [await store.judgings.insert_once(each) for each in _jury_runs(version, upload)]
        if activate:
            version = await store.versions.end_draft(version)
            if is_new or version.state is not VersionState.READY:
                await self._put_to_use(version)
            else:
                wanted = (v.version for v in await store.versions.of(problem_id) if not v.draft)
                await self.activate(version, overruling=max(wanted))
        await self.flow.dispatch_best_effort(each for each in judgings if each.revision == 0)
        return version, is_new

    async def activate(self, version: Version, *, overruling: int) -> Version:
        """Makes a ready version current. Those up to `overruling` then no longer replace it."""
        problem_id = version.problem_id
        await self.store.problems.activate(problem_id, version.version, overruling=overruling)
        version = await self.store.versions.end_draft(version)
        await self.marathons.version_changed(problem_id)
        await self.admission.release_problem(problem_id)
        return version

    async def on_timed(self, judging: AtTimed, delivery: Delivery) -> None:
        version = await self.store.versions.get(version_id(judging.problem_id, judging.pin.version))
        if version and version.state is VersionState.DERIVING:
            version = await self._derive(version)
        if version:
            await self._put_to_use(version)
        await self.flow.move(judging.complete())

    async def _version_for(
        self, problem_id: str, upload: Upload, *, activate: bool
    ) -> tuple[Version, bool]:
        """Of two uploads that want the same number, one gets it, and the other looks again."""
        store, package = self.store, upload.package
        while True:
            problem = await store.problems.get(problem_id)
            versions = await store.versions.of(problem_id)
            if known := identical_version(upload.digest, problem, versions, activate=activate):
                return known, False
            last = max([problem.last_version if problem else 0, *(v.version for v in versions)])
            version = await self._describe(package, problem_id, last + 1)
            version = version.replace(draft=True, upload=upload.file, upload_digest=upload.digest)
            if check_problems(package) and version.state is VersionState.READY:
                version = version.replace(state=VersionState.DERIVING, awaited=True)
            if await store.versions.insert_once(version) is version:
                return version, True

    async def _describe(self, package: Package, problem_id: str, number: int) -> Version:
        problem, deriving = package.problem, package.time_limit_rule is not None
        blob = await asyncio.to_thread(lambda: self.store.blobs.put(package_json(package)))
        return Version(
            id=version_id(problem_id, number),
            problem_id=problem_id,
            version=number,
            state=VersionState.DERIVING if deriving else VersionState.READY,
            created_at=now(),
            package=blob,
            type=package.type,
            name=package.name,
            languages=problem.takes.languages if isinstance(problem.takes, ProgramSpec) else (),
            takes_answers=isinstance(problem.takes, AnswersSpec),
            test_count=sum(len(phase.problem.tests) for phase in package.phases),
            time_limit_ms=package.time_limit_ms,
            warnings=package.warnings,
            contest=await asyncio.to_thread(MarathonRules.of, package),
        )

    async def _derive(self, version: Version) -> Version:
        store = self.store
        judgings = await store.judgings.of_submission(timing_id(version))
        if not all(judging.ending for judging in judgings):
            return version
        results = {
            judging.timing_run: await full_result(store.blobs, judging.ending)
            for judging in judgings
            if judging.ending and judging.timing_run is not None
        }
        package = await self.problems.package(version.package, version.type)
        # A crash may have left a draft with only some of its checks. A repeat stores the rest.
        check_count = sum(each.jury_check is not None for each in judgings)
        if version.draft and check_count < len(check_problems(package)):
            return version
        checked = await self._checked(version, package, judgings)
        if checked.state is VersionState.FAILED or version.awaited:
            return await store.versions.finish_deriving(checked)
        if places := runs_needed(package, results):
            new = _timings(version, package, places)
            for judging in [await store.judgings.insert_once(each) for each in new]:
                await self.flow.dispatch(judging)
            return version
        try:
            in_order = [results.get(place) for place in range(len(timing_runs(package)))]
            package = with_derived_limit(package, in_order)
            derived = await self._describe(package, version.problem_id, version.version)
        except PackageError as error:
            derived = version.replace(state=VersionState.FAILED, detail=str(error))
        except InfrastructureError as error:
            detail = f"{error} Add it again, or give --time-limit SECONDS. {error.private}"
            derived = version.replace(state=VersionState.FAILED, detail=detail.strip())
        return await store.versions.finish_deriving(derived)

    async def _checked(
        self, version: Version, package: Package, judgings: Iterable[Judging]
    ) -> Version:
        results = [
            await full_result(self.store.blobs, judging.ending)
            for judging in judgings
            if judging.ending and judging.jury_check is not None
        ]
        try:
            warnings = (*version.warnings, *warnings_from(package, results))
        except PackageError as error:
            return version.replace(state=VersionState.FAILED, detail=str(error))
        except InfrastructureError as error:
            detail = f"Its programs could not be checked, so add it again. {error} {error.private}"
            return version.replace(state=VersionState.FAILED, detail=detail.strip())
        return version.replace(state=VersionState.READY, warnings=warnings)

    async def _put_to_use(self, version: Version) -> None:
        if version.state is VersionState.READY and not version.draft:
            await self.store.problems.promote(version.problem_id, version.version)
            await self.marathons.version_changed(version.problem_id)
        await self.admission.release_problem(version.problem_id)


def _jury_runs(version: Version, upload: Upload) -> Iterator[Judging]:
    package = upload.package
    if version.state is not VersionState.DERIVING:
        return
    for place, problem in enumerate(check_problems(package)):
        yield _judging(version, problem, upload.entry, check=place)
    if package.time_limit_rule:
        yield from _timings(version, package, runs_needed(package, {}))


def _timings(version: Version, package: Package, places: Iterable[int]) -> Iterator[Judging]:
    for place in places:
        solution, problem = timing_runs(package)[place]
        assert solution.program is not None
        yield _judging(version, problem, solution.program, timing_run=place)


def _judging(
    version: Version,
    problem: Problem,
    entry: Program | Answers,
    *,
    check: int | None = None,
    timing_run: int | None = None,
) -> Judging:
    name, lane = (timing_run, Lane.BATCH) if check is None else (f"check-{check}", Lane.LIVE)
    return AtBuild(
        id=f"{timing_id(version)}/{name}",
        submission_id=timing_id(version),
        problem_id=version.problem_id,
        jury_check=check,
        timing_run=timing_run,
        lane=lane,
        submitted_at=version.created_at,
        ordered_at=now(),
        pin=VersionReference.of(version),
        entry=entry,
        toolchains=toolchains_needed(problem, entry),
    )
