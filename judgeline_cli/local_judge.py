"""What the commands that need no servers have in common."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from judgeline.errors import InfrastructureError, InputError
from judgeline.formats.options import LoadOptions
from judgeline.judge import Judge
from judgeline.model.package import Package
from judgeline.model.problem import Problem
from judgeline.model.program import Submission
from judgeline.model.submission_spec import ProgramSpec
from judgeline_cli.options import language_of
from judgeline_cli.output.terminal import clearing_progress, note, warn

_INTERRUPTED_STATUS = 128 + signal.SIGINT
_WARNED = f"{__name__}.warned"


@contextmanager
def open_judge(sandbox: str, slots: int | None) -> Iterator[Judge]:
    """Open a judge, print its warnings, and clean up after Ctrl-C or SIGTERM."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with clearing_progress(), Judge(sandbox, slots) as judge:
            # A command may open a judge for each of many problems.
            if (meta := click.get_current_context().meta).get(_WARNED) != judge.warnings:
                warn(judge.warnings)
                meta[_WARNED] = judge.warnings
            if slots is not None and slots > judge.slots:
                note(f"Using {judge.slots} of {slots} slots: each needs a core of its own.")
            yield judge
    except KeyboardInterrupt:
        note("Interrupted.")
        sys.exit(_INTERRUPTED_STATUS)
    finally:
        signal.signal(signal.SIGTERM, previous)


def read_package(judge: Judge, path: Path, options: LoadOptions) -> Package:
    package = judge.load(path, **options)
    warn(package.warnings)
    return package


def read_submission(
    judge: Judge, problem: Problem, source: Path, language: str | None
) -> Submission:
    if language is None and isinstance(problem.takes, ProgramSpec) and not problem.takes.profile:
        language = language_of(source, problem.takes.languages, judge.catalog)
    elif language is not None and isinstance(problem.takes, ProgramSpec):
        try:
            judge.catalog.get(language)
        except InfrastructureError as error:
            raise click.BadParameter(str(error), param_hint="--language") from error
    try:
        content = judge.blobs.add_file(source)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from error
    return Submission(content=content, language=language, file_name=source.name)
