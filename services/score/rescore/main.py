"""Wiring."""

from contracts.topology import RESCORE_QUEUE
from services.runtime.consuming import Consumer
from services.runtime.runtime import Runtime
from services.score.rescore.boards import Boards
from services.score.rescore.handler import RescoreHandler
from services.score.rescore.rows import Rows

_SWEEP_SECONDS = 2


async def start(runtime: Runtime) -> None:
    boards = Boards(runtime.store, runtime.marathons, Rows(runtime.store.blobs))
    handler = RescoreHandler(runtime, boards)
    await runtime.consumers.add(RESCORE_QUEUE, Consumer(handler, handler.give_up))
    runtime.every(_SWEEP_SECONDS, handler.sweep)
