"""A run as Judge0 would report it. Notify makes callbacks with this, so it imports no server."""

import base64
import codecs
import json
import signal
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from enum import IntEnum
from statistics import fmean
from typing import Any

from contracts.runs import RunStatus
from judgeline.model.base import KIB
from judgeline.model.result import BUILD_TIME_LIMIT
from judgeline.model.verdict import Verdict
from judgeline.runs.result import RunTestResult
from services.runs.status import Run
from services.web.judge0.fields import CONTENTS, FLAGS, LIMITS, LINES
from services.web.judge0.languages import BY_ID, MULTI_FILE

ADAPTER = "judge0"
DEFAULT_FIELDS = (
    *("stdout", "time", "memory", "stderr", "token", "compile_output", "message", "status"),
)
_RESULT_FIELDS = (
    *("stdout", "stderr", "compile_output", "message"),
    *("time", "wall_time", "memory", "exit_code", "exit_signal"),
)
ALL_FIELDS = (
    *("token", "language_id", "language", "status_id", "status", "created_at", "finished_at"),
    *(*CONTENTS, *LINES, *LIMITS, *FLAGS, *_RESULT_FIELDS),
)
_BASE64_LINE_BYTES = 45
_BY_SIGNAL = 128
"""Judge0 starts programs under bash, whose exit code is this plus the signal's number."""


class Status(IntEnum):
    IN_QUEUE = 1
    PROCESSING = 2
    ACCEPTED = 3
    WRONG_ANSWER = 4
    TIME_LIMIT_EXCEEDED = 5
    COMPILATION_ERROR = 6
    SIGSEGV = 7
    SIGXFSZ = 8
    SIGFPE = 9
    SIGABRT = 10
    NZEC = 11
    OTHER = 12
    INTERNAL_ERROR = 13
    EXEC_FORMAT_ERROR = 14

    @property
    def description(self) -> str:
        if Status.SIGSEGV <= self <= Status.OTHER:
            return f"Runtime Error ({'Other' if self is Status.OTHER else self.name})"
        return self.name.replace("_", " ").title()

    def as_json(self) -> dict[str, Any]:
        return {"id": self.value, "description": self.description}


STATUS_BY_VERDICT: dict[str | None, Status] = {
    Verdict.ACCEPTED: Status.ACCEPTED,
    Verdict.WRONG_ANSWER: Status.WRONG_ANSWER,
    Verdict.TIME_LIMIT: Status.TIME_LIMIT_EXCEEDED,
    Verdict.COMPILATION_ERROR: Status.COMPILATION_ERROR,
    Verdict.OUTPUT_LIMIT: Status.SIGXFSZ,
    Verdict.MEMORY_LIMIT: Status.NZEC,
    Verdict.RUNTIME_ERROR: Status.NZEC,
    None: Status.INTERNAL_ERROR,
}
_STATUS_BY_SIGNAL: dict[int, Status] = {
    signal.SIGSEGV: Status.SIGSEGV,
    signal.SIGXFSZ: Status.SIGXFSZ,
    signal.SIGFPE: Status.SIGFPE,
    signal.SIGABRT: Status.SIGABRT,
}


def fields_of(run: Run) -> dict[str, Any]:
    """Returns all but `language` and the request's contents. What base64 covers is bytes."""
    assert run.stored.origin is not None
    options, status = json.loads(run.stored.origin.fields_json), run.status
    result = result_of(status, options["language_id"], options["redirect_stderr_to_stdout"])
    return {
        **{name: str(value) if type(value) is float else value for name, value in options.items()},
        **dict.fromkeys(_RESULT_FIELDS),
        **{name: None if value == b"" else value for name, value in result.items()},
        "token": status.run_id,
        "status": result["status"].as_json(),
        "status_id": result["status"].value,
        "created_at": timestamp(status.created_at),
        "finished_at": status.finished_at and timestamp(status.finished_at),
    }


