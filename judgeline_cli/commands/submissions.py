"""`judgeline submit`, `status`, `stream-url` and `cancel`: send, follow or end a submission."""

import base64
import json
import sys
import uuid
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO, NoReturn

import click

from judgeline.assignment.modes import Mode
from judgeline.errors import InputError
from judgeline.files.saved_text import as_utf8
from judgeline.model.base import MIB
from judgeline.model.package import MAIN_PHASE
from judgeline.model.result import Result
from judgeline.model.settings import read_judge_settings
from judgeline.scoring.wording import in_words
from judgeline.toolchains.catalog import Catalog
from judgeline_cli import options
from judgeline_cli.client import Client, Document, Refused, with_client
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.options import language_of, platform_argument
from judgeline_cli.output.report import exit_status_of, print_result
from judgeline_cli.output.terminal import escape, note
from judgeline_cli.reading import read_file, read_path

MAX_FILE_BYTES = 64 * MIB
TYPES_WITHOUT_LANGUAGE = ("output-only@1", "marathon@1")

# The server answers as soon as there is a result; this only paces the reports of progress.
POLL_SECONDS = 1

wait_option = click.option("--wait", is_flag=True, help="Show progress until there is a result.")


@click.command("submit")
@click.argument("problem_id")
@options.source_argument
@options.language_option
@click.option(
    "--member", metavar="ID", help="Who sends it. By default the token's member, or `operator`."
)
@click.option("--email", metavar="ADDRESS", help="Where the member's emails go.")
@click.option(
    "--id",
    "submission_id",
    metavar="ID",
    help="The same id with the same content is judged once. By default a new one. "
    "With a member's token, the server makes the real id from it.",
)
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode]),
    help="`samples` runs the visible tests only, `custom` one input.  [default: submit]",
)
@click.option(
    "--stdin",
    type=click.File("rb"),
    metavar="FILE",
    help="The input of a custom run; - is standard input. Implies --mode custom.",
)
@wait_option
@with_client
def submit_command(
    client: Client,
    problem_id: str,
    source: Path,
    language: str | None,
    member: str | None,
    email: str | None,
    submission_id: str | None,
    mode: str | None,
    stdin: BinaryIO | None,
    wait: bool,
    as_json: bool,
) -> None:
    """Send SOURCE as a solution to the problem PROBLEM_ID.

    Exits with 0 when it is queued or accepted, 1 on any other verdict, 2 on bad usage or
    unreadable input, and 3 on an infrastructure failure.
    """
    if stdin and mode not in (None, Mode.CUSTOM):
        raise click.UsageError("--stdin goes only with --mode custom.")
    event = {
        "submission_id": submission_id or str(uuid.uuid4()),
        "problem_id": problem_id,
        "member": {"id": "operator" if member is None else member, "email": email},
        "source_base64": base64.b64encode(read_path(source, MAX_FILE_BYTES)).decode(),
        "file_name": click.format_filename(source.name),
        "mode": mode or (Mode.CUSTOM if stdin else Mode.SUBMIT),
        "stdin": _read_text(stdin) if stdin else None,
        "language": language or _choose_language(client, problem_id, source),
    }
    try:
        status = _send(client, event)
    except Refused as error:
        # Only the server can tell that a token is a member's. It then fills in the member itself.
        if error.status != HTTPStatus.FORBIDDEN or member is not None or email is not None:
            raise
        status = _send(client, event | {"member": None})
    if wait:
        status = wait_for_result(client, status)
    report_and_exit(with_all_tests(client, status), as_json=as_json)


def _send(client: Client, event: Document) -> Document:
    headers = {"Content-Type": "application/json"}
    return client.request("POST", "submissions", content=json.dumps(event), headers=headers)


def _choose_language(client: Client, problem_id: str, source: Path) -> str | None:
    problem: Document = {}
    try:
        problem = client.request("GET", "problems", problem_id)
    except Refused as error:
        # The pipeline decides what an unknown problem means, with or without --language.
        if error.status not in (403, 404):
            raise
        if error.status == 404:
            note(f"Warning: {error}")
    if problem.get("takes_answers") or problem.get("type") in TYPES_WITHOUT_LANGUAGE:
        return None
    return language_of(source, problem.get("languages") or (), Catalog.load(read_judge_settings()))


