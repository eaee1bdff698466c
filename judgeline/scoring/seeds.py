"""The name of a marathon's test.

Stored results have no other mark of a seed, so this name is a part of the stored format.
"""

import re

from judgeline.model.result import TestResult

_PREFIX = "seed "
_NAME = re.compile(f"{_PREFIX}[0-9]+")


def seed_name(seed: int) -> str:
    return f"{_PREFIX}{seed}"


def is_seed(test: TestResult) -> bool:
    """Authors may give other tests such a name too, but those have a maximum score."""
    return test.max_score is None and bool(_NAME.fullmatch(test.name or ""))
