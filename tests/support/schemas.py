"""The committed JSON Schemas, as a platform would use them."""

import functools
import json
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMAS = Path(__file__).resolve().parents[2] / "contracts" / "schemas"


@functools.cache
def validator(routing_key):
    return Draft202012Validator(json.loads((SCHEMAS / f"{routing_key}.json").read_text()))