def _read_text(file: BinaryIO) -> str:
    try:
        return as_utf8(read_file(file, MAX_FILE_BYTES)).decode()
    except UnicodeError:
        raise InputError(f"{file.name} is not UTF-8 text") from None


@click.command("status")
@click.argument("submission_id")
@wait_option
@options.reveal_option
@with_client
def status_command(
    client: Client, submission_id: str, wait: bool, reveal: bool, as_json: bool
) -> None:
    """Show a submission's state, and its result once it has one.

    Exits with 0 when it is accepted or still under way, 1 on any other verdict, 2 when there is no
    such submission, and 3 on an infrastructure failure.
    """
    status = client.request("GET", "submissions", submission_id, params={"reveal": reveal})
    if wait:
        status = wait_for_result(client, status, reveal=reveal)
    report_and_exit(with_all_tests(client, status, reveal=reveal), as_json=as_json, reveal=reveal)


@click.command("stream-url")
@click.argument("submission_id")
@with_client
def stream_url_command(client: Client, submission_id: str, as_json: bool) -> None:
    """Print an address at which a browser or `curl -N` can follow a submission.

    It needs no token, opens for ten minutes, and shows what the submission's member may see.
    """
    ticket = client.request("POST", "submissions", submission_id, "stream-tickets")
    click.echo(json.dumps(ticket) if as_json else escape(client.address_of(ticket["url"])))


@click.command("cancel")
@click.argument("submission_id")
@with_client
def cancel_command(client: Client, submission_id: str, as_json: bool) -> None:
    """Cancel a submission that is queued or running. `rejudge SUBMISSION_ID` undoes it.

    During a rejudge, only the new attempt ends, and the earlier result still counts.
    """
    status = wait_for_result(client, client.request("POST", "submissions", submission_id, "cancel"))
    said = f"{submission_id} is cancelled."
    if status["status"] != "cancelled":
        kept = in_words(status["verdict"] or status["status"])
        said = f"The rejudge of {submission_id} is cancelled. Its result is still: {kept}."
    click.echo(json.dumps(status) if as_json else escape(said))


def wait_for_result(client: Client, status: Document, *, reveal: bool = False) -> Document:
    shown = None
    while status["state"] != "done":
        if (progress := _progress(status)) != shown:
            note(progress)
            shown = progress
        query = {"wait": POLL_SECONDS, "reveal": reveal}
        status = client.poll("submissions", status["submission_id"], params=query)
    return status


def with_all_tests(client: Client, status: Document, *, reveal: bool = False) -> Document:
    """Return the status with every page of its result's tests."""
    if (after := status.get("tests_next")) is None:
        return status
    tests = list(status["tests"])
    query = {"phase": status["phase"], "attempt": status["attempt"], "reveal": reveal}
    while after is not None:
        page = client.poll(
            "submissions", status["submission_id"], "tests", params=query | {"after": after}
        )
        tests += page["tests"]
        after = page["next"]
    return status | {"tests": tests, "tests_next": None}


def report_and_exit(status: Document, *, as_json: bool, reveal: bool = False) -> NoReturn:
    # A newer server may send fields that this version does not know.
    done = status["state"] == "done"
    result = Result.model_validate(status, extra="ignore") if done else None
    if as_json:
        click.echo(json.dumps(status))
    else:
        click.echo(_progress(status))
        if result:
            print_result(result)
        for decision in status.get("decisions", ()):
            click.echo(_decided(decision))
        if result and (result.cause or "").startswith("broken_") and not reveal:
            command = f"judgeline status {status['submission_id']} --reveal{platform_argument()}"
            note(f"To see what went wrong, as an operator or author: {command}")
    sys.exit(exit_status_of(result) if result else ExitStatus.DONE)


def _decided(decision: Document) -> str:
    phase = f" in {decision['phase']}" if decision["phase"] not in (None, MAIN_PHASE) else ""
    grounds = f" by {decision['by']}: {decision['reason']}" if decision["by"] else "."
    return escape(f"{decision['action'].capitalize()}{phase} at {decision['at']}{grounds}")


def _progress(status: Document) -> str:
    text = f"Submission {status['submission_id']}: {status['state']}"
    if progress := status.get("progress"):
        phase = "" if status["phase"] == MAIN_PHASE else f"{status['phase']} "
        text += f", {phase}test {progress['completed_tests']} of {progress['total_tests']}"
    if reason := status.get("waiting_for"):
        text += f", waiting for {reason}"
    return escape(text)
