"""Wiring."""

from contracts.topology import policy_queue
from contracts.work import Lane
from judgeline.policy.dictionary import Dictionary
from judgeline.toolchains.catalog import Catalog
from services.policy.handler import PolicyHandler
from services.runtime.runtime import Runtime
from services.store.judgings import Stage


async def start(runtime: Runtime) -> None:
    handler = PolicyHandler(runtime, Catalog.load(), Dictionary.load())
    for lane, prefetch in ((Lane.LIVE, 16), (Lane.BATCH, 4)):
        consumer = runtime.flow.consumer(handler, Stage.POLICY, prefetch=prefetch)
        await runtime.consumers.add(policy_queue(lane), consumer)
