"""`task.yaml` of an Italian package."""

from typing import Any

from pydantic import Field

from judgeline.errors import PackageError
from judgeline.formats.ioi.pipes import UserIo
from judgeline.formats.ioi.task import (
    PLATFORMS_KEYS,
    Decimals,
    FeedbackLevel,
    Mebibytes,
    Points,
    Seconds,
    TaskName,
)
from judgeline.formats.limits import MAX_TESTS
from judgeline.formats.root import PackageRoot
from judgeline.formats.settings import LenientKeys, read_yaml
from judgeline.model.evaluation import MAX_PROCESSES

FILE = "task.yaml"

_IN_ITALIAN = {
    "name": "nome_breve",
    "title": "nome",
    "time_limit": "timeout",
    "memory_limit": "memlimit",
    "public_testcases": "risultati",
}
_TOKEN_KEYS = (
    *("mode", "max_number", "min_interval", "gen_initial", "gen_number", "gen_interval", "gen_max"),
    *("initial", "gen_time", "total", "max"),
)
_MIXED_KEYS = ("output_only_testcases", "output_optional_testcases")


class TaskYaml(LenientKeys):
    UNUSED = PLATFORMS_KEYS | {
        *(f"token_{key}" for key in _TOKEN_KEYS),
        *("primary_language", "version", "description", "viz_testcases"),
        *("diff", "difficulty", "syllabuslevel"),
    }

    name: TaskName
    title: str = ""
    time_limit: Seconds | None = None
    memory_limit: Mebibytes | None = None
    n_input: int | None = Field(default=None, ge=1, le=MAX_TESTS)
    public_testcases: str | list[int] = ""
    infile: str = "input.txt"
    outfile: str = "output.txt"
    output_only: bool = False
    num_processes: int | None = Field(default=None, ge=1, le=MAX_PROCESSES)
    user_io: UserIo | None = None
    total_value: Points = 100
    score_type: str | None = None
    score_type_parameters: Any = None
    score_precision: Decimals = 0
    feedback_level: FeedbackLevel = "restricted"

    def public_tests(self, count: int) -> set[int]:
        stated = self.public_testcases
        if isinstance(stated, str) and stated.strip().lower() == "all":
            return set(range(count))
        words = stated.replace(",", " ").split() if isinstance(stated, str) else map(str, stated)
        numbers = {str(number): number for number in range(count)}
        try:
            return {numbers[word.lstrip("0") or "0"] for word in words}
        except KeyError:
            cause = f"must be `all`, or numbers from 0 to {count - 1} with commas between them"
            raise PackageError(FILE, f"public_testcases: {cause}") from None


def read_settings(root: PackageRoot) -> TaskYaml:
    if not (document := read_yaml(root, FILE)):
        raise PackageError(
            FILE, "is empty; it must give the task's name, and should give its limits"
        )
    for key, italian in _IN_ITALIAN.items():
        if italian in document:
            value = document.pop(italian)
            if document.setdefault(key, value) != value and key.endswith("_limit"):
                raise PackageError(FILE, f"{italian}: differs from {key}; remove one of the two")
    # For these keys, no value is a choice of its own, and not the default.
    for key in ("infile", "outfile"):
        if key in document and document[key] is None:
            document[key] = ""
    for key in _MIXED_KEYS:
        if document.pop(key, None) not in (None, ""):
            cause = "a task cannot take both a program and answers here; make two tasks of it"
            raise PackageError(FILE, f"{key}: {cause}")
    return TaskYaml.checked(document, root, FILE)
