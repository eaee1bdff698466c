"""`judgeline cancel`: end a submission that has no result yet."""

import json

import click

from judgeline_cli import options
from judgeline_cli.client import Client, with_client
from judgeline_cli.submission_status import wait_for_result
from judgeline_cli.terminal import inert


@click.command()
@click.argument("submission_id")
@options.json_option
@with_client
def command(client: Client, submission_id: str, as_json: bool) -> None:
    """Cancel a submission that is queued or running. `rejudge SUBMISSION_ID` undoes it."""
    status = wait_for_result(client, client.request("POST", "submissions", submission_id, "cancel"))
    click.echo(json.dumps(status) if as_json else inert(f"{submission_id} is cancelled."))
