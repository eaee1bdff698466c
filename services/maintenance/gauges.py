"""The gauges that describe the whole installation: what waits, for how long, and who is running.

Every copy of score reports the same figures, so queries take their maximum. The broker is asked
only about queues that can hold something, so an idle installation does the same work however many
queues it has.
"""

from collections import Counter
from contextlib import suppress
from itertools import product

from contracts import topology
from contracts.job_messages import Lane
from services.messaging.bus import Bus
from services.messaging.outages import Leaderless
from services.stages import STAGES
from services.store.backlog import UNSETTLED, QueueDepth
from services.store.documents import now
from services.store.judgings import Stage
from services.store.store import Store
from services.store.workers import WorkerLease
from services.telemetry import metrics

Place = tuple[str, Lane]

# Messages in these queues name no judging, so the database cannot say when they are empty.
_ALWAYS_ASKED: dict[str, Place] = {
    topology.INGEST_QUEUE: ("ingest", Lane.LIVE),
    topology.RUNS_QUEUE: ("ingest", Lane.LIVE),
    topology.RESCORE_QUEUE: ("rescore", Lane.LIVE),
}
_FIXED_QUEUES: dict[str, Place] = {
    **_ALWAYS_ASKED,
    topology.TIMED_QUEUE: ("ingest", Lane.BATCH),
    topology.NOTIFY_QUEUE: ("notify", Lane.LIVE),
    **{topology.policy_queue(lane): ("policy", lane) for lane in Lane},
    **{topology.score_queue(lane): ("score", lane) for lane in Lane},
}


async def update_gauges(store: Store, bus: Bus) -> None:
    depths, workers = await store.backlog.depths(), await store.workers.alive()
    _report_judgings(store.platform, depths)
    _report_processes(workers)
    served = {queue for worker in workers for queue in worker.queues}
    ready: Counter[tuple[str, Lane, str]] = Counter()
    for queue, place in (await _queues_in_use(store, depths)).items():
        with suppress(Leaderless):
            ready[*place, "true" if queue in served else "false"] += await bus.ready_count(queue)
    for labels in product(STAGES, Lane, ("true", "false")):
        metrics.set_part(metrics.QUEUE_MESSAGES.labels(*labels), store.platform, ready[labels])


def _report_judgings(platform: str, depths: dict[Place, QueueDepth]) -> None:
    moment = now()
    for place in product(UNSETTLED, (Lane.LIVE, Lane.BATCH)):
        size, oldest = depths.get(place, QueueDepth(0, moment))
        age_seconds = (moment - oldest).total_seconds()
        metrics.set_part(metrics.JUDGINGS_WAITING.labels(*place), platform, size)
        metrics.set_part(metrics.OLDEST_WAITING_SECONDS.labels(*place), platform, age_seconds, max)
    for lane in (Lane.LIVE, Lane.BATCH):
        in_lane = [depth for place, depth in depths.items() if place[1] is lane]
        oldest = min([moment, *(depth.oldest_ordered_at for depth in in_lane)])
        size, age_seconds = sum(depth.size for depth in in_lane), (moment - oldest).total_seconds()
        metrics.PLATFORM_JUDGINGS_WAITING.labels(platform, lane).set(size)
        metrics.PLATFORM_OLDEST_WAITING_SECONDS.labels(platform, lane).set(age_seconds)


def _report_processes(workers: list[WorkerLease]) -> None:
    for stage in STAGES:
        metrics.PROCESSES.labels(stage).set(sum(worker.stage == stage for worker in workers))


async def _queues_in_use(store: Store, depths: dict[Place, QueueDepth]) -> dict[str, Place]:
    routes = await store.jobs.routes_awaited()
    wanted = {*_ALWAYS_ASKED, *(route.queue for route in routes)}
    if depths:
        wanted.update(await store.backlog.queues_awaited())
        # A slice that has run waits for score, while its judging still stands at execute.
        wanted.update(
            topology.score_queue(lane) for stage, lane in depths if stage == Stage.EXECUTE
        )
        routes += await store.routes.of_stage(Stage.BUILD)
        routes += await store.routes.of_stage(Stage.EXECUTE)
    known = _FIXED_QUEUES | {route.queue: (route.stage, route.lane) for route in routes}
    return {queue: known[queue] for queue in wanted & known.keys()}
