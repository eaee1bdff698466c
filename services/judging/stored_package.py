"""A package as the JSON that is stored, written and read a test at a time to spare memory."""

import io
import json

from judgeline.model.package import Package
from judgeline.model.problem import Test

_TESTS = b'"problem":{"tests":['


def package_json(package: Package) -> bytes:
    """It is what `model_dump_json` gives, but no second copy of the tests is made on the way."""
    no_tests = {"phases": {"__all__": {"problem": {"tests": {"__all__"}}}}}
    first, *others = package.model_dump_json(exclude=no_tests).encode().split(_TESTS)
    written = io.BytesIO()
    written.write(first)
    for phase, rest in zip(package.phases, others, strict=True):
        written.write(_TESTS)
        for place, test in enumerate(phase.problem.tests):
            written.write(b"," * bool(place) + test.model_dump_json().encode())
        written.write(rest)
    return written.getvalue()


def read_package(stored: str) -> Package:
    """Makes each test as it is parsed. A tree of the whole JSON would treble the memory."""
    return Package.model_validate(json.loads(stored, object_hook=_as_test_if_it_is_one))


def _as_test_if_it_is_one(fields: dict[str, object]) -> object:
    # No mapping whose keys an author chooses holds both text and mappings.
    if isinstance(fields.get("jury_environment"), dict) and isinstance(fields.get("name"), str):
        return Test.model_validate(fields)
    return fields
