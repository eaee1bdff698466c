"""RabbitMQ users and the bounds on their queues, as a definitions file that the broker imports."""

import base64
import hashlib
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from contracts.topology import (
    DEFAULT_PLATFORM,
    EVENTS_EXCHANGE,
    IN_EXCHANGE,
    LISTENER_PREFIX,
    NAME_RULE,
    PLATFORM_NAME,
    broker_name,
)
from judgeline.errors import InputError
from judgeline.model.base import GIB, MIB

MAX_QUEUE_MESSAGES = 100_000
_LISTENER_BYTES, _INGEST_BYTES = 256 * MIB, GIB
_INGEST_QUEUES = r"^judgeline\.(platform\.[^.]+\.)?ingest(\..+)?$"
# As a prefix of queues, these would reach ours or the broker's own.
_RESERVED_LABELS = ("judgeline", "amq")
# The broker and aio-pika give these random names to a queue that is declared without one.
_UNNAMED_QUEUE = r"amq\.gen-.+|amq_[0-9a-f]+"
_SALT_BYTES = 4


def new_secret() -> str:
    # The leading letter keeps configuration parsers from reading the secret as a number.
    return "j" + secrets.token_hex(24)


@dataclass(frozen=True)
class BrokerUser:
    name: str
    password: str
    configure: str = ".*"
    write: str = ".*"
    read: str = ".*"
    queue_prefix: str | None = None
    """How the names of a platform's user's queues begin. A stage's user has none."""

    @classmethod
    def for_platform(cls, platform: str, label: str, password: str) -> Self:
        """Makes a user that can only submit to that platform, and listen to it on its own queues.

        The label tells a platform's users apart. It alone is the prefix of a queue of `default`.
        """
        if not re.fullmatch(PLATFORM_NAME, platform) or not re.fullmatch(PLATFORM_NAME, label):
            raise InputError(NAME_RULE)
        if platform != DEFAULT_PLATFORM:
            name = f"judgeline.{platform}.{label}"
            prefix = broker_name(LISTENER_PREFIX, platform)
        elif label in _RESERVED_LABELS:
            raise InputError(f"a user's name is not {' or '.join(_RESERVED_LABELS)}")
        else:
            name, prefix = f"judgeline-{label}", f"{label}."
        own = f"{re.escape(prefix)}.+|{_UNNAMED_QUEUE}"
        return cls(
            name=name,
            password=password,
            configure=f"^({own})$",
            write=f"^({own}|{re.escape(broker_name(IN_EXCHANGE, platform))})$",
            read=f"^({own}|{re.escape(broker_name(EVENTS_EXCHANGE, platform))})$",
            queue_prefix=prefix,
        )


def definitions(virtual_host: str, *users: BrokerUser) -> dict[str, object]:
    """Importing the result sets these users' passwords and permissions, and bounds their queues."""
    return {
        "users": [
            {
                "name": user.name,
                "password_hash": _salted_hash(user.password),
                "hashing_algorithm": "rabbit_password_hashing_sha256",
                "tags": [],
            }
            for user in users
        ],
        "permissions": [
            {
                "user": user.name,
                "vhost": virtual_host,
                "configure": user.configure,
                "write": user.write,
                "read": user.read,
            }
            for user in users
        ],
        # An operator policy adds to a queue's own policy, and no argument of the queue lifts it.
        "parameters": [
            {"vhost": virtual_host, "component": "operator_policy", "name": name, "value": policy}
            for name, policy in _bounds(users)
        ],
    }


def _bounds(users: tuple[BrokerUser, ...]) -> Iterator[tuple[str, dict[str, object]]]:
    """A full queue rejects what is new, so the sender learns of it and nothing older is lost."""

    def policy(pattern: str, kind: str, limits: dict[str, object]) -> dict[str, object]:
        return {"pattern": pattern, "apply-to": kind, "priority": 0, "definition": limits}

    full = {"max-length": MAX_QUEUE_MESSAGES, "overflow": "reject-publish"}
    listeners = {"max-length-bytes": _LISTENER_BYTES}
    yield (
        "judgeline.ingest",
        policy(_INGEST_QUEUES, "queues", full | {"max-length-bytes": _INGEST_BYTES}),
    )
    for user in users:
        if user.queue_prefix:
            yield f"{user.name}.queues", policy(user.configure, "queues", full | listeners)
            # A policy with a key that streams lack would not bind them at all.
            yield f"{user.name}.streams", policy(user.configure, "streams", {**listeners})


def _salted_hash(password: str) -> str:
    salt = secrets.token_bytes(_SALT_BYTES)
    return base64.b64encode(salt + hashlib.sha256(salt + password.encode()).digest()).decode()
