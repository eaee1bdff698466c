"""Wiring."""

from contracts.topology import NOTIFY_QUEUE
from services.notify.handler import NotifyHandler
from services.runtime.runtime import Runtime
from services.store.judgings import Stage


async def start(runtime: Runtime) -> None:
    consumer = runtime.flow.consumer(NotifyHandler(runtime), Stage.NOTIFY)
    await runtime.consumers.add(NOTIFY_QUEUE, consumer)
