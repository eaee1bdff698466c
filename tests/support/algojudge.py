"""AlgoJudge packages as tables of files. Every test asks for twice the number of its group."""

import json

from judgeline.model.base import MIB

CONFIG = {
    "type": "standard-io@1",
    "limits": {"timeMs": 5000, "memoryBytes": 256 * MIB},
    "groups": [
        {"group": 0, "points": 0, "examples": True},
        {"group": 1, "points": 40},
        {"group": 2, "points": 60},
    ],
}


def algojudge(files=None, tests=("0a", "1a", "1b", "2a"), **config):
    """A file that is given as None is left out."""
    table = {"config.yml": json.dumps(CONFIG | config)}
    for name in tests:
        number = int(name.rstrip("abcdefghijklmnopqrstuvwxyz"))
        table |= {f"tests/{name}.in": f"{number}\n", f"tests/{name}.out": f"{2 * number}\n"}
    return {name: text for name, text in (table | (files or {})).items() if text is not None}


def python_program(source):
    return {"source": source, "language": "python3"}
