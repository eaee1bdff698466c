"""An olympiad task's generators and input validators."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pydantic import BaseModel, Field, ValidationError

from judgeline.errors import PackageError
from judgeline.formats.ioi.gen_file import GenFile
from judgeline.formats.ioi.italian_tests import test_name
from judgeline.formats.ioi.programs import IoiPrograms
from judgeline.formats.ioi.tps_settings import read_object
from judgeline.formats.ioi.tps_tests import SUBTASKS_FILE
from judgeline.formats.plan import words_of
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.validators import input_validator
from judgeline.model.base import first_mistake
from judgeline.model.files import File
from judgeline.model.problem import Problem
from judgeline.model.program import Program
from judgeline.model.validators import InputValidator


class _SubtaskValidators(BaseModel):
    validators: list[str] = Field(default_factory=list)


class _StatedValidators(BaseModel):
    global_validators: list[str] = Field(default_factory=list)
    subtask_sensitive_validators: list[str] = Field(default_factory=list)
    subtasks: dict[str, _SubtaskValidators] = Field(default_factory=dict)


def tool_program(programs: IoiPrograms, path: str) -> Program:
    script = programs.root.file(path, "run")
    if path.endswith(".sh"):
        return Program(language="build-script", files=(script.replace(executable=True),))
    if program := programs.standalone(path):
        return program
    language = "Python 2, " * path.endswith((".py", ".py2"))
    raise PackageError(shown(path), f"is in {language}a language that we lack")


def files_named(root: PackageRoot, folder: str, arguments: Iterable[str]) -> tuple[File, ...]:
    """Return the files that a generator's arguments name, as seen from the folder it runs in."""
    names = (name.removeprefix("./") for name in arguments)
    plain = (name for name in names if {"", ".", ".."}.isdisjoint(name.split("/")))
    paths = {name: f"{folder}{name}" for name in plain}
    return tuple(
        root.file(path, name)
        for name, path in paths.items()
        if root.leads_inside(path) and root.is_file(path)
    )


def tps_validators(programs: IoiPrograms, problem: Problem) -> Iterator[InputValidator]:
    root = programs.root
    if not root.is_file(SUBTASKS_FILE):
        return
    try:
        stated = _StatedValidators.model_validate(read_object(root, SUBTASKS_FILE))
        calls = _calls_by_path(_tps_commands(stated, problem))
    except (ValidationError, PackageError) as error:
        reason = error.cause if isinstance(error, PackageError) else shown(first_mistake(error))
        yield InputValidator(path=SUBTASKS_FILE, program=None, skip_reason=reason)
        return
    for path, own in calls.items():
        yield input_validator(path, partial(tool_program, programs), own)


def _tps_commands(
    stated: _StatedValidators, problem: Problem
) -> Iterator[tuple[str, Sequence[int]]]:
    ordinals = {group.name: list(group.ordinals()) for group in problem.scoring.walk()}
    for command in stated.global_validators:
        yield command, range(1, len(problem.tests) + 1)
    for name, subtask in stated.subtasks.items():
        told = (each.replace("{subtask}", name) for each in stated.subtask_sensitive_validators)
        for command in (*told, *subtask.validators):
            yield command, ordinals.get(shown(name), ())


def _calls_by_path(
    commands: Iterable[tuple[str, Sequence[int]]],
) -> dict[str, list[tuple[int, tuple[str, ...]]]]:
    calls: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
    for command, ordinals in commands:
        if words := words_of(command, SUBTASKS_FILE):
            own = calls.setdefault(f"validator/{words[0]}", [])
            own += ((ordinal, words[1:]) for ordinal in ordinals)
    return calls


def italian_validators(
    programs: IoiPrograms, problem: Problem, gen: GenFile | None
) -> Iterator[InputValidator]:
    """The validator is given the input's path and, if there are subtasks, its number from 1."""
    subtasks = enumerate(gen.subtasks if gen else (), start=1)
    arguments = {test_name(n): (str(number),) for number, each in subtasks for n in each.tests}
    for path in programs.sources_in("gen", ("valida", "validator"))[:1]:
        tests = enumerate(problem.tests, start=1)
        calls = ((ordinal, arguments.get(test.name, ())) for ordinal, test in tests)
        yield input_validator(path, partial(tool_program, programs), calls).replace(takes_path=True)
