"""`judgeline rejudge`, `set-aside` and `deliveries`: trying again what has failed."""

import json
import time
from collections.abc import Callable

import click

from judgeline_cli import options
from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.output.terminal import escape, note, print_table, show_progress

POLL_SECONDS = 0.3


@click.command("rejudge")
@click.argument("submission_id", required=False)
@click.option("--problem", "problem_id", metavar="ID", help="Every submission to this problem.")
@click.option("--failed", is_flag=True, help="Only infrastructure failures.")
@click.option("--preview", is_flag=True, help="Show what would change, and publish nothing.")
@click.option(
    "--version",
    type=click.IntRange(min=1),
    metavar="N",
    help="Preview with this version of the problem instead of the current one.",
)
@click.option(
    "--stop",
    "stop_id",
    metavar="REJUDGE_ID",
    help="Stop that rejudge. What it has not judged yet keeps its earlier result.",
)
@click.option("--wait", is_flag=True, help="Wait, and list what changed. A preview always does.")
@with_client
def rejudge_command(
    client: Client,
    submission_id: str | None,
    problem_id: str | None,
    failed: bool,
    preview: bool,
    version: int | None,
    stop_id: str | None,
    wait: bool,
    as_json: bool,
) -> None:
    """Judge SUBMISSION_ID, a problem or all failures again, by the current version.

    Live submissions go first. Earlier results are kept as history.
    """
    if stop_id is not None:
        if submission_id or problem_id or failed or preview or version:
            raise click.UsageError("--stop takes a rejudge's id, and chooses nothing else.")
        _wait_and_report(client, client.request("POST", "rejudges", stop_id, "stop"), as_json)
        return
    if not (submission_id or problem_id or failed):
        raise click.UsageError("Name a submission, or give --problem or --failed.")
    if version and not (preview and problem_id):
        raise click.UsageError("--version goes with --preview and --problem.")
    order = {
        "submission_id": submission_id,
        "problem_id": problem_id,
        "failures_only": failed,
        "preview": preview,
        "version": version,
    }
    rejudge = client.request("POST", "rejudges", json=order)
    if not (wait or preview):
        click.echo(json.dumps(rejudge) if as_json else f"Rejudge {rejudge['rejudge_id']} ordered.")
        return
    rejudge_id = rejudge["rejudge_id"]
    note(f"Rejudge {rejudge_id} ordered. It goes on until `judgeline rejudge --stop {rejudge_id}`.")
    _wait_and_report(client, rejudge, as_json)


def _wait_and_report(client: Client, rejudge: Document, as_json: bool) -> None:
    while not rejudge["done"]:
        show_progress(f"Judged {rejudge['finished']} of {rejudge['total']}")
        time.sleep(POLL_SECONDS)
        rejudge = client.poll("rejudges", rejudge["rejudge_id"])
    show_progress("")
    changes = _changes(client, rejudge["rejudge_id"])
    if as_json:
        click.echo(json.dumps(rejudge | {"changes": changes}))
        return
    if changes:
        print_table(("Submission", "Member", "Phase", "Before", "After"), list(map(_row, changes)))
    if rejudge["stopped"]:
        click.echo("The rejudge was stopped.")
    verb = "would change" if rejudge["preview"] else "changed"
    click.echo(f"{len(changes)} of {rejudge['total']} results {verb}.")


def _changes(client: Client, rejudge_id: str) -> list[Document]:
    changes, after = [], ""
    while after is not None:
        page = client.poll("rejudges", rejudge_id, "changes", params={"after": after})
        changes += page["changes"]
        after = page["next"]
    return changes


def _row(change: Document) -> list[str]:
    names = (change["submission_id"], change["member_id"], change["phase"])
    return [escape(cell) for cell in (*names, _shown(change["before"]), _shown(change["after"]))]


def _shown(standing: Document | None) -> str:
    if standing is None:
        return "under way"
    score = "" if standing["score"] is None else f" ({standing['score']:.10g})"
    return f"{standing['verdict'] or standing['status']}{score}"


@click.group("set-aside")
def set_aside_command() -> None:
    """List and replay messages that were set aside."""


@set_aside_command.command("list")
@click.option("--limit", type=click.IntRange(1, 1000), default=100, show_default=True)
@options.since_option
@options.until_option
@with_client
def list_messages(client: Client, as_json: bool, **filters: str | int | None) -> None:
    """List them, newest first."""
    document = client.request("GET", "set-aside", params=filters)
    if as_json or not document["messages"]:
        click.echo(json.dumps(document) if as_json else "No message has been set aside.")
        return
    fields = ("id", "at", "queue", "replayed_at", "reason")
    rows = [[escape(message[field] or "") for field in fields] for message in document["messages"]]
    print_table(("Id", "When", "Queue", "Replayed", "Reason"), rows)


@set_aside_command.command()
@click.argument("message_ids", nargs=-1, required=True, metavar="ID...")
@with_client
def replay(client: Client, message_ids: tuple[str, ...], as_json: bool) -> None:
    """Try them again. A submission that failed with one is rejudged."""
    replayed = [client.request("POST", "set-aside", each, "replay") for each in message_ids]
    click.echo(json.dumps({"messages": replayed}) if as_json else f"Replayed {len(replayed)}.")


@click.group("deliveries")
def deliveries_command() -> None:
    """List emails and webhook calls, and try failed ones again."""


def _delivery_filters(command: Callable[..., None]) -> Callable[..., None]:
    channel = click.option("--channel", metavar="NAME", help="As `deliveries list` shows it.")
    problem = click.option("--problem", "problem_id", metavar="ID", help="Only about this problem.")
    return channel(problem(options.since_option(options.until_option(command))))


@deliveries_command.command("list")
@click.option(
    "--state",
    type=click.Choice(["failed", "pending", "held", "sent"]),
    default="failed",
    show_default=True,
)
@click.option("--limit", type=click.IntRange(1, 1000), default=100, show_default=True)
@_delivery_filters
@with_client
def list_deliveries(client: Client, as_json: bool, **filters: str | int | None) -> None:
    """List them, newest first."""
    document = client.request("GET", "deliveries", params=filters)
    if as_json or not document["deliveries"]:
        click.echo(json.dumps(document) if as_json else f"No such delivery is {filters['state']}.")
        return
    fields = ("id", "created_at", "channel", "submission_id", "error")
    rows = [[escape(each[field] or "") for field in fields] for each in document["deliveries"]]
    print_table(("Id", "When", "Channel", "Submission", "Error"), rows)


@deliveries_command.command()
@_delivery_filters
@with_client
def retry(client: Client, as_json: bool, **filters: str | None) -> None:
    """Start every failed delivery again, or those that the options match."""
    document = client.request("POST", "deliveries", "retry", params=filters)
    click.echo(json.dumps(document) if as_json else f"Trying {document['retried']} again.")
