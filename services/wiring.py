"""The wiring that several stages share. Only a stage's `main` imports this module."""

import platform
from collections.abc import Sequence
from functools import cached_property

from judgeline.build.builder import Builder
from judgeline.cores.pool import CorePool
from judgeline.errors import InfrastructureError, InputError
from judgeline.sandbox.backends import open_sandbox
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.installation import is_installed
from services.background.flow import JobFlow
from services.erasure.disks import RETRY_SECONDS, BuildCachePurge
from services.judging.admission import AdmissionControl
from services.judging.flow import JudgingFlow
from services.judging.planning import SlicePlanner
from services.judging.problem_loader import ProblemLoader
from services.judging.worker import WorkerResources
from services.marathon.marathons import Marathons
from services.runtime.blob_cache import BlobCache
from services.runtime.process import Process
from services.runtime.settings import WorkerSettings
from services.runtime.slots import Slots
from services.runtime.tenants import Tenant
from services.store.judgings import Stage
from services.telemetry.logs import log


class Components:
    """A `main` makes one of these for each platform, and hands its handlers what they need."""

    def __init__(self, process: Process, tenant: Tenant) -> None:
        store, bus = tenant.store, tenant.bus
        self.flow = JudgingFlow(store.judgings, store, bus, process.in_progress)
        self.job_flow = JobFlow(store.jobs, store, bus, process.in_progress)
        self.admission = AdmissionControl(store, self.flow, process.settings.member_window)
        self.marathons = Marathons(store, bus)
        self._process, self._store = process, store

    @cached_property
    def problems(self) -> ProblemLoader:
        return ProblemLoader(self._store.blobs, self._process.catalog)

    @cached_property
    def planner(self) -> SlicePlanner:
        return SlicePlanner(self._store, self._process.catalog, self._process.settings.slice_window)

    @cached_property
    def blob_cache(self) -> BlobCache:
        return BlobCache(self._store.blobs, self._process.blob_disk)


def toolchains_to_offer(names: Sequence[str], catalog: Catalog) -> tuple[str, ...]:
    """Returns the ids that `JUDGELINE_TOOLCHAINS` means. An empty result offers them all."""
    named = [name for name in names if name != "installed"]
    if "installed" in names:
        named += (id for id in catalog.select(["all"]) if is_installed(catalog.get(id).environment))
        if not named:
            raise InputError("JUDGELINE_TOOLCHAINS: no toolchain is installed")
    try:
        return catalog.select(named)
    except InfrastructureError as error:
        raise InputError(f"JUDGELINE_TOOLCHAINS: {error}") from error


def open_worker(process: Process, stage: Stage) -> WorkerResources:
    settings, judge_settings, catalog = (
        WorkerSettings.read(),
        process.judge_settings,
        process.catalog,
    )
    toolchains = toolchains_to_offer(settings.toolchains, catalog)
    sandbox = open_sandbox(settings.sandbox, judge_settings, strict=True, owner=process.name)
    process.cleanup.callback(sandbox.close)
    for warning in sandbox.warnings:
        log.warning(warning)
    pool = CorePool.of_host(
        judge_settings.core_pool, settings.slots, installation=process.settings.installation
    )
    process.cleanup.callback(pool.close)
    if settings.slots and settings.slots > pool.slots:
        log.warning(f"using {pool.slots} of {settings.slots} slots: each needs a core")
    resources = WorkerResources(
        id=process.id,
        stage=stage,
        architecture=platform.machine(),
        builder=Builder(sandbox, catalog, process.blob_disk.folder, judge_settings, erasable=True),
        slots=Slots(stage, pool),
        problem_types=settings.problem_types,
        toolchains=toolchains,
        member_window=process.settings.member_window,
        review_seconds=process.settings.lease_seconds,
    )
    process.capabilities, process.compilers = resources.capabilities, resources.compilers
    process.report_crowding = resources.slots.report_crowding
    process.lifecycle.on_stop.append(resources.slots.close)
    process.barrier.purges.append(purge := BuildCachePurge(process.shared, resources.builder))
    process.lifecycle.every(RETRY_SECONDS, purge.retry)
    return resources
