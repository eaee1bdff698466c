"""The base class of every record, and the units of size."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: object) -> Self:
        """Return a validated copy. Unlike `model_copy`, this does not copy cached properties."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self).model_validate(fields | changes)


_SETS_OF_FIELDS: dict[frozenset[str], set[str]] = {}


class Numerous(Frozen):
    """A record that a problem has for each test, and so up to 100,000 times.

    Pydantic gives every record a set of the fields that were stated, which is half of its memory.
    These share equal sets. That is safe because a frozen record never changes its own.
    """

    def model_post_init(self, _: object, /) -> None:
        stated = self.__pydantic_fields_set__
        shared = _SETS_OF_FIELDS.setdefault(frozenset(stated), stated)
        object.__setattr__(self, "__pydantic_fields_set__", shared)


def is_unset(value: object) -> bool:
    """An `exclude_if` for a field that must not change the dumps from which keys are made."""
    return value is None or value is False or value == ()


# Pydantic's own words for these speak of our classes.
_CAUSES = {
    "extra_forbidden": "unknown key",
    "model_type": "must be an object, with keys and values",
    "tuple_type": "must be a list, in square brackets",
}


def cause_of(mistake: ErrorDetails) -> str:
    return _CAUSES.get(mistake["type"]) or mistake["msg"].removeprefix("Value error, ")


def first_mistake(error: ValidationError) -> str:
    """Describe the first mistake as `key.below: cause`, for the person who wrote the value."""
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))[:200]
    cause = cause_of(first)
    return f"{key}: {cause}" if key else cause
