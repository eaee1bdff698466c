"""The public messages, with their JSON Schemas and the AsyncAPI document."""

import ast
import inspect
import itertools
import sys
from functools import cache
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from contracts import background_jobs as jobs
from contracts import events, runs, topology
from contracts.emails import ExternalEmail
from contracts.incoming import SubmissionReceived
from contracts.topcoder import TopcoderSubmission
from judgeline.assignment.overlay import Assignment

_SCHEMA = "#/components/schemas/{model}"


class Message(NamedTuple):
    exchange: str
    routing_key: str
    model: type[BaseModel]

    @property
    def is_incoming(self) -> bool:
        return self.exchange == topology.IN_EXCHANGE


MESSAGES = (
    Message(topology.IN_EXCHANGE, topology.SUBMISSION_RECEIVED, SubmissionReceived),
    Message(topology.IN_EXCHANGE, topology.TOPCODER_SUBMISSION_RECEIVED, TopcoderSubmission),
    Message(topology.IN_EXCHANGE, topology.TRIAL_REQUESTED, jobs.TrialRequested),
    Message(topology.IN_EXCHANGE, topology.ANALYSIS_REQUESTED, jobs.AnalysisRequested),
    Message(topology.IN_EXCHANGE, topology.RUN_REQUESTED, runs.RunRequested),
    *(
        Message(topology.EVENTS_EXCHANGE, model.routing_key, model)
        for model in (
            events.SubmissionProgress,
            events.SubmissionJudged,
            events.SubmissionFailed,
            events.SubmissionRefused,
            events.SubmissionDecided,
            events.LeaderboardUpdated,
            events.DatabaseRestored,
            runs.RunFinished,
            runs.RunRefused,
            jobs.TrialFinished,
            jobs.AnalysisFinished,
            ExternalEmail,
        )
    ),
)
_SOURCES = ("source", "source_base64", "source_url")


class _Published(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """Mark every field that we send as required, except those that a view may leave out."""
        if self.mode == "serialization":
            return field.get("serialization_exclude_if") is None
        return super().field_is_required(field, total)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        if self.mode == "serialization":
            # A later version may add fields.
            made.pop("additionalProperties", None)
        if "properties" in made:
            model = schema["cls"]
            for name, text in field_docstrings(model).items():
                if field := model.model_fields.get(name):
                    made["properties"][field.alias or name]["description"] = text
        return made


def field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Read each field's docstring from the source.

    Pydantic can do this itself, but only by parsing the source at every stage's start.
    """
    found: dict[str, str] = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        found |= _docstrings_by_class(base.__module__)[base.__name__]
    return found


@cache
def _docstrings_by_class(module: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for definition in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(definition, ast.ClassDef):
            fields = found[definition.name] = {}
            for pair in itertools.pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        fields[name] = inspect.cleandoc(text)
    return found


def schema_of(message: Message, ref_template: str = "#/$defs/{model}") -> dict[str, Any]:
    """Return a message's schema, with the models that it refers to under `$defs`."""
    mode: Literal["validation", "serialization"]
    mode = "validation" if message.is_incoming else "serialization"
    options: dict[str, Any] = {"ref_template": ref_template, "schema_generator": _Published}
    schema = message.model.model_json_schema(mode=mode, **options)
    if message.model is SubmissionReceived:
        # Validators check the single source and the assignment, so the model's fields show neither.
        schema["oneOf"] = [
            {"required": [name], "properties": {name: {"type": "string"}}} for name in _SOURCES
        ]
        assignment = Assignment.model_json_schema(**options)
        schema["$defs"] |= assignment.pop("$defs") | {"Assignment": assignment}
        reference = {"$ref": ref_template.format(model="Assignment")}
        schema["properties"]["assignment"]["anyOf"] = [reference, {"type": "null"}]
    return schema


def json_schemas() -> dict[str, dict[str, Any]]:
    """Return the JSON Schema of every public message, by its routing key."""
    return {
        message.routing_key: {"$schema": _Published.schema_dialect} | schema_of(message)
        for message in MESSAGES
    }


def asyncapi() -> dict[str, Any]:
    """Return the AsyncAPI document.

    Its operations are named from Judgeline's side, so it receives what a platform sends.
    """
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
