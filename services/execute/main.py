"""Wiring."""

from services.execute.handler import ExecuteHandler
from services.runtime.runtime import Runtime
from services.runtime.worker import Worker
from services.store.judgings import Stage


async def start(runtime: Runtime) -> None:
    worker = Worker(runtime, Stage.EXECUTE)
    worker.serve(ExecuteHandler(runtime, worker))
