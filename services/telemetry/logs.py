"""One JSON object for each line on stderr, from our code and from libraries alike."""

import logging
import re
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

log: structlog.stdlib.BoundLogger = structlog.get_logger("judgeline")

_CREDENTIALS = re.compile(r"(?<=://)[^/@\s\"]+@")


def _without_broker_noise(record: logging.LogRecord) -> bool:
    """The broker's client logs every lost connection with a traceback, though only the cause helps.

    RabbitMQ also ends a connection with `noproc` if it asks a queue that is still being made. That
    is routine when stages start together, and whoever asked logs it and tries again.
    """
    if record.exc_info:
        record.msg, record.args = "lost a connection to RabbitMQ: %r", (record.exc_info[1],)
        record.exc_info = None
    return ": noproc" not in record.getMessage().partition("Cannot get a message from ")[2]


def configure_logs(stage: str, level: str) -> None:
    render = structlog.processors.JSONRenderer()

    def as_line(logger: WrappedLogger, method: str, event: EventDict) -> str:
        return _CREDENTIALS.sub("***@", str(render(logger, method, {"stage": stage, **event})))

    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, as_line],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared, structlog.stdlib.add_logger_name],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, as_line],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("aiormq.connection").addFilter(_without_broker_noise)
