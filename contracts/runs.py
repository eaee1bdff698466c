"""Runs: code with its own inputs and no stored problem.

An unknown key in a request is refused, since a misspelt `expected` would let any output pass.
"""

import base64
import uuid
from codecs import BOM_UTF8
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    Strict,
    WithJsonSchema,
    model_validator,
)

from contracts.events import Event
from contracts.incoming import Identifier, Incoming, Metadata, ShortText
from judgeline.files.saved_text import clean_string
from judgeline.formats.config_keys import LimitSettings
from judgeline.model.base import GIB, KIB, MIB
from judgeline.model.evaluation import Comparison, Lines, Tokens, Trimmed
from judgeline.model.files import RelativePath
from judgeline.runs.result import RunResult

MAX_TESTS = 100
MAX_FILES = 200
MAX_SOURCE_BYTES = MIB
MAX_CONTENT_BYTES = 16 * MIB
"""The limit on the source, the files, the inputs and the expected outputs together."""
MAX_REQUEST_BYTES = 24 * MIB
"""This leaves room for that much content in base64."""
BASE64_BLANKS = b" \t\r\n"
_MAX_NAME_BYTES = 200

RunState = Literal["queued", "building", "running", "done"]


def _from_base64(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        return base64.b64decode(value.encode().translate(None, BASE64_BLANKS), validate=True)
    except ValueError:
        raise ValueError("is not base64") from None


def _usable_name(name: str) -> str:
    if not name.isprintable() or "\\" in name or len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(f"a name is printable, has no '\\', and at most {_MAX_NAME_BYTES} bytes")
    return name


Base64 = Annotated[
    bytes,
    BeforeValidator(_from_base64),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
"""JSON gives base64, and Python code may give the bytes themselves."""
FileName = Annotated[RelativePath, AfterValidator(_usable_name)]
Argument = Annotated[str, Field(max_length=4 * KIB, pattern=r"^[^\x00]*$")]
_Count = Annotated[int, Strict()]


class _RunKeys(Incoming):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, fields: object) -> object:
        """Many JSON writers give null for a field that was never set."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class RequestedLimits(LimitSettings):
    """The limits of each test. The keys are in camel case, as in an assignment."""

    time_ms: _Count | None = Field(default=None, ge=1, le=30_000)
    """CPU time. The default is 5000."""
    memory_bytes: _Count | None = Field(default=None, ge=MIB, le=2 * GIB)
    """The default is 256 MiB."""
    wall_ms: _Count | None = Field(default=None, ge=1, le=60_000)
    """Elapsed time. The default is twice the CPU time and a second."""
    output_bytes: _Count | None = Field(default=None, ge=1, le=16 * MIB)
    """The size of stdout. The default is 4 MiB."""
    stack_bytes: _Count | None = Field(default=None, ge=64 * KIB, le=2 * GIB)
    """By default the stack may take all the memory."""
    processes: _Count | None = Field(default=None, ge=1, le=256)
    """Threads count too. By default the language decides."""
    file_bytes: _Count | None = Field(default=None, ge=1, le=64 * MIB)
    """The size of each file that the program writes. All of them together have 64 MiB."""


class RequestedComparison(_RunKeys):
    by: Literal["lines", "text", "tokens"] = "lines"
    """`lines` ignores whitespace at the end of each line and of the output, `text` at both ends
    of the output, and `tokens` everywhere.
    """
    tolerance: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The absolute or relative error that a number may have. It implies `tokens`."""

    @model_validator(mode="after")
    def _tolerance_needs_tokens(self) -> Self:
        if self.tolerance is not None and "by" in self.model_fields_set and self.by != "tokens":
            raise ValueError("a tolerance goes only with 'tokens'")
        return self

    def rule(self) -> Comparison:
        if self.by == "tokens" or self.tolerance is not None:
            return Tokens(absolute_tolerance=self.tolerance, relative_tolerance=self.tolerance)
        return Lines() if self.by == "lines" else Trimmed()


class RequestedTest(_RunKeys):
    stdin: str | None = None
    """Its line ends become line feeds, and a byte order mark is dropped."""
    stdin_base64: Base64 | None = None
    """The input as exact bytes, instead of `stdin`."""
    expected: str | None = None
    """Without it, any output passes."""
    expected_base64: Base64 | None = None

    @model_validator(mode="after")
    def _has_each_once(self) -> Self:
        for name in ("stdin", "expected"):
            if {name, f"{name}_base64"} <= self.model_fields_set:
                raise ValueError(f"give {name} or {name}_base64, not both")
        return self

    def contents(self) -> tuple[bytes | None, bytes | None]:
        """Return the input and the expected output."""
        stdin = self.stdin_base64 if self.stdin is None else clean_string(self.stdin)
        expected = self.expected_base64 if self.expected is None else clean_string(self.expected)
        # An output is compared without its byte order mark.
        return stdin, expected and expected.removeprefix(BOM_UTF8)


class RunRequested(_RunKeys):
    """Asks for a program to be built once, and run on each of its own inputs.

    The same `run_id` with the same content runs once.
    """

    run_id: Identifier = Field(default_factory=lambda: uuid.uuid4().hex)
    """Over HTTP the server makes one if it is left out. A message on the broker must have it."""
    language: ShortText
    source: str | None = None
    source_base64: Base64 | None = None
    files: dict[FileName, Base64] = Field(default_factory=dict, max_length=MAX_FILES)
    """These lie beside the source in the build, and in the working folder of each test."""
    compile_files: bool = True
    """Whether those of the files that are in the language are compiled with the source."""
    scripts: bool = False
    """Whether the bash scripts `compile` and `run` among the files take the place of a source."""
    compiler_options: tuple[ShortText, ...] = Field(default=(), max_length=64)
    arguments: tuple[Argument, ...] = Field(default=(), max_length=256)
    limits: RequestedLimits = RequestedLimits()
    tests: tuple[RequestedTest, ...] = Field(
        default=(RequestedTest(),), min_length=1, max_length=MAX_TESTS
    )
    compare: RequestedComparison = RequestedComparison()
    stderr_to_stdout: bool = False
    metadata: Metadata = None
    """The platform's own data, which comes back with the result."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        count = 2 - [self.source, self.source_base64].count(None)
        if self.scripts and (count or "run" not in self.files):
            raise ValueError("with scripts, give a file named run, and no source")
        if not self.scripts and count != 1:
            raise ValueError("give exactly one of source and source_base64")
        return self


class RunStatus(RunResult):
    """A run, with its result once `state` is `done`."""

    run_id: str
    state: RunState
    waiting_for: str | None = None
    """This is set when something other than a backlog holds the run up."""
    language: str
    """The id of the toolchain."""
    metadata: JsonValue
    created_at: datetime
    finished_at: datetime | None


class RunFinished(Event, RunStatus):
    """A run has ended. Outputs are truncated further if the message would be over 8 MiB."""

    routing_key = "run.finished"


class RunRefused(Event):
    """A `run.requested` was refused. The id and metadata are there if they could be read."""

    routing_key = "run.refused"

    run_id: str | None
    metadata: JsonValue
    field: str | None
    """The first field that is wrong. It is null when the body as a whole is wrong."""
    reason: str
