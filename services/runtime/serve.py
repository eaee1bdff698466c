"""A stage's life: connect, start, wait for a signal, drain."""

import asyncio
import importlib
import signal
from contextlib import AsyncExitStack, suppress

from judgeline.temporary import process_folder
from services.runtime.connecting import connect_to_broker, connect_to_database
from services.runtime.first_samples import start_at_zero
from services.runtime.http import serving
from services.runtime.logs import configure_logs, log
from services.runtime.outages import is_outage, outlasting_outages
from services.runtime.runtime import Runtime
from services.runtime.settings import Settings
from services.stages import STAGES

_FAREWELL_SECONDS = 2
_RENEWALS_IN_A_LEASE = 3


async def serve(stage: str) -> None:
    settings = Settings.read()
    configure_logs(stage, settings.log_level)
    start_at_zero(stage)
    process_folder()  # Removes the temporary files of a predecessor that was killed.
    async with AsyncExitStack() as cleanup:
        runtime = Runtime(stage, settings, cleanup)
        cleanup.callback(runtime.store.close)
        await cleanup.enter_async_context(
            serving(runtime.http, settings.http_host, settings.http_port)
        )
        working = asyncio.create_task(_work(runtime))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, working.cancel)
        try:
            with suppress(asyncio.CancelledError):
                await working
        finally:
            await _stop(runtime)


async def _work(runtime: Runtime) -> None:
    module = importlib.import_module(STAGES[runtime.stage])
    await outlasting_outages(lambda: connect_to_database(runtime.store))
    await outlasting_outages(lambda: connect_to_broker(runtime.bus))
    await module.start(runtime)
    await outlasting_outages(runtime.renew_lease)
    runtime.every(runtime.settings.lease_seconds / _RENEWALS_IN_A_LEASE, runtime.renew_lease)
    runtime.taking_work = True
    log.info("ready")
    await asyncio.Event().wait()


async def _stop(runtime: Runtime) -> None:
    log.info("draining")
    runtime.taking_work = False
    await runtime.consumers.close(_FAREWELL_SECONDS)
    for callback in runtime.on_stop:
        callback()
    await runtime.consumers.drain(runtime.settings.drain_seconds)
    await runtime.stop_periodic_tasks()
    for farewell in (runtime.bus.close(), runtime.store.workers.leave(runtime.id)):
        try:
            await asyncio.wait_for(farewell, _FAREWELL_SECONDS)
        except Exception as error:
            if not (is_outage(error) or isinstance(error, TimeoutError)):
                raise
