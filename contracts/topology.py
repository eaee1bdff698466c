"""The exchanges and queues. Every queue that holds work is a durable quorum queue.

Each platform has a set of its own. The names here are those of the platform `default`, and
`broker_name` gives another's.
"""

import re

from pydantic import BaseModel, ConfigDict, Field

from contracts.job_messages import Lane
from judgeline.model.program import USUAL_ARCHITECTURE, is_usual_architecture

DEFAULT_PLATFORM = "default"
PLATFORM_NAME = r"^[a-z][a-z0-9_-]{0,39}$"
"""A name has no dot, so one platform's prefix can never be the start of another's."""
NAME_RULE = "a name is a small letter, then up to 39 small letters, digits, '-' or '_'"
_PLATFORM_PREFIX = re.compile(r"judgeline\.(?:platform\.([^.]+)\.)+")

IN_EXCHANGE = "judgeline.in"
EVENTS_EXCHANGE = "judgeline.events"
FEED_EXCHANGE = "judgeline.feed"
"""Reaches the feed alone, with an event that a listener's queue has rejected."""
SUBMISSION_RECEIVED = "submission.received"
TOPCODER_SUBMISSION_RECEIVED = "marathonmatch.submission.received"
TRIAL_REQUESTED = "trial.requested"
ANALYSIS_REQUESTED = "analysis.requested"
RUN_REQUESTED = "run.requested"
WAKE_UPS_EXCHANGE = "judgeline.wake-ups"
"""Tells each copy of ingest, through a queue that ends with its connection, that a run has ended.

All platforms share it, and the routing key is the platform's name.
"""

INGEST_QUEUE = "judgeline.ingest"
TRIALS_QUEUE = "judgeline.ingest.trials"
ANALYSES_QUEUE = "judgeline.ingest.analyses"
RUNS_QUEUE = "judgeline.ingest.runs"
TIMED_QUEUE = "judgeline.timed"
"""Receives the timed runs of the jury's solutions, for a version that waits for its limit."""
RESCORE_QUEUE = "judgeline.rescore"
NOTIFY_QUEUE = "judgeline.notify"
FEED_QUEUE = "judgeline.feed"
"""A copy of every event, on its way to `/v1/events`."""
SET_ASIDE_QUEUE = "judgeline.set-aside"
LISTENER_PREFIX = "judgeline.own."
"""A platform other than `default` names its own queues so. No queue of ours begins with this."""

BINDINGS = {
    INGEST_QUEUE: ((IN_EXCHANGE, SUBMISSION_RECEIVED), (IN_EXCHANGE, TOPCODER_SUBMISSION_RECEIVED)),
    TRIALS_QUEUE: ((IN_EXCHANGE, TRIAL_REQUESTED),),
    ANALYSES_QUEUE: ((IN_EXCHANGE, ANALYSIS_REQUESTED),),
    RUNS_QUEUE: ((IN_EXCHANGE, RUN_REQUESTED),),
    FEED_QUEUE: ((EVENTS_EXCHANGE, "#"), (FEED_EXCHANGE, "#")),
}

MAX_DELIVERIES = 12
"""A message that has killed this many processes is given up on.

It is also the broker's limit of deliveries, past which a message makes a detour through
`SET_ASIDE_QUEUE`.
"""

QueueArguments = dict[str, str | int]


def broker_name(name: str, platform: str) -> str:
    """Returns what the broker calls the platform's queue or exchange."""
    if platform == DEFAULT_PLATFORM:
        return name
    return f"judgeline.platform.{platform}.{name.removeprefix('judgeline.')}"


def split_name(name_in_broker: str) -> tuple[str, str]:
    """Undoes `broker_name`. The name that it returns never points into another platform."""
    if prefix := _PLATFORM_PREFIX.match(name_in_broker):
        return f"judgeline.{name_in_broker[prefix.end() :]}", prefix[1]
    return name_in_broker, DEFAULT_PLATFORM


def policy_queue(lane: Lane) -> str:
    return f"judgeline.policy.{lane}"


def score_queue(lane: Lane) -> str:
    return f"judgeline.score.{lane}"


def fixed_queues() -> list[str]:
    """Returns the queues that belong to no route, and that delay no retries."""
    of_lanes = (queue(lane) for queue in (policy_queue, score_queue) for lane in Lane)
    return [*BINDINGS, *of_lanes, TIMED_QUEUE, RESCORE_QUEUE, NOTIFY_QUEUE, SET_ASIDE_QUEUE]


def retry_queue(delay_ms: int) -> str:
    """Name the queue that delays retries, and the exchange in front of it.

    Each delay has a queue of its own, because only the message at the head of a queue can expire.
    Each platform has its own too, because a few messages whose target is full stop all the rest.
    """
    return f"judgeline.retry.{delay_ms}ms"


class Route(BaseModel):
    """What a worker must offer to take some work.

    Each route has a queue, made when first needed.
    """

    model_config = ConfigDict(frozen=True)

    stage: str
    lane: Lane
    problem_type: str
    toolchains: tuple[str, ...]
    architecture: str = Field(default=USUAL_ARCHITECTURE, exclude_if=is_usual_architecture)
    """This binds only execute, since any builder can build."""

    @property
    def queue(self) -> str:
        toolchains = "+".join(self.toolchains) or "none"
        suffix = "" if is_usual_architecture(self.architecture) else f"@{self.architecture}"
        return f"judgeline.{self.stage}.{self.lane}.{self.problem_type}.{toolchains}{suffix}"


# The broker may drop a message that it dead-letters, unless both the strategy and the overflow are
# set.
_DEAD_LETTERS: QueueArguments = {
    "x-dead-letter-exchange": "",
    "x-dead-letter-strategy": "at-least-once",
    "x-overflow": "reject-publish",
}


def queue_arguments(name_in_broker: str) -> QueueArguments:
    queue, platform = split_name(name_in_broker)
    if queue in (SET_ASIDE_QUEUE, FEED_QUEUE):
        return {"x-queue-type": "quorum", "x-delivery-limit": -1}
    return _DEAD_LETTERS | {
        "x-queue-type": "quorum",
        "x-delivery-limit": MAX_DELIVERIES,
        "x-dead-letter-routing-key": broker_name(SET_ASIDE_QUEUE, platform),
    }


def retry_arguments(delay_ms: int) -> QueueArguments:
    """An expired message goes to the queue that its routing key names."""
    return _DEAD_LETTERS | {"x-queue-type": "quorum", "x-message-ttl": delay_ms}
