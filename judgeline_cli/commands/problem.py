"""`judgeline problem`: add problems to the pipeline, and manage them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Unpack

import click

from judgeline.errors import InputError
from judgeline.formats.contest import opened_contest
from judgeline.formats.load import MARKERS
from judgeline.formats.options import LoadOptions
from judgeline.model.base import MIB
from judgeline_cli import options
from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.output.terminal import (
    escape,
    escape_lines,
    note,
    print_table,
    warn,
)
from judgeline_cli.uploading import Uploader, add_contest, described, time_limit_of

_NO_TIME = "none"

_opens_at_option = click.option(
    "--opens-at",
    metavar="TIME",
    help="When it appears to members and takes submissions, as in 2030-01-31T09:00Z.",
)
_closes_at_option = click.option("--closes-at", metavar="TIME", help="When submissions are late.")


@click.group("problem")
def problem_command() -> None:
    """Add and manage problems."""


@problem_command.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--id",
    "problem_id",
    metavar="ID",
    help="What submissions call it. A contest's problems are called by their folders' names, "
    "after this and a hyphen if it is given.",
)
@options.load_options
@click.option("--draft", is_flag=True, help="Leave it for `problem activate` to make current.")
@_opens_at_option
@_closes_at_option
@with_client
def add(
    client: Client,
    path: Path,
    problem_id: str | None,
    draft: bool,
    opens_at: str | None,
    closes_at: str | None,
    as_json: bool,
    **load_options: Unpack[LoadOptions],
) -> None:
    """Add PATH: a folder or zip of a package, of bare tests or of a contest, or a .json file.

    Adding an id again makes a new version current, once its own programs have been built.
    A package that is identical to an earlier version gets that version.
    """
    times = {"opens_at": opens_at, "closes_at": closes_at}
    uploader = Uploader(client, load_options, times, activate=not draft)
    with opened_contest(path, MARKERS) as contest:
        if contest.problems:
            sys.exit(add_contest(uploader, contest, problem_id, as_json))
    if problem_id is None:
        raise click.UsageError("Missing option '--id'. Only a contest's folder needs none.")
    version = uploader.wait_until_prepared(uploader.send(path, problem_id))
    warn(version["warnings"])
    if version["state"] == "failed":
        if as_json:
            click.echo(json.dumps(version))
        note(f"Error: {version['detail']}")
        sys.exit(ExitStatus.BAD_INPUT)
    click.echo(json.dumps(version) if as_json else escape(described(version)))


@problem_command.command("list")
@with_client
def list_problems(client: Client, as_json: bool) -> None:
    """List the problems."""
    document = client.request("GET", "problems")
    if as_json or not document["problems"]:
        _report(document, "No problems yet; `judgeline problem add` adds one.", as_json)
        return
    rows = [
        _cells(p["problem_id"], p["name"], p["type"], p["current_version"] or "none", _state(p))
        for p in document["problems"]
    ]
    print_table(("Id", "Name", "Type", "Version", "State"), rows, right={"Version"})


@problem_command.command()
@click.argument("problem_id")
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="By default the current.")
@with_client
def show(client: Client, problem_id: str, version: int | None, as_json: bool) -> None:
    """Show a problem's limits, languages and samples."""
    problem = client.request("GET", "problems", problem_id, params={"version": version})
    if as_json:
        click.echo(json.dumps(problem))
        return
    takes_answers = problem.get("takes_answers")
    facts = {
        problem_id: f"{problem['name']} ({problem['type']})",
        "State": _state(problem),
        "Takes": takes_answers and "a zip of answers",
        "Languages": ", ".join(problem["languages"]),
        "Limits": not takes_answers and problem["limits"] and _limits(problem["limits"]),
        **{f"Limits for {name}": _limits(own) for name, own in problem["language_limits"].items()},
    }
    lines = [escape(f"{label}: {fact}") for label, fact in facts.items() if fact]
    for sample in problem["samples"]:
        lines.append(escape(f"Sample {sample['name']}{' (too large)' * sample['too_large']}"))
        for part in ("input", "expected"):
            if sample[part] is not None:
                lines += [f"  {part}:", *(f"    {line}" for line in escape_lines(sample[part]))]
    click.echo("\n".join(lines))


