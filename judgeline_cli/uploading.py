"""Sending one problem to the pipeline, or all the problems of a contest."""

import json
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import click

from judgeline.errors import InputError, JudgelineError
from judgeline.formats.contest import Contest
from judgeline.formats.options import LoadOptions
from judgeline_cli.client import UPLOAD_TIMEOUT, Client, Document
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.output.terminal import escape, note, show_progress, warn
from judgeline_cli.packing import pack

POLL_SECONDS = 0.3


@dataclass(frozen=True)
class Uploader:
    client: Client
    options: LoadOptions
    times: Mapping[str, str | None]
    activate: bool

    def send(self, path: Path, problem_id: str) -> Document:
        with _as_one_file(path) as (file_name, file):
            show_progress(f"Sending {problem_id}...")
            query = {"file_name": click.format_filename(file_name), "activate": self.activate}
            return self.client.request(
                "PUT",
                "problems",
                problem_id,
                params={**self.options, **query, **self.times},
                content=file,
                timeout=UPLOAD_TIMEOUT,
            )

    def wait_until_prepared(self, version: Document) -> Document:
        obstacle, problem_id = None, version["problem_id"]
        lacks_limit = version["state"] == "deriving" and version["time_limit_ms"] is None
        if lacks_limit and not version.get("takes_answers"):
            note(
                f"{problem_id} states no time limit. Timing its solutions; --time-limit skips this."
            )
        while version["state"] == "deriving":
            # A contest's problem was sent long ago, so what it waited for then is not reported.
            time.sleep(POLL_SECONDS)
            version = self.client.poll("problems", problem_id, "versions", version["version"])
            if progress := version["progress"]:
                show_progress(f"Tried {progress['done']} of {progress['total']} jury programs")
            if version.get("waiting_for") not in (None, obstacle):
                obstacle = version["waiting_for"]
                note(f"Waiting for {obstacle}. It goes on if you stop waiting.")
        show_progress("")
        return version


def add_contest(
    uploader: Uploader, contest: Contest, prefix: str | None, as_json: bool
) -> ExitStatus:
    """Add every problem that can be added. All are sent first, so that they are checked at once."""
    warn(contest.warnings)
    ids = {path: f"{prefix}-{id}" if prefix else id for path, id in contest.ids().items()}
    sent: dict[str, Document] = {}
    added, errors, statuses = [], [], [ExitStatus.DONE]

    @contextmanager
    def noting_failure(path: str) -> Iterator[None]:
        try:
            yield
        except JudgelineError as error:
            name = click.format_filename(path)
            note(f"Error: {name}: {error}")
            errors.append({"problem": name, "problem_id": ids[path], "detail": str(error)})
            is_input = isinstance(error, InputError)
            statuses.append(ExitStatus.BAD_INPUT if is_input else ExitStatus.INFRASTRUCTURE_FAILURE)

    for path, id in ids.items():
        with noting_failure(path):
            found = contest.path_of(path)
            if not prefix and uploader.activate:
                _require_same_problem(uploader, found, id)
            sent[path] = uploader.send(found, id)
    for path, version in sent.items():
        with noting_failure(path):
            version = uploader.wait_until_prepared(version)
            warn(f"{ids[path]}: {warning}" for warning in version["warnings"])
            if version["state"] == "failed":
                raise InputError(version["detail"])
            added.append({"problem": click.format_filename(path), **version})
            if not as_json:
                click.echo(escape(described(version)))
    if as_json:
        click.echo(json.dumps({"ok": not errors, "problems": added, "errors": errors}))
    else:
        click.echo(f"Added {len(added)} of {len(ids)} problems.")
    return max(statuses)


def _require_same_problem(uploader: Uploader, path: Path, problem_id: str) -> None:
    """Every contest has an `A`, and nobody typed this id, so it must not replace another's.

    Only the server can tell a package's title, and a draft asks it without changing the problem.
    """
    stored = uploader.client.find("problems", problem_id)
    if not (stored and stored["current_version"]):
        return
    draft = replace(uploader, times={}, activate=False).send(path, problem_id)
    if draft["name"] != (name := stored["name"]):
        raise InputError(
            f"the id {problem_id} already belongs to {name!r}, so {draft['name']!r} is not made "
            "current. Give this contest ids of its own with --id PREFIX. If it is the same "
            f"problem, run `judgeline problem activate {problem_id} {draft['version']}`"
        )


def described(version: Document) -> str:
    count = version["test_count"]
    facts = [version["type"], "1 test" if count == 1 else f"{count} tests"]
    if version.get("takes_answers"):
        facts.append("takes a zip of answers")
    elif version["time_limit_ms"] is not None:
        facts.append(f"time limit {time_limit_of(version)}")
    if version["draft"]:
        facts.append("a draft")
    return f"{version['problem_id']}, version {version['version']}: {', '.join(facts)}"


def time_limit_of(version: Document) -> str:
    return "" if version["time_limit_ms"] is None else f"{version['time_limit_ms'] / 1000:g} s"


@contextmanager
def _as_one_file(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        with tempfile.TemporaryFile() as archive:
            show_progress("Packing the folder...")
            pack(path, archive)
            archive.seek(0)
            yield f"{path.resolve().name}.zip", archive
    elif path.is_file():
        try:
            file = path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        with file:
            yield path.name, file
    else:
        raise InputError(f"{path} is not a file or a folder")
