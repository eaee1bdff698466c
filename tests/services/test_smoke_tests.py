import asyncio
from types import SimpleNamespace

import pytest

from contracts.job_messages import Lane
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.pool import CorePool, Demand
from judgeline.errors import HostError
from services.judging.worker import WorkerResources
from services.runtime.slots import Slots
from services.store.judgings import Stage
from tests.support.up import PATIENCE_SECONDS


def worker_with(pool, smoke):
    return WorkerResources(
        id="worker",
        stage=Stage.EXECUTE,
        architecture="x86_64",
        builder=SimpleNamespace(install=lambda _: None, smoke=lambda id, *_, core: smoke(id)),
        slots=Slots("smoking", pool),
        problem_types=(),
        toolchains=(),
        member_window=1,
        review_seconds=1,
    )


@pytest.mark.parametrize("slots", [1, 2, 8])
async def test_queues_that_need_the_same_toolchain_share_one_smoke_test(slots):
    tested, toolchains = [], ["c", "python3"]
    worker = worker_with(CorePool(range(slots), slots), tested.append)
    lanes = (Lane.LIVE, Lane.LIVE, Lane.BATCH)
    await asyncio.gather(*(worker.smoke_test(id, lane) for id in toolchains for lane in lanes))
    assert sorted(tested) == toolchains


async def test_a_smoke_test_that_fails_lets_no_queue_through():
    def fail(_):
        raise HostError("broken_toolchain", "It is broken.")

    worker = worker_with(CorePool(range(2), 2), fail)
    tests = (worker.smoke_test("c", Lane.LIVE) for _ in range(3))
    endings = await asyncio.gather(*tests, return_exceptions=True)
    assert ([type(each) for each in endings], worker.smoke_tested) == ([HostError] * 3, set())


async def test_a_live_queue_does_not_wait_for_an_idle_queues_smoke_test():
    pool, tested = CorePool(range(2), 2), []
    worker = worker_with(pool, tested.append)
    flood = [pool.request(Demand(("ann",)), Interrupt(), lambda: None) for _ in range(3)]
    async with asyncio.timeout(PATIENCE_SECONDS):
        idle = asyncio.create_task(worker.smoke_test("c", Lane.IDLE))
        await until(lambda: worker.slots._turns)
        live = asyncio.create_task(worker.smoke_test("c", Lane.LIVE))
        await until(flood[1].interrupt.is_set)
        pool.release(flood.pop(1))
        await live
        for turn in flood:
            pool.release(turn)
        await idle
    assert tested == ["c"]


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