@problem_command.command()
@click.argument("problem_id")
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="By default the current.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A new file. By default ID-VERSION.zip or .json, in this folder.",
)
@with_client
def download(
    client: Client, problem_id: str, version: int | None, out: Path | None, as_json: bool
) -> None:
    """Save a version's package, exactly as it was uploaded."""
    number = version or client.request("GET", "problems", problem_id)["current_version"]
    if number is None:
        raise InputError(f"{problem_id} has no current version; name one with --version")
    address = ("problems", problem_id, "versions", number)
    suffix = Path(client.request("GET", *address)["file_name"] or "").suffix
    out = out or Path(f"{problem_id}-{number}{suffix}")
    with _new_file(out) as file:
        client.download(*address, "package", into=file)
    saved = {"problem_id": problem_id, "version": number, "file": str(out)}
    _report(saved, f"{problem_id}, version {number}: saved as {out}", as_json)


@problem_command.command()
@click.argument("problem_id")
@_opens_at_option
@_closes_at_option
@with_client
def schedule(client: Client, problem_id: str, as_json: bool, **times: str | None) -> None:
    """Set when a problem opens and closes. The TIME `none` removes that limit."""
    changes = {name: None if at == _NO_TIME else at for name, at in times.items() if at is not None}
    if not changes:
        raise click.UsageError("Give --opens-at or --closes-at.")
    problem = client.request("PATCH", "problems", problem_id, json=changes)
    _report(problem, f"{problem_id}: {_state(problem) or 'always open'}", as_json)


@problem_command.command()
@click.argument("problem_id")
@with_client
def versions(client: Client, problem_id: str, as_json: bool) -> None:
    """List a problem's versions."""
    document = client.request("GET", "problems", problem_id, "versions")
    if as_json:
        click.echo(json.dumps(document))
        return
    rows = [
        _cells(
            version["version"],
            _version_state(version),
            version["test_count"],
            time_limit_of(version),
            version["created_at"],
            version["detail"],
        )
        for version in document["versions"]
    ]
    headings = ("Version", "State", "Tests", "Time limit", "Added", "Note")
    print_table(headings, rows, right={"Version", "Tests", "Time limit"})


@problem_command.command()
@click.argument("problem_id")
@click.argument("version", type=click.IntRange(min=1))
@with_client
def activate(client: Client, problem_id: str, version: int, as_json: bool) -> None:
    """Make VERSION the one that new submissions are judged by."""
    document = client.request("POST", "problems", problem_id, "versions", version, "activate")
    _report(document, f"{problem_id}: version {version} is current.", as_json)


@problem_command.command()
@click.argument("problem_id")
@with_client
def pause(client: Client, problem_id: str, as_json: bool) -> None:
    """Stop judging a problem. Its submissions keep queueing."""
    document = client.request("POST", "problems", problem_id, "pause")
    _report(document, f"{problem_id} is paused; its submissions keep queueing.", as_json)


@problem_command.command()
@click.argument("problem_id")
@with_client
def resume(client: Client, problem_id: str, as_json: bool) -> None:
    """Go on judging a paused problem."""
    document = client.request("POST", "problems", problem_id, "resume")
    _report(document, f"{problem_id} is resumed.", as_json)


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Never replace a file, and leave no part of one behind."""
    try:
        file = path.open("xb")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _report(document: Document, sentence: str, as_json: bool) -> None:
    click.echo(json.dumps(document) if as_json else escape(sentence))


def _cells(*values: object) -> tuple[str, ...]:
    return tuple("" if value is None else escape(str(value)) for value in values)


def _state(problem: Document) -> str:
    times = (f"{verb} {at}" for verb in ("opens", "closes") if (at := problem[f"{verb}_at"]))
    return ", ".join([*(["paused"] if problem["paused"] else []), *times])


def _version_state(version: Document) -> str:
    if version["current"]:
        return "current"
    return f"draft, {version['state']}" if version["draft"] else str(version["state"])


def _limits(limits: Document) -> str:
    units = (("time_ms", 1000, "s"), ("memory_bytes", MIB, "MiB"))
    return ", ".join(f"{limits[key] / size:g} {unit}" for key, size, unit in units if limits[key])
