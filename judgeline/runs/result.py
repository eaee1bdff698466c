"""How a run ended. Its sender wrote the tests, so nothing in it is secret."""

import base64
from collections.abc import Mapping
from typing import Self

from pydantic import Field

from judgeline.model.base import Frozen
from judgeline.model.outcome import Outcome, TestOutcome
from judgeline.model.result import Result, Status

_BYTE_ORDER_MARK = "\ufeff"


class RunTestResult(Frozen):
    verdict: str
    message: str
    exit_code: int | None
    """It is null if a signal ended the program."""
    signal: int | None
    stdout: str
    """Bytes that are not UTF-8 appear as U+FFFD, and a leading byte order mark is left out."""
    stderr: str
    stdout_base64: str | None = Field(default=None, exclude_if=lambda exact: exact is None)
    """The exact bytes. They are given only if `stdout` differs from them."""
    stderr_base64: str | None = Field(default=None, exclude_if=lambda exact: exact is None)
    stdout_truncated: bool
    """Whether the program wrote more than is kept. The verdict rests on all that it wrote."""
    stderr_truncated: bool
    time_ms: int
    wall_ms: int
    memory_bytes: int | None

    @classmethod
    def of(cls, outcome: TestOutcome) -> Self:
        capture = outcome.capture
        assert capture is not None, "a run's problem asks for a capture"
        stdout, stdout_base64 = _as_text(capture.stdout)
        stderr, stderr_base64 = _as_text(capture.stderr)
        return cls(
            **capture.model_dump(exclude={"stdout", "stderr"}),
            verdict=outcome.verdict,
            message=outcome.message,
            stdout=stdout,
            stderr=stderr,
            stdout_base64=stdout_base64,
            stderr_base64=stderr_base64,
            time_ms=outcome.time_ms,
            memory_bytes=outcome.memory_bytes,
        )

    @property
    def exact_stdout(self) -> bytes:
        return _exact(self.stdout, self.stdout_base64)

    @property
    def exact_stderr(self) -> bytes:
        return _exact(self.stderr, self.stderr_base64)

    def truncated(self, max_bytes: int) -> Self:
        """Return the same result with at most `max_bytes` of each stream."""
        changes: dict[str, object] = {}
        for name, data in (("stdout", self.exact_stdout), ("stderr", self.exact_stderr)):
            if len(data) > max_bytes:
                text, exact = _as_text(data[:max_bytes])
                changes |= {name: text, f"{name}_base64": exact, f"{name}_truncated": True}
        return self.replace(**changes)


class RunResult(Frozen):
    status: Status | None = None
    """It is null until the run has ended."""
    verdict: str | None = None
    """The verdict of the first test that failed, or else `accepted`, or `compilation_error`."""
    detail: str = ""
    cause: str | None = None
    """A fixed word for the kind of infrastructure failure.

    Beside `compilation_error`, it is `build_time_limit` if the build took too long.
    """
    compile_log: str = ""
    """What the compiler wrote, also when it succeeded."""
    tests: tuple[RunTestResult, ...] = ()
    """One for each test that was sent, in order. It is empty if nothing ran."""
    isolation: str | None = None


def run_result(result: Result, outcomes: Mapping[int | str, Outcome]) -> RunResult:
    """Join the judge's result for a run's problem with the captures in its outcomes."""
    found = (outcomes[test.ordinal] for test in result.tests)
    return RunResult(
        **result.model_dump(include=RunResult.model_fields.keys() - {"tests"}),
        tests=tuple(RunTestResult.of(each) for each in found if isinstance(each, TestOutcome)),
    )


def _as_text(data: bytes) -> tuple[str, str | None]:
    """Return the text, and the bytes in base64 if the text does not give them back."""
    text = data.decode(errors="replace").lstrip(_BYTE_ORDER_MARK)
    return text, None if text.encode() == data else base64.b64encode(data).decode()


def _exact(text: str, in_base64: str | None) -> bytes:
    return text.encode() if in_base64 is None else base64.b64decode(in_base64)
