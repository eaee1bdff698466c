"""`judgeline run`: code with its own inputs, on this machine or through a pipeline."""

import base64
import json
import uuid
from contextlib import closing
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO

import click
from pydantic import ValidationError

from contracts.run_translation import run_request
from contracts.runs import MAX_CONTENT_BYTES, RunRequested, RunStatus
from judgeline.errors import InputError
from judgeline.files.saved_text import clean
from judgeline.model.base import first_mistake
from judgeline.model.settings import read_judge_settings
from judgeline.toolchains.catalog import Catalog
from judgeline_cli import options
from judgeline_cli.output.runs import report_run_and_exit
from judgeline_cli.reading import read_file, read_path

_FILE = click.File("rb")


@click.command("run")
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENT...]")
@options.language_option
@click.option(
    "--stdin",
    "inputs",
    type=_FILE,
    multiple=True,
    metavar="FILE",
    help="The input of a test; - is standard input. Repeat it for more tests.",
)
@click.option(
    "--expected",
    "answers",
    type=_FILE,
    multiple=True,
    metavar="FILE",
    help="The output that a test must give. Give one for each --stdin, or none.",
)
@click.option(
    "--file",
    "files",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    metavar="FILE",
    help="A file to lay beside the source, and in the working folder.",
)
@click.option(
    "--compiler-option",
    "compiler_options",
    multiple=True,
    metavar="OPTION",
    help="One more option for the compiler, such as -O0.",
)
@click.option(
    "--compare",
    type=click.Choice(["lines", "text", "tokens"]),
    help="Which whitespace the comparison ignores.  [default: lines]",
)
@options.limits_and_sandbox
@options.json_option
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Send the run to the `judgeline up` in this folder.",
)
@options.platform_option
@click.option("--remote", is_flag=True, help="Send the run to JUDGELINE_URL, with JUDGELINE_TOKEN.")
@click.option(
    "--id",
    "run_id",
    metavar="ID",
    help="A pipeline runs the same id with the same content once. By default a new one.",
)
def run_command(
    source: Path,
    arguments: tuple[str, ...],
    language: str | None,
    inputs: tuple[BinaryIO, ...],
    answers: tuple[BinaryIO, ...],
    files: tuple[Path, ...],
    compiler_options: tuple[str, ...],
    compare: str | None,
    time_limit_ms: int | None,
    memory_bytes: int | None,
    sandbox: str,
    as_json: bool,
    data: Path | None,
    platform: str | None,
    remote: bool,
    run_id: str | None,
) -> None:
    """Build SOURCE once, and run it on each input. It needs no problem and no servers.

    The program's output goes to stdout, and all else to stderr. Exits with 0 when it is accepted,
    1 on any other verdict, 2 on bad usage or unreadable input, and 3 on an infrastructure failure.
    """
    if answers and len(answers) != max(len(inputs), 1):
        raise click.UsageError("Give one --expected for each --stdin, or none.")
    if len({path.name for path in files}) < len(files):
        raise click.UsageError("Two --file options have the same name.")
    tests = [
        {"stdin_base64": _as_saved(stdin), "expected_base64": _as_saved(expected)}
        for stdin, expected in zip_longest(inputs, answers)
    ]
    body = {
        "run_id": run_id or uuid.uuid4().hex,
        "language": language
        or options.language_of(source, (), Catalog.load(read_judge_settings())),
        "source_base64": _as_it_is(source),
        "files": {click.format_filename(path.name): _as_it_is(path) for path in files},
        "compiler_options": compiler_options,
        "arguments": [click.format_filename(argument) for argument in arguments],
        "limits": {"timeMs": time_limit_ms, "memoryBytes": memory_bytes},
        "tests": tests or None,
        "compare": {"by": compare},
    }
    status = (
        _in_pipeline(body, data, platform) if data or remote else _on_this_machine(body, sandbox)
    )
    report_run_and_exit(status, as_json=as_json)


def _on_this_machine(body: dict[str, Any], sandbox: str) -> dict[str, Any]:
    from judgeline_cli.local_judge import open_judge

    try:
        order = RunRequested.model_validate(body)
    except ValidationError as error:
        raise InputError(first_mistake(error)) from None
    created_at = datetime.now(UTC)
    with open_judge(sandbox, None) as judge:
        request = run_request(order, judge.catalog, judge.blobs.add_bytes)
        result = judge.run(request)
    return RunStatus(
        **dict(result),
        run_id=order.run_id,
        state="done",
        language=request.program.language,
        metadata=None,
        created_at=created_at,
        finished_at=datetime.now(UTC),
    ).model_dump(mode="json")


def _in_pipeline(body: dict[str, Any], data: Path | None, platform: str | None) -> dict[str, Any]:
    # The HTTP client is slow to import, and a local run does without it.
    from judgeline_cli.client import connect
    from judgeline_cli.commands.runs import WAIT, wait_for_run

    with closing(connect(data, platform)) as client:
        headers = {"Content-Type": "application/json"}
        sent = client.request(
            "POST", "runs", content=json.dumps(body), headers=headers, params=WAIT
        )
        return wait_for_run(client, sent)


def _as_it_is(path: Path) -> str:
    return base64.b64encode(read_path(path, MAX_CONTENT_BYTES)).decode()


def _as_saved(file: BinaryIO | None) -> str | None:
    """A text is cleaned as a package's tests are, and other data stays as it is."""
    if file is None:
        return None
    content = read_file(file, MAX_CONTENT_BYTES)
    try:
        return base64.b64encode(clean(content)).decode()
    except UnicodeError:
        raise InputError(f"{file.name} is damaged UTF-16; save it as UTF-8") from None
