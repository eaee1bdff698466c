"""Where older documents are brought up to date, as they are read.

A new field with a default needs nothing here. For any other change, raise `FORMAT_VERSION` and add
a step for each collection that changed. A field that queries filter on must keep its name and
meaning, or be rewritten in the database when the stages start.

An update of some fields leaves a document's format as it was, so a step must pass over a field that
already has its new form. `format_mark` keeps earlier releases off the database as a whole.
"""

from collections.abc import Callable
from typing import Any

from judgeline.errors import InfrastructureError

FORMAT_VERSION = 2
"""Format 2 only adds to format 1, so it needs no step. Release 0.1.0 would misread what it adds."""

Bson = dict[str, Any]

STEPS: dict[tuple[str, int], Callable[[Bson], Bson]] = {}
"""The step for a collection and a format turns such a document into one of the next format."""


def up_to_date(collection: str, document: Bson) -> Bson:
    if document["format"] > FORMAT_VERSION:
        raise InfrastructureError(
            "newer_format", f"{collection} holds data of a newer Judgeline; upgrade this stage"
        )
    for version in range(document["format"], FORMAT_VERSION):
        if step := STEPS.get((collection, version)):
            document = step(document)
    return document
