"""Wiring."""

from functools import partial

from pydantic import PositiveInt

from contracts.topology import SET_ASIDE_QUEUE, score_queue
from contracts.work import Lane
from judgeline.toolchains.catalog import Catalog
from services.runtime.runtime import Runtime
from services.runtime.settings import Environment
from services.score.census import take_census
from services.score.dead_letters import dead_letter_consumer
from services.score.handler import SCORED_STAGES, ScoreHandler
from services.score.ledger import Ledger
from services.score.retention import ROUND_SECONDS, Retention, RetentionSettings
from services.score.study_sweep import StudySweep
from services.score.sweep import Sweep

_CENSUSES_IN_A_LEASE = 3


class ScoreSettings(Environment):
    slice_window: PositiveInt = 32


async def start(runtime: Runtime) -> None:
    settings = ScoreSettings.read()
    handler = ScoreHandler(runtime, Catalog.load(), Ledger(runtime.store), settings.slice_window)
    for lane, prefetch in ((Lane.LIVE, 16), (Lane.BATCH, 4)):
        consumer = runtime.flow.consumer(handler, *SCORED_STAGES, prefetch=prefetch)
        await runtime.consumers.add(score_queue(lane), consumer)
    await runtime.consumers.add(SET_ASIDE_QUEUE, dead_letter_consumer(runtime.flow))
    runtime.every(runtime.settings.lease_seconds, Sweep(runtime))
    runtime.every(runtime.settings.lease_seconds, StudySweep(runtime))
    runtime.every(ROUND_SECONDS, Retention(runtime.store, RetentionSettings.read()))
    census_seconds = runtime.settings.lease_seconds / _CENSUSES_IN_A_LEASE
    runtime.every(census_seconds, partial(take_census, runtime))
