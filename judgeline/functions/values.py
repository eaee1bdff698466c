"""Reading a test's JSON text, checking it against the signature, and writing it for a driver."""

import json
import math
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from judgeline.functions.wire import LEFT, RIGHT, WORD_BYTES, Flags, as_text
from judgeline.model.signature import NODE_TYPES, VOID, Method, Signature, element_of

MAX_WORDS = 5_000_000
_BITS = {"integer": 32, "long": 64}
_LARGEST_EXACT_DOUBLE = 2**53 - 1
_QUOTED_CHARACTERS = 40
_JSON_SPELLING = (
    ". Write the value without a name, a string in double quotes, "
    "and true, false and null in lower case"
)
_WANTED = {
    "integer": "an integer of 32 bits",
    "long": "an integer of 64 bits",
    "double": "a finite number",
    "boolean": "true or false",
    "character": "a string of one ASCII character",
    "string": "a string",
    VOID: "null",
}


class Misfit(Exception):
    """A test does not fit the signature. The text says where, and may quote the test."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = ""

    def __str__(self) -> str:
        return f"{self.place} {self.cause}".strip()


@dataclass(frozen=True)
class Call:
    """A test's input, ready for a driver."""

    words: bytes
    result_types: tuple[str, ...]
    """The type of the result, or for a class design that of each call, the constructor's first."""


@dataclass(frozen=True)
class Expected:
    words: bytes
    results: Sequence[object]


def read_call(signature: Signature, text: bytes, *, timed: bool = False) -> Call:
    lines = [line for line in text.split(b"\n") if line.strip()]
    writer = _Writer()
    writer.words.append(0)
    if signature.constructor:
        result_types = _write_design(writer, signature.constructor, signature.methods, lines)
    else:
        function, result_types = signature.methods[0], (signature.result_type,)
        _check_count(function, len(lines), "line")
        for index, line in enumerate(lines):
            with _at(_argument(function, index)):
                writer.write(function.parameters[index].type, _parsed(line))
    writer.words[0] = Flags.TIMED * timed | Flags.WIDE * writer.is_wide
    return Call(writer.words.tobytes(), result_types)


def read_expected(signature: Signature, call: Call, text: bytes) -> Expected:
    writer, types = _Writer(), call.result_types
    with _at("expected"):
        value = _parsed(text)
        if not signature.constructor:
            return Expected(results=[writer.write(types[0], value)], words=writer.words.tobytes())
        if not isinstance(value, list) or len(value) != len(types):
            raise Misfit(f"must be an array of {len(types)} results, one for each call")
    results = []
    for number, (type, result) in enumerate(zip(types, value, strict=True), start=1):
        with _at(f"expected of call {number}"):
            results.append(writer.write(type, result))
    return Expected(writer.words.tobytes(), results)


def _write_design(
    writer: "_Writer", constructor: Method, methods: Sequence[Method], lines: Sequence[bytes]
) -> tuple[str, ...]:
    with _at("input"):
        if len(lines) != 2:
            raise Misfit("must have two lines: the names that are called, and their arguments")
        names, argument_lists = map(_parsed, lines)
        if not isinstance(names, list) or names[:1] != [constructor.name]:
            raise Misfit(f'must start with an array of names whose first is "{constructor.name}"')
        if not isinstance(argument_lists, list) or len(argument_lists) != len(names):
            raise Misfit(f"must have {len(names)} arrays of arguments, one for each name")
    indexes = {method.name: index for index, method in enumerate(methods)}
    result_types = []
    for number, (name, arguments) in enumerate(zip(names, argument_lists, strict=True), start=1):
        with _at(f"call {number}:"):
            if number == 1:
                method = constructor
            elif isinstance(name, str) and name in indexes:
                method = methods[indexes[name]]
                writer.words.append(indexes[name])
            else:
                raise Misfit(f"{_quoted(name)} is not one of the methods")
            if not isinstance(arguments, list):
                raise Misfit(f"the arguments must be an array, not {_quoted(arguments)}")
            _check_count(method, len(arguments), "value")
            for index, argument in enumerate(arguments):
                with _at(_argument(method, index)):
                    writer.write(method.parameters[index].type, argument)
        if number == 1:
            writer.words.append(len(names) - 1)
        result_types.append(method.returns)
    return tuple(result_types)


