"""Messages that the broker set aside, because each delivery ended with the worker gone."""

from contracts.topology import BINDINGS, MAX_DELIVERIES
from judgeline.errors import InfrastructureError
from services.runtime.consuming import Consumer, Delivery
from services.runtime.flow import Flow


def dead_letter_consumer(flow: Flow) -> Consumer:
    async def keep(delivery: Delivery) -> None:
        queue = str(delivery.headers.get("x-first-death-queue", delivery.queue))
        reason = f"It was delivered {MAX_DELIVERIES} times, and no worker finished it."
        await flow.set_aside(queue, delivery.body, reason)
        # A platform can let its own message expire, and may have written a ticket in it.
        if queue not in BINDINGS:
            await flow.fail(delivery.body, InfrastructureError("worker_lost", reason))

    return Consumer(keep, flow.give_up)
