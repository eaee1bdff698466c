"""The AsyncAPI document. Its operations are Judgeline's: it receives what a platform sends."""

from importlib.metadata import version
from typing import Any

from contracts.json_schemas import MESSAGES, Message, schema_of

_SCHEMA = "#/components/schemas/{model}"


def asyncapi() -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    for message in MESSAGES:
        schema = schema_of(message, _SCHEMA)
        schemas |= schema.pop("$defs", {}) | {message.model.__name__: schema}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Judgeline",
            "version": version("judgeline"),
            "description": "Delivery is at least once. A repeat has the same AMQP message id.",
        },
        "defaultContentType": "application/json",
        "channels": {message.routing_key: _channel(message) for message in MESSAGES},
        "operations": {
            message.routing_key: {
                "action": "receive" if message.is_incoming else "send",
                "channel": {"$ref": f"#/channels/{message.routing_key}"},
                "bindings": {"amqp": {"deliveryMode": 2, "bindingVersion": "0.3.0"}},
            }
            for message in MESSAGES
        },
        "components": {"schemas": dict(sorted(schemas.items()))},
    }


def _channel(message: Message) -> dict[str, Any]:
    name = message.model.__name__
    exchange = {"name": message.exchange, "type": "topic", "durable": True, "autoDelete": False}
    return {
        "address": message.routing_key,
        "messages": {name: {"payload": {"$ref": _SCHEMA.format(model=name)}}},
        "bindings": {"amqp": {"is": "routingKey", "exchange": exchange, "bindingVersion": "0.3.0"}},
    }
