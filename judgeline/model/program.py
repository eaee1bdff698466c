"""A submission on its way to a run: as sent, as admitted, as built."""

from typing import Annotated, Literal

from pydantic import Field

from judgeline.model.base import Frozen, is_unset
from judgeline.model.files import Blob, File
from judgeline.model.signature import Signature
from judgeline.model.verdict import Verdict

USUAL_ARCHITECTURE = "x86_64"
TIMING_PROFILE = "timing"
"""In this toolchain profile, a runtime may give up its top speed for an even one."""


class Submission(Frozen):
    """One upload: a source file, an answer, or a zip of either."""

    content: Blob
    language: str | None = None
    file_name: str | None = None


class GraderFiles(Frozen):
    """Which of a program's files are the jury's, by name."""

    sources: tuple[str, ...]
    """These are compiled apart, so that the submission cannot read them."""
    beside: tuple[str, ...] = ()
    """The jury's other files, such as headers, which both sides see."""


class Program(Frozen):
    """Source code, a participant's or the jury's."""

    kind: Literal["program"] = "program"
    language: str
    """A toolchain id."""
    files: tuple[File, ...] = Field(min_length=1)
    entry_point: str | None = None
    """The file or class to start, where the toolchain's own rule should not choose."""
    profile: str | None = None
    """A variant of the toolchain's commands, such as `marathon`."""
    grader: GraderFiles | None = Field(default=None, exclude_if=lambda grader: grader is None)
    function: Signature | None = Field(default=None, exclude_if=is_unset)
    """If it is set, the one file is built with a driver that calls this function."""
    main_source: str | None = Field(default=None, exclude_if=is_unset)
    """If it is set, the compiler is given only this file, and the others merely lie beside it."""
    has_exact_data: bool = Field(default=False, exclude_if=is_unset)
    """Whether the files that are not code keep their bytes, instead of being cleaned as text."""
    compiler_options: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    """More arguments for the compiler, which whoever made the program has checked."""
    unquoted_file: str | None = Field(default=None, exclude_if=is_unset)
    """A source of the jury's whose lines are taken out of the compiler's log."""


class Answers(Frozen):
    """A participant's output files, each named after its test."""

    kind: Literal["answers"] = "answers"
    by_test_name: dict[str, Blob]


class Rejection(Frozen):
    """A verdict reached before any test."""

    kind: Literal["rejection"] = "rejection"
    verdict: Verdict
    detail: str
    log: str = ""
    timed_out: bool = Field(default=False, exclude_if=is_unset)
    """Whether a build passed its time limit."""


class Executable(Frozen):
    """What a build produced."""

    kind: Literal["executable"] = "executable"
    language: str
    files: tuple[File, ...]
    entry_point: str | None = None
    profile: str | None = None
    log: str = ""
    cpu_features: tuple[str, ...] = ()
    """What a processor must offer, when the build was tuned to the machine that made it."""


def is_usual_architecture(architecture: str) -> bool:
    """An `exclude_if`, so that only other processors change what is stored."""
    return architecture == USUAL_ARCHITECTURE


class Runnable(Frozen):
    """Everything that running a submission's tests needs, beside the problem."""

    kind: Literal["runnable"] = "runnable"
    entry: Annotated[Executable | Answers, Field(discriminator="kind")]
    architecture: str = Field(default=USUAL_ARCHITECTURE, exclude_if=is_usual_architecture)
    """The pipeline notes that of the builder, and runs the tests only on the same."""
    jury: tuple[Executable, ...] = ()
    """The jury's built programs, in the order of `Problem.jury_programs`."""
    files: tuple[File, ...] = ()
    """The submitted and included files, for the working folder. A lone source is left out."""
