"""Wires the build stage."""

from services.build.handler import BuildHandler
from services.judging.states import AtBuild
from services.judging.worker import Worker
from services.runtime.process import Process
from services.runtime.tenants import Tenant
from services.store.judgings import Stage
from services.wiring import Components, open_worker


async def start(process: Process) -> None:
    resources = open_worker(process, Stage.BUILD)

    async def wire(tenant: Tenant) -> None:
        parts, worker = Components(process, tenant), Worker(resources, tenant)
        handler = BuildHandler(
            tenant.store, parts.flow, parts.problems, parts.blob_cache, worker, parts.planner
        )
        worker.serve(parts.flow.consumer_for(handler, AtBuild))

    await process.serve_platforms(wire)
