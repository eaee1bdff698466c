"""Wires the ingest stage, which also serves the API and the console."""

import resource
from functools import partial

from contracts.topology import ANALYSES_QUEUE, INGEST_QUEUE, RUNS_QUEUE, TIMED_QUEUE, TRIALS_QUEUE
from judgeline.toolchains.catalog import Catalog
from services.background.orders import JobOrders
from services.erasure.orders import ErasureOrders
from services.erasure.records import ErasedRecords
from services.ingest.handler import IngestHandler
from services.ingest.job_requests import JobRequestHandler
from services.ingest.run_requests import RunRequestHandler
from services.judging.event_log import EventLogWriter
from services.judging.known_builds import KnownBuilds
from services.judging.states import AtTimed
from services.judging.waiters import Waiters
from services.messaging.consumers import Consumer
from services.messaging.outages import retry_during_outage
from services.problems.rejudging import Rejudging
from services.problems.repository import ProblemRepository
from services.runs.service import Runs
from services.runtime.allocator import return_large_buffers
from services.runtime.process import Process
from services.runtime.tenants import Tenant
from services.submissions.decisions import Decisions
from services.submissions.download import IntakeSettings
from services.submissions.intake import Intake
from services.submissions.pacing import Pacing
from services.submissions.quotas import QuotaGuard
from services.submissions.result_pages import forget_results
from services.submissions.watching import SubmissionWatcher
from services.web.api.app import api_app
from services.web.api.rate_limits import RateLimits, RateLimitSettings
from services.web.console.app import mount_console
from services.web.dependencies import Dependencies, Site, WebSettings
from services.web.judge0.app import mount_judge0
from services.wiring import Components


async def start(process: Process) -> None:
    return_large_buffers()
    settings = WebSettings.read()
    process.remove_old_uploads()
    process.barrier.purges.append(lambda _: forget_results())
    # Each open stream holds a socket, and many hosts allow a process only 1,024 at first.
    _, max_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_files, max_files))
    await retry_during_outage(process.shared.tokens.expire_endless_members)
    wire = partial(_wire, process, settings)
    # The API stores what it accepts, and the sweep sends it on once the broker is back.
    tenants = await process.serve_platforms(wire, needs_broker=False)
    app = api_app()
    app.state.site = Site(settings, Catalog.load(process.judge_settings), process.shared, tenants)
    mount_console(process.http, app)
    mount_judge0(process.http, app.state.site)
    process.http.mount("", app)


async def _wire(process: Process, settings: WebSettings, tenant: Tenant) -> Dependencies:
    parts = Components(process, tenant)
    store, bus, flow, admission = tenant.store, tenant.bus, parts.flow, parts.admission
    marathons, problems = parts.marathons, parts.problems
    quotas = QuotaGuard(tenant)
    intake = Intake(store, marathons, problems, IntakeSettings.read(), tenant, quotas)
    job_orders = JobOrders(store, problems)
    repository = ProblemRepository(
        store, flow, admission, marathons, problems, process.judge_settings
    )
    rejudging = Rejudging(store, flow, marathons, process.settings.lease_seconds)
    tenant.lifecycle.every(0, rejudging.carry_out_orders)
    event_log = EventLogWriter(store, bus, tenant.lifecycle)
    waiters = Waiters(bus, tenant.lifecycle)
    erasures = ErasureOrders(store, ErasedRecords(store, marathons))
    builds = KnownBuilds(store, process.catalog)
    runs = Runs(store, flow, process.catalog, builds, waiters, quotas, erasures)
    pacing = Pacing(store, lambda: len(process.tenants_now()))
    on_submission = IngestHandler(store, bus, flow, intake, pacing)
    on_job = JobRequestHandler(store, bus, parts.job_flow, job_orders)
    on_run = RunRequestHandler(store, bus, flow, runs)
    consumers: dict[str, Consumer] = {
        INGEST_QUEUE: Consumer(bytes, on_submission, on_submission.give_up, prefetch=8),
        TIMED_QUEUE: flow.consumer_for(repository.on_timed, AtTimed, prefetch=1),
        TRIALS_QUEUE: Consumer(bytes, on_job, on_job.give_up, prefetch=2),
        ANALYSES_QUEUE: Consumer(bytes, on_job, on_job.give_up, prefetch=2),
        RUNS_QUEUE: Consumer(bytes, on_run, on_run.give_up, prefetch=8),
    }

    async def subscribe() -> None:
        await event_log.start()
        await waiters.start()
        for queue, consumer in consumers.items():
            await tenant.consumers.add(queue, consumer)

    await tenant.connect_now_or_later(subscribe)
    return Dependencies(
        settings=settings,
        tenant=tenant,
        lifecycle=tenant.lifecycle,
        work_folder=lambda: process.upload_folder,
        store=store,
        bus=bus,
        flow=flow,
        admission=admission,
        marathons=marathons,
        problems=problems,
        repository=repository,
        rejudging=rejudging,
        intake=intake,
        runs=runs,
        quotas=quotas,
        decisions=Decisions(store, flow, marathons, problems),
        erasures=erasures,
        job_flow=parts.job_flow,
        job_orders=job_orders,
        event_log=event_log,
        waiters=waiters,
        watcher=SubmissionWatcher(store, tenant.lifecycle),
        rate_limits=RateLimits(store, RateLimitSettings.read()),
    )
