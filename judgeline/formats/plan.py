"""What must be done to make a package complete, in terms that no format owns.

A format's planner reads the package and runs nothing. `judgeline/testdata/` carries the plan out on
a copy, in the order of `Plan`'s fields. All paths are relative to the package.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from judgeline.errors import PackageError
from judgeline.formats.root import shown
from judgeline.model.files import Blob, File
from judgeline.model.program import Program

RUN_GENERATE = "`judgeline generate PROBLEM --out DIR` writes a complete copy of the package"
"""Every refusal of a package whose tests we could generate says this."""


@dataclass(frozen=True)
class Tool:
    """A generator or a solution, with the path by which messages name it."""

    path: str
    program: Program


@dataclass(frozen=True)
class Generate:
    """One run of a generator."""

    generator: Tool
    arguments: tuple[str, ...]
    inputs: tuple[str, ...]
    """The files that the run must make."""
    uses_stdout: bool = True
    """Whether standard output is the one input, unless the generator writes that as a file."""
    written: Mapping[str, str] = field(default_factory=dict)
    """Where each file goes that the generator may write in its working folder."""
    given: tuple[File, ...] = ()
    """The files that it finds there."""
    retries: tuple[tuple[str, ...], ...] = ()
    """Further arguments, which are tried in turn while the generator crashes."""
    header: bytes = b""
    footer: bytes = b""
    """These two are put around its standard output."""


@dataclass(frozen=True)
class Solve:
    """Making a test's answer, unless an earlier step has."""

    test: str
    """The name that the format's loader gives the test."""
    input: str
    answer: str
    solution: Tool | None
    """Without a solution, the answer is an empty file."""


@dataclass
class Plan:
    outdated: set[str] = field(default_factory=set)
    """The files and folders of the original that are not copied."""
    runs: list[Generate] = field(default_factory=list)
    files: dict[str, Blob] = field(default_factory=dict)
    answers: list[Solve] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    """Each link's destination. A link is only made if its destination has been."""
    hashes: dict[str, str] = field(default_factory=dict)
    """The SHA-256 that the package states for a file."""
    hashes_file: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.runs or self.files or self.answers or self.links)


def words_of(command: str, file: str) -> tuple[str, ...]:
    """Split a command as a shell would, but expand nothing."""
    try:
        if "\0" in command:
            raise ValueError("A NUL character")
        return tuple(shlex.split(command))
    except ValueError as error:
        cause = f"cannot read the command {command[:200]!r}: {str(error).lower()}"
        raise PackageError(shown(file), shown(cause)) from error