def result_of(status: RunStatus, language_id: int, stderr_to_stdout: bool) -> dict[str, Any]:
    if status.state != "done":
        return {"status": Status.PROCESSING if status.state == "running" else Status.IN_QUEUE}
    is_compiled = BY_ID[language_id].is_compiled or language_id == MULTI_FILE
    if status.verdict == Verdict.COMPILATION_ERROR:
        log = _refusal_text(status).encode()
        if is_compiled:
            return {"status": Status.COMPILATION_ERROR, "compile_output": log}
        # Judge0 finds an interpreted language's syntax error only by running the program.
        stream = "stdout" if stderr_to_stdout else "stderr"
        return _exited(1) | {stream: log, "time": "0.000", "wall_time": "0.000", "memory": 0}
    if not status.tests:
        return {"status": Status.INTERNAL_ERROR, "message": status.detail.encode()}
    failed = (n for n, test in enumerate(status.tests, 1) if test.verdict != Verdict.ACCEPTED)
    counted = status.tests[: next(failed, None)]
    last = counted[-1]
    return {
        **_ending(last),
        **_means(counted),
        "stdout": _in_whole_characters(last.exact_stdout, last.stdout_truncated),
        "stderr": _in_whole_characters(last.exact_stderr, last.stderr_truncated),
        "compile_output": status.compile_log.encode() if is_compiled else None,
    }


def _in_whole_characters(output: bytes, is_truncated: bool) -> bytes:
    """If our cut left half a character, a client without base64 could not even read the status."""
    if not is_truncated:
        return output
    _, whole_bytes = codecs.utf_8_decode(output, "replace", False)
    return output[:whole_bytes]


def _refusal_text(status: RunStatus) -> str:
    if status.cause == BUILD_TIME_LIMIT:
        return "Compilation time limit exceeded."
    says_enough = status.compile_log and "does not compile" in status.detail
    return status.compile_log if says_enough else status.compile_log + status.detail


def _ending(test: RunTestResult) -> dict[str, Any]:
    if test.verdict == Verdict.TIME_LIMIT:
        message = b"Time limit exceeded"
        return {"status": Status.TIME_LIMIT_EXCEEDED, "message": message, "exit_code": 0}
    if test.verdict == Verdict.MEMORY_LIMIT:
        # Judge0 has no status for memory, and its clients know it by this exit code.
        return _exited(_BY_SIGNAL + signal.SIGKILL)
    if number := signal.SIGXFSZ.value if test.verdict == Verdict.OUTPUT_LIMIT else test.signal:
        return {
            "status": _STATUS_BY_SIGNAL.get(number, Status.OTHER),
            "message": f"Caught fatal signal {number}".encode(),
            "exit_signal": number,
            "exit_code": _BY_SIGNAL + number,
        }
    if test.exit_code:
        return _exited(test.exit_code)
    return {"status": STATUS_BY_VERDICT[test.verdict], "exit_code": 0}


def _exited(code: int) -> dict[str, Any]:
    message = f"Exited with error status {code}".encode()
    return {"status": Status.NZEC, "message": message, "exit_code": code}


def _means(tests: Sequence[RunTestResult]) -> dict[str, Any]:
    sizes = [test.memory_bytes for test in tests if test.memory_bytes is not None]
    return {
        "time": f"{fmean(test.time_ms for test in tests) / 1000:.3f}",
        "wall_time": f"{fmean(test.wall_ms for test in tests) / 1000:.3f}",
        "memory": round(fmean(sizes) / KIB) if sizes else None,
    }


def shown(fields: Mapping[str, Any], names: Iterable[str], *, in_base64: bool) -> dict[str, Any]:
    """Raises `UnicodeDecodeError` if a field needs base64 and that was not asked for."""

    def value_of(name: str) -> Any:
        if not isinstance(value := fields.get(name), bytes):
            return value
        return _as_base64(value) if in_base64 or name == "additional_files" else value.decode()

    return {name: value_of(name) for name in names}


def _as_base64(data: bytes) -> str:
    """Judge0 ends a line after every 60 characters, and at the end."""
    starts = range(0, len(data), _BASE64_LINE_BYTES)
    return b"".join(base64.encodebytes(data[n : n + _BASE64_LINE_BYTES]) for n in starts).decode()


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def callback_body(run: Run) -> str:
    return json.dumps(shown(fields_of(run), DEFAULT_FIELDS, in_base64=True))
