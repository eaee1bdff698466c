"""Score's consumer of the dead-letter queue."""

from dataclasses import replace

from contracts.topology import split_name
from services.judging.flow import JudgingFlow
from services.messaging.bus import Bus
from services.messaging.consumers import Consumer
from services.messaging.delivery import Delivery
from services.messaging.poison import set_aside
from services.store.store import Store
from services.telemetry.logs import log


def dead_letter_consumer(store: Store, bus: Bus, flow: JudgingFlow) -> Consumer[bytes]:
    async def handle(delivery: Delivery) -> None:
        # A retried message has died before, when it expired in the queue that delayed it.
        queue, _ = split_name(str(delivery.headers.get("x-last-death-queue", delivery.queue)))
        reason = delivery.headers.get("x-last-death-reason")
        if reason == "delivery_limit":
            # Timeouts and lost connections count towards that limit, so it proves nothing.
            log.warning("returning a message that was delivered many times", to=queue)
            await bus.send(queue, delivery.body, replace(delivery.history, suspect=True))
        else:
            # Only a platform's own message can expire, and its sender has asked for that.
            await set_aside(store, queue, delivery.body, f"The broker dropped it: {reason}.")

    return Consumer(bytes, handle, flow.give_up)
