"""A run's result. What the program wrote goes to stdout and stderr, and our own words to stderr."""

import json
import sys
from typing import Any, NoReturn

import click

from contracts.runs import RunStatus
from judgeline.model.base import MIB
from judgeline.runs.result import RunTestResult
from judgeline.scoring.wording import in_words
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.output.report import exit_status_of
from judgeline_cli.output.terminal import escape_lines, note


def report_run_and_exit(document: dict[str, Any], *, as_json: bool) -> NoReturn:
    # A newer server may send fields that this version does not know.
    status = RunStatus.model_validate(document, extra="ignore")
    if as_json:
        click.echo(json.dumps(document))
    elif status.status is None:
        reason = f", waiting for {status.waiting_for}" if status.waiting_for else ""
        note(f"Run {status.run_id}: {status.state}{reason}")
    else:
        if status.compile_log:
            note(status.compile_log)
        for ordinal, test in enumerate(status.tests, 1):
            _pass_on(test.exact_stdout, err=False)
            _pass_on(test.exact_stderr, err=True)
            note(f"Test {ordinal}: {_summary(test)}")
        if not status.tests:
            note(f"{in_words(status.verdict or status.status).capitalize()}: {status.detail}")
    sys.exit(exit_status_of(status) if status.status else ExitStatus.DONE)


def _pass_on(data: bytes, *, err: bool) -> None:
    """A file or a pipe gets the exact bytes, and a terminal gets nothing that could steer it."""
    if not (sys.stderr if err else sys.stdout).isatty():
        click.echo(data, nl=False, err=err)
    elif data:
        click.echo("\n".join(escape_lines(data.decode(errors="backslashreplace"))), err=err)


def _summary(test: RunTestResult) -> str:
    memory = "" if test.memory_bytes is None else f", {test.memory_bytes / MIB:.1f} MiB"
    is_cut = test.stdout_truncated or test.stderr_truncated
    sentences = (
        f"{in_words(test.verdict)}, {test.time_ms} ms{memory}.",
        test.message,
        "Only the start of its output is shown." if is_cut else "",
    )
    return " ".join(filter(None, sentences))
