"""A client library may swallow a cancellation, or turn it into an error. A stage still stops."""

import asyncio
from contextlib import suppress

import pytest

from services.runtime.broker_errors import BrokerOutage
from services.runtime.outages import outlasting_outages, repeat


@pytest.mark.parametrize(
    ("loop", "error"),
    [
        (lambda action: repeat(action, 3600), None),
        (lambda action: repeat(action, 3600), BrokerOutage),
        (outlasting_outages, None),
        (outlasting_outages, BrokerOutage),
    ],
)
async def test_a_loop_ends_although_its_action_hid_the_cancellation(loop, error):
    entered = asyncio.Event()

    async def action():
        if entered.is_set():
            await asyncio.Event().wait()
        entered.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        if error:
            raise error

    task = asyncio.create_task(loop(action))
    await entered.wait()
    task.cancel()
    await asyncio.wait([task], timeout=3)
    assert task.cancelled()
