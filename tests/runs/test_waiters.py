import asyncio

from services.judging.waiters import Waiters
from services.runtime.lifecycle import Lifecycle
from services.store import in_flight
from tests.support.in_memory import Bus


def test_a_wait_holds_up_no_erasure_and_ends_when_the_process_stops():
    async def scenario():
        lifecycle = Lifecycle()
        lifecycle.taking_work = True
        await (waiters := Waiters(Bus(), lifecycle)).start()

        async def request():
            with in_flight.operation(), waiters.watch("run", 60) as watch:
                return [await watch.news(), await watch.news()]

        waiting = asyncio.create_task(request())
        await asyncio.sleep(0)
        await in_flight.earlier_operations()
        assert not waiting.done()
        lifecycle.begin_to_stop()
        assert await waiting == [True, False]

    asyncio.run(scenario())


async def test_a_waiter_reads_again_although_its_wake_up_was_lost(monkeypatch):
    monkeypatch.setattr("services.judging.waiters._SELDOM_SECONDS", 0)
    lifecycle = Lifecycle()
    lifecycle.taking_work = True
    with Waiters(Bus(), lifecycle).watch("run", 3600) as watch:
        async with asyncio.timeout(20):
            assert await watch.news()
