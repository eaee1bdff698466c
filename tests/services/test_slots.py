import asyncio
from contextlib import closing

from prometheus_client import REGISTRY

from judgeline.cores.fairness import Urgency
from judgeline.cores.pool import CorePool, Demand
from services.runtime.slots import Slots


def gauges():
    labels = {"stage": "counted", "lane": "live"}
    names = ("judgeline_slots_in_use", "judgeline_slots_awaited")
    return [REGISTRY.get_sample_value(name, labels) for name in names]


async def test_work_that_waits_for_a_slot_is_counted_for_the_autoscaler():
    async def work(member):
        async with slots.take(Demand((member,), Urgency.LIVE)):
            await may_end.wait()

    with closing(CorePool([0], slots=1)) as pool:
        slots, may_end = Slots("counted", pool), asyncio.Event()
        working = asyncio.gather(*map(work, ("ann", "bob", "cy")))
        await asyncio.sleep(0)
        during = gauges()
        may_end.set()
        await working
    assert (during, gauges()) == ([1, 2], [0, 0])
