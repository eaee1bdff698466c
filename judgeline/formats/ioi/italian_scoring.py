"""An Italian task's scoring, from `gen/GEN` or from CMS's own parameters in `task.yaml`."""

import re
import tomllib
from contextlib import suppress
from itertools import islice
from math import fsum, isclose
from typing import Annotated, get_args

from pydantic import Field, StrictInt, TypeAdapter

from judgeline.errors import PackageError
from judgeline.formats.ioi.gen_file import GEN_FILE, GenFile
from judgeline.formats.ioi.italian_settings import FILE, TaskYaml
from judgeline.formats.ioi.italian_tests import test_name
from judgeline.formats.ioi.scoring import GroupScoreType, Scoring, Subtask, check_size
from judgeline.formats.ioi.task import Points
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import blaming
from judgeline.model.base import Frozen

_KEY = "score_type_parameters"
_TASK_MAKERS_WORDS = {"min": "GroupMin", "sum": "Sum"}
_OTHER_LISTS = ("gen/cases.gen", "gen/gen.toml")
_PLAIN_NAMES = re.compile(r"[0-9|]*+")
_MAX_PATTERN_CHARACTERS = 200
_MAX_PATTERN_GROUPS = 6
_COUNTED_GROUP = re.compile(r"\)\{")


class _Parameters(Frozen):
    max_score: Points
    testcases: Annotated[StrictInt, Field(ge=0)] | str | list[str]
    threshold: float | None = None
    always_show_testcases: bool = False


def read_scoring(root: PackageRoot, settings: TaskYaml, gen: GenFile | None, count: int) -> Scoring:
    stated, decimals = settings.score_type_parameters, settings.score_precision
    has_subtasks = bool(gen and gen.subtasks)
    word = settings.score_type or ("GroupMin" if has_subtasks else "Sum")
    score_type = _TASK_MAKERS_WORDS.get(word.lower(), word)
    if stated is not None and not settings.score_type:
        raise PackageError(FILE, f"{_KEY}: needs a score_type beside it")
    if stated is None and gen is None:
        for file in filter(root.is_file, _OTHER_LISTS):
            raise PackageError(file, "is not read; run task-maker, which writes the subtasks out")
        # CMS refuses such a file, which may have lost its end.
        if settings.model_fields_set.isdisjoint(("n_input", "score_type", "total_value")):
            cause = f"has no n_input or score_type, and there is no {GEN_FILE}"
            root.warn(FILE, f"{cause}, so all the tests share 100 points equally")
    if score_type == "Sum" and stated is not None:
        with blaming(f"{FILE}: {_KEY}"):
            total = count * TypeAdapter(Points).validate_python(stated)
        return Scoring(FILE, total=total, decimals=decimals)
    if score_type == "Sum" and not has_subtasks:
        return Scoring(FILE, total=settings.total_value, decimals=decimals)
    group_type: GroupScoreType
    for group_type in get_args(GroupScoreType):
        if group_type == score_type and stated is not None:
            subtasks = _stated_subtasks(stated, group_type, _names(root, gen), count)
            return Scoring(FILE, subtasks, group_type, decimals=decimals)
        if group_type == score_type != "GroupThreshold" and gen and has_subtasks:
            _check_total(gen, settings.total_value)
            return Scoring(GEN_FILE, _listed_subtasks(gen), group_type, decimals=decimals)
    choices = ("Sum", *get_args(GroupScoreType))
    cause = f"needs {_KEY}" if score_type in choices else f"is not one of {', '.join(choices)}"
    raise PackageError(FILE, shown(f"score_type: {word[:100]!r} {cause}"))


def _check_total(gen: GenFile, total_value: float) -> None:
    """CMS insists on 100 points, and so notices a file that has lost its last subtasks."""
    total = fsum(subtask.points for subtask in gen.subtasks)
    if not (isclose(total, 100) or isclose(total, total_value)):
        raise PackageError(
            GEN_FILE,
            f"its subtasks add up to {total:.10g} points, not {total_value:.10g}. "
            f"If none is missing, say `total_value: {total:.10g}` in {FILE}",
        )


