"""`judgeline erase`: remove a member, a submission, a run, a problem or a platform for good."""

import json
import time

import click

from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.options import platform_argument
from judgeline_cli.output.terminal import escape, note

_POLL_SECONDS = 0.3

wait_option = click.option("--wait", is_flag=True, help="Wait until workers' disks are purged too.")


@click.group("erase")
def erase_command() -> None:
    """Erase something for good. This cannot be undone."""


def _add_subcommand(kind: str, summary: str) -> None:
    @erase_command.command(kind, help=f"{summary}\n\nIt begins at once, and cannot be undone.")
    @click.argument("subject", metavar="NAME" if kind == "platform" else "ID")
    @wait_option
    @with_client
    def erase(client: Client, subject: str, wait: bool, as_json: bool) -> None:
        erasure = client.request("DELETE", f"{kind}s", subject)
        # A platform's erasure is kept in `default`, since nothing of the platform remains.
        where = {"platform": "default"} if kind == "platform" else {}
        report_erasure(client, erasure, where, wait=wait, as_json=as_json)
        if not (wait or as_json):
            option = " --platform default" if where else platform_argument()
            note(f"To follow it: judgeline erase status {erasure['erasure_id']} --wait{option}")


_add_subcommand("member", "Erase a member's submissions and tokens, and all that came of them.")
_add_subcommand("submission", "Erase a submission, and all that came of it.")
_add_subcommand("run", "Erase a run, and all that came of it.")
_add_subcommand("problem", "Erase every version of a problem, and every submission to it.")
_add_subcommand("platform", "Erase a platform, with all its data, tokens and queues.")


@erase_command.command()
@click.argument("erasure_id")
@wait_option
@with_client
def status(client: Client, erasure_id: str, wait: bool, as_json: bool) -> None:
    """Show how far an erasure has come."""
    erasure = client.request("GET", "erasures", erasure_id)
    report_erasure(client, erasure, {}, wait=wait, as_json=as_json)


def report_erasure(
    client: Client, erasure: Document, params: Document, *, wait: bool, as_json: bool
) -> None:
    while wait and erasure["state"] != "done":
        time.sleep(_POLL_SECONDS)
        erasure = client.poll("erasures", erasure["erasure_id"], params=params)
    line = f"Erasure {erasure['erasure_id']} is {erasure['state'].replace('_', ' ')}."
    click.echo(json.dumps(erasure) if as_json else escape(line))