class _Writer:
    def __init__(self) -> None:
        self.words = array("q")
        self.is_wide = False

    def write(self, type: str, value: Any) -> object:
        """Write a value, and return it as a result would spell it."""
        if len(self.words) > MAX_WORDS:
            raise _too_large()
        if type in _WANTED:
            if not (value is None if type == VOID else self._write_all(type, [value])):
                raise Misfit(f"must be {_WANTED[type]}, not {_quoted(value)}")
            return value
        if value is None and type in NODE_TYPES:
            value = []
        if not isinstance(value, list):
            raise Misfit(f"must be an array, for the type {type}, not {_quoted(value)}")
        if len(self.words) + len(value) > MAX_WORDS:
            raise _too_large()
        if type == "TreeNode":
            return self._write_tree(value)
        self.words.append(len(value))
        return self._write_elements(element_of(type) or "integer", value)

    def _write_elements(self, type: str, values: list[Any]) -> list[object]:
        if not (type in _WANTED and self._write_all(type, values)):
            for index, value in enumerate(values):
                try:
                    values[index] = self.write(type, value)
                except Misfit as misfit:
                    misfit.place = f"[{index}]{misfit.place}"
                    raise
        return values

    def _write_all(self, type: str, values: list[Any]) -> bool:
        """Write values of one plain type in bulk. Return False if any of them does not fit."""
        classes = {value.__class__ for value in values}
        if not values:
            return True
        if type in _BITS and classes == {int}:
            least, greatest, bound = min(values), max(values), 2 ** (_BITS[type] - 1)
            if -bound <= least and greatest < bound:
                self.is_wide |= max(-least, greatest) > _LARGEST_EXACT_DOUBLE
                self.words.fromlist(values)
                return True
        elif type == "boolean" and classes == {bool}:
            self.words.fromlist(values)
            return True
        elif type == "double" and classes <= {int, float}:
            with suppress(OverflowError):
                if all(map(math.isfinite, values)):
                    self.words.frombytes(array("d", values).tobytes())
                    return True
        elif type == "character" and classes == {str}:
            if set(map(len, values)) == {1} and (text := "".join(values)).isascii():
                self.words.fromlist(list(text.encode()))
                return True
        elif type == "string" and classes == {str}:
            with suppress(UnicodeError):
                for data in list(map(str.encode, values)):
                    self.words.append(len(data))
                    self.words.frombytes(data + bytes(-len(data) % WORD_BYTES))
                return True
        return False

    def _write_tree(self, level_order: list[Any]) -> list[object]:
        while level_order and level_order[-1] is None:
            level_order.pop()
        _Writer()._write_elements("integer", [0 if v is None else v for v in level_order])
        # The children of the node that is kth in level order stand at 2k + 1 and 2k + 2.
        nodes = [index for index, value in enumerate(level_order) if value is not None]
        left_at = {index: 2 * rank + 1 for rank, index in enumerate(nodes)}
        if orphan := next((i for rank, i in enumerate(nodes) if i > 2 * rank), None):
            raise Misfit(f"is not a tree in level order: the value at [{orphan}] has no parent")
        self.words.append(bool(nodes))
        waiting = nodes[:1]
        while waiting:
            left = left_at[index := waiting.pop()]
            children = LEFT * (left in left_at) + RIGHT * (left + 1 in left_at)
            self.words.extend((level_order[index], children))
            waiting += (child for child in (left + 1, left) if child in left_at)
        return level_order


def _too_large() -> Misfit:
    return Misfit(f"takes the test past the limit of {MAX_WORDS:,} values")


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text.decode())
    except RecursionError:
        raise Misfit("is nested too deeply") from None
    except ValueError as error:
        start = text.strip()[:_QUOTED_CHARACTERS].decode(errors="replace")
        reason = error.msg if isinstance(error, json.JSONDecodeError) else "Unreadable value"
        advice = _JSON_SPELLING if reason == "Expecting value" else ""
        raise Misfit(f"is not one JSON value ({reason}): {start}{advice}") from None


def _check_count(method: Method, count: int, unit: str) -> None:
    if count != len(method.parameters):
        names = ", ".join(parameter.name for parameter in method.parameters)
        raise Misfit(
            f"{method.name}({names}) takes a {unit} for each argument, "
            f"but is given {count} {unit}{'s' * (count != 1)}"
        )


def _argument(method: Method, index: int) -> str:
    return f"argument {method.parameters[index].name}"


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        misfit.place = f"{place}{'' if misfit.place.startswith('[') else ' '}{misfit.place}".strip()
        raise


def _quoted(value: object) -> str:
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    text = as_text(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
