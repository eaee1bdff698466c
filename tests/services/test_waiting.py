import asyncio
import math
from types import SimpleNamespace

import pytest

from contracts.job_messages import Lane
from judgeline.scoring.results import skipped
from services.judging.states import as_state
from services.judging.waiters import Waiters
from services.runtime.lifecycle import Lifecycle
from services.store.judgings import Stage
from services.store.tokens import Role
from services.submissions import waiting
from tests.support.in_memory import SUMMARY, World, judging

OPERATOR = SimpleNamespace(role=Role.OPERATOR)
ENDING = {"stage": Stage.SCORE, "early_result": skipped("It is late.")}


@pytest.fixture(autouse=True)
def looks_at_once_or_never(monkeypatch):
    monkeypatch.setattr(waiting, "_OFTEN_SECONDS", 0)
    monkeypatch.setattr("services.judging.waiters._SELDOM_SECONDS", math.inf)


async def wait_while(world, change):
    """It fails, rather than hangs, if the wait never learns of the change."""
    lifecycle, before = Lifecycle(), world.judgings.where()
    lifecycle.taking_work = True
    await (waiters := Waiters(world.bus, lifecycle)).start()
    with waiters.watch("s", 60) as watch:
        wait = asyncio.create_task(waiting.wait_for_end(world.store, OPERATOR, watch, before))
        await asyncio.sleep(0)
        await change()
        async with asyncio.timeout(20):
            return await wait


@pytest.mark.parametrize(
    "fields",
    [{}, {"phase": "provisional"}, {"lane": Lane.BATCH}],
    ids=["live", "marathon", "rejudge"],
)
async def test_a_wait_ends_with_its_judging(fields):
    world = World(ending := judging(**ENDING, **fields))
    current = await wait_while(world, lambda: world.flow.move(as_state(ending).finish(SUMMARY)))
    assert current.active.ending == SUMMARY


async def test_a_wait_for_a_live_judging_reads_nothing_until_it_is_woken():
    world, reads = World(judging()), []

    async def of_submission(submission_id):
        reads.append(submission_id)
        return []

    async def wake_after_a_while():
        for _ in range(20):
            await asyncio.sleep(0)
        assert not reads
        await world.bus.wake_up("s")

    world.judgings.of_submission = of_submission
    assert await wait_while(world, wake_after_a_while) is None


async def test_a_later_submission_with_an_erased_id_does_not_pass_for_the_first():
    world = World(judging())

    async def erase_and_send_again():
        world.judgings["s"] = again = judging(minute=1, **ENDING)
        await world.flow.move(as_state(again).finish(SUMMARY))

    assert await wait_while(world, erase_and_send_again) is None
