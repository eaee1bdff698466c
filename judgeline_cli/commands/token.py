"""`judgeline token`: make, list and revoke tokens for the HTTP API."""

import json

import click

from judgeline_cli import options
from judgeline_cli.client import Client, with_client
from judgeline_cli.terminal import inert, note, print_table

DAY_SECONDS = 24 * 3600


@click.group()
def command() -> None:
    """Make, list and revoke tokens."""


@command.command()
@click.option("--role", type=click.Choice(("operator", "platform", "member")), required=True)
@click.option("--member", "member_id", metavar="ID", help="Whose token it is, for that role.")
@click.option(
    "--days",
    type=click.FloatRange(0, 3660, min_open=True),
    metavar="N",
    help="When it expires. By default it lasts until it is revoked.",
)
@options.json_option
@with_client
def create(
    client: Client, role: str, member_id: str | None, days: float | None, as_json: bool
) -> None:
    """Print a new token. It cannot be shown again."""
    if (role == "member") != (member_id is not None):
        raise click.UsageError("--member goes with --role member, and only with it.")
    order = {"role": role, "member_id": member_id, "lifetime_seconds": days and days * DAY_SECONDS}
    made = client.request("POST", "tokens", json=order)
    note(f"To revoke it: judgeline token revoke {made['token_id']}")
    click.echo(json.dumps(made) if as_json else made["token"])


@command.command("list")
@options.json_option
@with_client
def list_tokens(client: Client, as_json: bool) -> None:
    """List the tokens that have not expired, by id."""
    tokens, after = [], ""
    while page := client.request("GET", "tokens", params={"after": after})["tokens"]:
        tokens += page
        after = page[-1]["token_id"]
    if as_json or not tokens:
        click.echo(json.dumps({"tokens": tokens}) if as_json else "No tokens have been made.")
        return
    fields = ("token_id", "role", "member_id", "expires_at")
    rows = [[inert(token[field] or "") for field in fields] for token in tokens]
    print_table(("Id", "Role", "Member", "Expires"), rows)


@command.command()
@click.argument("token_id")
@options.json_option
@with_client
def revoke(client: Client, token_id: str, as_json: bool) -> None:
    """Revoke a token at once, by its id."""
    client.request("DELETE", "tokens", token_id)
    click.echo(json.dumps({"token_id": token_id, "revoked": True}) if as_json else "Revoked.")
