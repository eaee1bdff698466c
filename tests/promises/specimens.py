"""Specimens of all that can be stored, made from the types that are stored.

No contest leaves every field set, or a record in every passing state. So a sample also has, for
each kind of record, specimens that between them have every field, every member of each union and
every value of each enum. They show that a later release can read these, and mean nothing together.
"""

from contextlib import closing
from datetime import UTC, datetime
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import AwareDatetime, BaseModel, JsonValue, TypeAdapter

from judgeline.analysis.calibration.report import TrialReport
from judgeline.analysis.calibration.trial import ModelOutcome
from judgeline.analysis.complexity.report import ComplexityReport
from judgeline.analysis.complexity.timings import Measurement
from judgeline.model.base import MIB
from judgeline.model.groups import Group
from judgeline.model.package import Package
from judgeline.model.result import Result
from judgeline.runs.result import RunResult
from services.backup.manifest import Manifest
from services.local.data_folder import SavedState
from services.notify.mail import AddressedEmail
from services.notify.runs import Callback
from services.store.documents import Collection
from services.store.leaderboards import Entry
from services.store.outbox import Email
from services.store.store import SharedStore

STORED_AS_JSON = {
    "package": Package,
    "result": Result,
    "run result": RunResult,
    "trial report": TrialReport,
    "trial findings": list[ModelOutcome],
    "analysis report": ComplexityReport,
    "analysis findings": list[Measurement],
    "mailed entries": list[Entry],
    "due email": Email,
    "addressed email": AddressedEmail,
    "callback": Callback,
    "backup manifest": Manifest,
    "state.json": SavedState,
}
"""These lie in blobs, in the bodies of outbox messages, and in files."""

_MOMENT = datetime(2026, 1, 2, 3, 4, 5, 6000, UTC)
_BY_TYPE = {
    str: ["text"],
    bytes: [b"bytes"],
    int: [2],
    float: [1.5],
    bool: [True, False],
    datetime: [_MOMENT],
    AwareDatetime: [_MOMENT],
    JsonValue: [{"key": [1, "text", None]}],
    NoneType: [None],
}
_FIRST_GROUP = Group(name="first", children=(1,), max_score=1)
_URL = "https://example.org"
_BY_NAME = {
    "sha256": "0" * 64,
    "seed": "7",
    "memory_bytes": MIB,
    "stack_bytes": MIB,
    "secret": "a text that is long enough",
    **dict.fromkeys(("url", "urls", "token_url", "cors_origins", "source_hosts"), _URL),
    **dict.fromkeys(("sender", "reply_to"), "judge@example.org"),
}
"""A field with such a name refuses the usual value of its type."""


def collections_by_name(mongo_url):
    with closing(SharedStore(mongo_url)) as shared:
        parts = [*vars(shared).values(), *vars(shared.of("default")).values()]
    return {part.name: part for part in parts if isinstance(part, Collection)}


def document_specimens(mongo_url):
    return {
        name: [each.to_bson() for each in _values_of(collection.document)]
        for name, collection in collections_by_name(mongo_url).items()
    }


def json_specimens():
    return {
        name: TypeAdapter(list[kind]).dump_json(_values_of(kind))
        for name, kind in STORED_AS_JSON.items()
    }


def _values_of(kind, field_name=""):
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _values_of(arguments[0], field_name)
    if origin is Literal:
        return list(arguments)
    if origin in (Union, UnionType):
        return [value for each in arguments for value in _values_of(each, field_name)]
    if origin in (tuple, list):
        places = [_values_of(each, field_name) for each in arguments if each is not Ellipsis]
        return list(map(origin, _side_by_side(places)))
    if origin is dict:
        return [dict([pair]) for pair in _side_by_side(list(map(_values_of, arguments)))]
    if kind in _BY_TYPE:
        special = _BY_NAME.get(field_name)
        return [special] if type(special) is kind else _BY_TYPE[kind]
    if issubclass(kind, Enum):
        return list(kind)
    assert issubclass(kind, BaseModel), kind
    return _records_of(kind)


def _records_of(model):
    # A problem's tree must hold each test once, and a group can require only an earlier one.
    fixed = {}
    if model is Group:
        second = Group(name="second", children=(), max_score=1, requires=("first",))
        fixed = {"children": [(_FIRST_GROUP, second)], "requires": [()]}
    columns = {
        field.alias or name: fixed.get(name) or _values_of(field.annotation, name)
        for name, field in model.model_fields.items()
    }
    rows = _side_by_side(list(columns.values()))
    return [model(**dict(zip(columns, row, strict=True))) for row in rows]


def _side_by_side(columns):
    """Each value is in some row. A short column repeats its last, which is often None."""
    count = max(map(len, columns))
    return [[each[min(row, len(each) - 1)] for each in columns] for row in range(count)]
