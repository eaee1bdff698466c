"""Building a judging's programs, unless some worker already has.

A stored build is reused when it has the same key, which `judgeline.build.key` defines, until
retention removes it. `judging.known_builds` makes the same lookup first, so that a judging whose
programs are all built skips this stage.
"""

from dataclasses import dataclass
from functools import partial

from judgeline.evaluation.runnable import build_entry, builds_for
from judgeline.files.blobs import blobs_in
from judgeline.model.limits import BuildLimits
from judgeline.model.program import Executable, Program, Rejection
from judgeline.scoring.results import rejected
from services.build.claims import build_once
from services.judging.flow import JudgingFlow
from services.judging.planning import SlicePlanner
from services.judging.problem_loader import ProblemLoader
from services.judging.states import AtBuild, end_early
from services.judging.worker import Worker
from services.messaging.delivery import Delivery
from services.runtime.blob_cache import BlobCache
from services.store.builds import BuildRecord
from services.store.store import Store
from services.telemetry import metrics
from services.telemetry.logs import log


@dataclass(frozen=True)
class BuildHandler:
    store: Store
    flow: JudgingFlow
    problems: ProblemLoader
    blob_cache: BlobCache
    worker: Worker
    planner: SlicePlanner

    async def __call__(self, judging: AtBuild, delivery: Delivery) -> None:
        problem = await self.problems.of(judging, judging.pin)
        products: dict[tuple[Program, BuildLimits], Executable | Rejection] = {}
        for wanted in builds_for(problem, judging.entry):
            products[wanted] = await self._build(*wanted, judging, delivery)
            if isinstance(products[wanted], Rejection):
                break
        built = build_entry(problem, judging.entry, lambda *wanted: products[wanted])
        if isinstance(built, Rejection):
            await self.flow.move(end_early(judging, rejected(problem, built)))
        else:
            here = built.replace(architecture=self.worker.resources.architecture)
            await self.flow.move(await self.planner.with_first_slices(judging.built(here), problem))

    async def _build(
        self, program: Program, limits: BuildLimits, judging: AtBuild, delivery: Delivery
    ) -> Executable | Rejection:
        key = self.worker.builder.build_key(program, limits)
        self.worker.resources.languages_built.add((program.language, program.profile))
        known = await self.store.builds.use(key)
        metrics.CACHE_LOOKUPS.labels("builds", "hit" if known else "miss").inc()
        if known:
            return known.executable
        build = partial(self._build_and_store, key, program, limits, judging, delivery)
        return await (build_once(self.store, key, judging, build) if judging.run else build())

    async def _build_and_store(
        self, key: str, program: Program, limits: BuildLimits, judging: AtBuild, delivery: Delivery
    ) -> Executable | Rejection:
        builds, cache = self.store.builds, self.blob_cache
        async with cache.using(blobs_in(program), judging.carried):
            async with self.worker.turns.take(judging, delivery) as slot:
                build = partial(self.worker.builder.build, program, limits, core=slot.core)
                built = await slot.run(build)
            log.info("ran a build", language=program.language)
            if isinstance(built, Rejection):
                return built
            await cache.upload(blobs_in(built), disposable=True)
        sources = tuple(file.blob.sha256 for file in program.files)
        record = await builds.insert_once(BuildRecord(id=key, executable=built, sources=sources))
        return record.executable
