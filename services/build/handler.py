"""Build a judging's programs, unless some worker already has."""

from dataclasses import dataclass
from functools import partial

from contracts.work import Lane, Ticket
from judgeline.blobs import blobs_in
from judgeline.evaluation.runnable import build_entry, builds_for
from judgeline.model.limits import BuildLimits
from judgeline.model.program import Executable, Program, Rejection
from judgeline.scoring.results import rejected
from services.runtime import metrics
from services.runtime.consuming import Delivery
from services.runtime.runtime import Runtime
from services.runtime.worker import Worker
from services.store.builds import Build
from services.store.judgings import Judging, Stage


@dataclass(frozen=True)
class BuildHandler:
    runtime: Runtime
    worker: Worker

    async def __call__(self, judging: Judging, ticket: Ticket, delivery: Delivery) -> None:
        assert judging.entry is not None
        problem = await self.runtime.problems.of(judging)
        products: dict[tuple[Program, BuildLimits], Executable | Rejection] = {}
        for wanted in builds_for(problem, judging.entry):
            products[wanted] = await self._build(*wanted, judging.lane)
            if isinstance(products[wanted], Rejection):
                break
        built = build_entry(problem, judging.entry, lambda *wanted: products[wanted])
        if isinstance(built, Rejection):
            result = rejected(problem, built)
            await self.runtime.flow.move(judging, Stage.SCORE, early_result=result)
        else:
            await self.runtime.flow.move(judging, Stage.SCORE, runnable=built)

    async def _build(
        self, program: Program, limits: BuildLimits, lane: Lane
    ) -> Executable | Rejection:
        builds, cache = self.runtime.store.builds, self.runtime.blob_cache
        key = self.worker.workshop.build_key(program, limits)
        known = await builds.use(key)
        metrics.CACHE_LOOKUPS.labels("builds", "hit" if known else "miss").inc()
        if known:
            return known.executable
        async with cache.using(blobs_in(program)):
            async with self.worker.slots.take(lane) as slot:
                built = await slot.run(partial(self.worker.workshop.build, program, limits))
            if isinstance(built, Rejection):
                return built
            await cache.upload(blobs_in(built), disposable=True)
        return (await builds.insert_once(Build(id=key, executable=built))).executable
