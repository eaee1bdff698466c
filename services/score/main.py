"""Wires the score stage, which also runs the periodic maintenance."""

from functools import partial

from contracts.job_messages import Lane
from contracts.topology import SET_ASIDE_QUEUE, score_queue
from services.erasure.eraser import Eraser
from services.erasure.expiry import expire_submissions
from services.erasure.platforms import erase_platform
from services.erasure.records import ErasedRecords
from services.maintenance.dead_letters import dead_letter_consumer
from services.maintenance.gauges import update_gauges
from services.maintenance.retention import (
    ROUND_SECONDS,
    Retention,
    RetentionSettings,
    remove_unused_routes,
)
from services.maintenance.sweep import JobSweep, JudgingSweep
from services.messaging.bus import Bus
from services.runtime.allocator import return_large_buffers
from services.runtime.process import Process
from services.runtime.tenants import Tenant
from services.score.handler import SCORED_STATES, ScoreHandler
from services.score.progress import ProgressReporter
from services.score.tally_cache import TallyCache
from services.wiring import Components

_GAUGE_UPDATES_IN_A_LEASE = 3


async def start(process: Process) -> None:
    return_large_buffers()
    keep = RetentionSettings.read()
    url, delays_ms = process.settings.amqp_url.get_secret_value(), process.settings.retry_delays_ms
    erase_a_platform = partial(
        erase_platform, process.shared, lambda name: Bus(url, name, delays_ms)
    )
    cache = TallyCache()
    process.barrier.purges.append(lambda _: cache.drop_unneeded())
    process.lifecycle.every(process.settings.lease_seconds, cache.drop_unneeded)

    async def wire(tenant: Tenant) -> None:
        store, bus, parts = tenant.store, tenant.bus, Components(process, tenant)
        flow, admission = parts.flow, parts.admission
        reporter = ProgressReporter(store, bus)
        handler = ScoreHandler(
            store, flow, admission, parts.problems, cache, reporter, parts.planner
        )
        for lane, prefetch in ((Lane.LIVE, 16), (Lane.BATCH, 4)):
            consumer = flow.consumer_for(handler, *SCORED_STATES, prefetch=prefetch)
            await tenant.consumers.add(score_queue(lane), consumer)
        await tenant.consumers.add(SET_ASIDE_QUEUE, dead_letter_consumer(store, bus, flow))
        every, lease_seconds = tenant.lifecycle.every, process.settings.lease_seconds
        every(0, reporter.report_on_the_second)
        every(lease_seconds, JudgingSweep(store, bus, flow, admission))
        every(lease_seconds, JobSweep(store, bus, parts.job_flow))
        every(lease_seconds / _GAUGE_UPDATES_IN_A_LEASE, partial(update_gauges, store, bus))
        every(ROUND_SECONDS, Retention(store, keep))
        every(ROUND_SECONDS, partial(remove_unused_routes, store, bus))
        records = ErasedRecords(store, parts.marathons)
        eraser = Eraser(process.id, process.shared, store, bus, records, erase_a_platform)
        every(0, eraser.remove_records)
        every(0, eraser.remove_files)
        every(lease_seconds, partial(expire_submissions, tenant))

    await process.serve_platforms(wire)