def _listed_subtasks(gen: GenFile) -> list[Subtask]:
    # CMS 1.5 counts subtasks from 1, and so do the tasks' validators.
    names = [each.name or str(number) for number, each in enumerate(gen.subtasks, start=1)]
    by_name = dict(zip(names, gen.subtasks, strict=True))
    subtasks, count = [], 0
    for name, listed in zip(names, gen.subtasks, strict=True):
        held, waiting, numbers = {name}, [listed], []
        while waiting:
            each = waiting.pop()
            numbers += each.tests
            for other in set(each.includes) - held:
                if other not in by_name:
                    raise PackageError(GEN_FILE, f"#STDEP: no subtask is named {other[:100]!r}")
                held.add(other)
                waiting.append(by_name[other])
        check_size(GEN_FILE, 0, count := count + len(numbers))
        subtasks.append(Subtask(name, listed.points, [*map(test_name, sorted(numbers))]))
    return subtasks


def _names(root: PackageRoot, gen: GenFile | None) -> list[str | None]:
    """Return the names that solutions' checks use, which `task.yaml` does not hold."""
    if root.is_file("gen/gen.toml"):
        with suppress(ValueError, RecursionError):
            if isinstance(listed := tomllib.loads(root.text("gen/gen.toml")).get("subtask"), dict):
                return [shown(name) for name in listed]
    return [each.name for each in gen.subtasks] if gen else []


def _stated_subtasks(
    stated: object, score_type: GroupScoreType, names: list[str | None], count: int
) -> list[Subtask]:
    if not isinstance(stated, list) or not stated:
        raise PackageError(FILE, f"{_KEY}: must list the subtasks, each as [points, tests]")
    check_size(FILE, len(stated), 0)
    # CMS sorts the names as text, also when it counts them off.
    tests = dict.fromkeys(sorted(map(test_name, range(count))))
    uncounted = iter(tests)
    keys = ("max_score", "testcases", *["threshold"] * (score_type == "GroupThreshold"))
    subtasks, listed_count = [], 0
    for number, entry in enumerate(stated):
        place = f"{FILE}: {_KEY}.{number}"
        with blaming(place):
            by_key = dict(zip(keys, entry, strict=False)) if isinstance(entry, list) else entry
            parameters = _Parameters.model_validate(by_key)
        if (parameters.threshold is None) == (score_type == "GroupThreshold"):
            raise PackageError(place, "must have a threshold under GroupThreshold, and only there")
        if isinstance(wanted := parameters.testcases, int):
            held = list(islice(uncounted, min(wanted, count)))
            if len(held) < wanted:
                raise PackageError(place, f"counts past the last of the {count} tests")
        else:
            held = _matching(wanted, tests, place)
        check_size(FILE, 0, listed_count := listed_count + len(held))
        name = (names[number] if len(names) == len(stated) else None) or str(number + 1)
        subtasks.append(Subtask(name, parameters.max_score, held, parameters.threshold))
    return subtasks


def _matching(wanted: str | list[str], tests: dict[str, None], place: str) -> list[str]:
    if isinstance(wanted, str) and _PLAIN_NAMES.fullmatch(wanted):
        listed = wanted.split("|")
        wanted = listed if all(name in tests for name in listed) else wanted
    if isinstance(wanted, list):
        for name in wanted:
            if name not in tests:
                raise PackageError(place, shown(f"there is no test {name[:100]!r}"))
        return wanted
    # On names this short, only a pattern with many groups, or with a counted one, can be slow.
    is_involved = wanted.count("(") > _MAX_PATTERN_GROUPS or _COUNTED_GROUP.search(wanted)
    if is_involved or len(wanted) > _MAX_PATTERN_CHARACTERS:
        raise PackageError(place, "the pattern is too involved; list the tests, as in 000|001|002")
    try:
        held = list(filter(re.compile(wanted).match, tests))
    except (re.error, OverflowError) as error:
        raise PackageError(place, shown(f"is no regular expression: {error}")) from error
    if not held:
        raise PackageError(place, shown(f"no test matches {wanted!r}"))
    return held
