"""`judgeline token` and `broker-user`: credentials for the HTTP API and for RabbitMQ."""

import json
import os

import click
from pydantic_core import from_json

from contracts.topology import DEFAULT_PLATFORM
from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.output.terminal import escape, note, print_table, warn
from services.local.broker_users import BrokerUser, definitions, new_secret

DAY_SECONDS = 24 * 3600


@click.group("token")
def token_command() -> None:
    """Make, list and revoke tokens."""


@token_command.command()
@click.option(
    "--role",
    type=click.Choice(("operator", "platform", "author", "member", "judge0")),
    required=True,
)
@click.option("--member", "member_id", metavar="ID", help="Whose token it is, for that role.")
@click.option(
    "--days",
    type=click.FloatRange(0, 3660, min_open=True),
    metavar="N",
    help="When it expires. By default a member's lasts a day, and others until they are revoked.",
)
@click.option(
    "--problem",
    "problems",
    multiple=True,
    metavar="ID",
    help="A problem that a member's token reaches; it then reaches no other. May be repeated.",
)
@click.option("--may-submit", is_flag=True, help="Let the member submit to those problems.")
@click.option("--assignment", metavar="JSON", help="What those submissions are judged under.")
@click.option("--handle", metavar="NAME", help="The member's name in those submissions.")
@click.option("--email", metavar="ADDRESS", help="Where the emails about them go.")
@with_client
def create(
    client: Client,
    role: str,
    member_id: str | None,
    days: float | None,
    problems: tuple[str, ...],
    may_submit: bool,
    assignment: str | None,
    handle: str | None,
    email: str | None,
    as_json: bool,
) -> None:
    """Print a new token. It cannot be shown again. A member's can only read, by default."""
    if (role == "member") != (member_id is not None):
        raise click.UsageError("--member goes with --role member, and only with it.")
    order = {
        "role": role,
        "member_id": member_id,
        "lifetime_seconds": days and days * DAY_SECONDS,
        "problems": problems,
        "may_submit": may_submit,
        "assignment": None if assignment is None else _parsed(assignment),
        "handle": handle,
        "email": email,
    }
    # A failure after the token is made would lose it, so these are looked up first.
    unknown = [each for each in problems if client.find("problems", each) is None]
    made = client.request("POST", "tokens", json=order)
    warn(f"There is no problem {each!r} yet." for each in unknown)
    where = "" if made["platform"] == DEFAULT_PLATFORM else f" --platform {made['platform']}"
    note(f"To revoke it: judgeline token revoke {made['token_id']}{where}")
    click.echo(json.dumps(made) if as_json else made["token"])


def _parsed(assignment: str) -> object:
    try:
        return from_json(os.fsencode(assignment), allow_inf_nan=False)
    except ValueError as error:
        raise click.UsageError(f"--assignment is not JSON: {error}") from None


@token_command.command("list")
@with_client
def list_tokens(client: Client, as_json: bool) -> None:
    """List a platform's tokens that have not expired, by id."""
    if not as_json and len(client.request("GET", "platforms")["platforms"]) > 1:
        note("Each platform has its own tokens. To list another's, add --platform NAME.")
    tokens, after = [], ""
    while page := client.request("GET", "tokens", params={"after": after})["tokens"]:
        tokens += page
        after = page[-1]["token_id"]
    if as_json or not tokens:
        click.echo(json.dumps({"tokens": tokens}) if as_json else "No tokens have been made.")
        return
    print_table(
        ("Id", "Role", "Platform", "Member", "Expires", "Problems"), list(map(_row, tokens))
    )


def _row(token: Document) -> list[str]:
    problems = ", ".join(token["problems"]) + (" (may submit)" if token["may_submit"] else "")
    fields = ("token_id", "role", "platform", "member_id", "expires_at")
    return [escape(cell or "") for cell in (*(token[field] for field in fields), problems)]


@token_command.command()
@click.argument("token_id")
@with_client
def revoke(client: Client, token_id: str, as_json: bool) -> None:
    """Revoke a token at once, by its id, and all that it made."""
    client.request("DELETE", "tokens", token_id)
    click.echo(json.dumps({"token_id": token_id, "revoked": True}) if as_json else "Revoked.")


@click.command("broker-user")
@click.argument("name")
@click.option(
    "--platform",
    envvar="JUDGELINE_PLATFORM",
    default=DEFAULT_PLATFORM,
    metavar="NAME",
    help="The one platform that the user reaches. Default: JUDGELINE_PLATFORM, or `default`.",
)
@click.option("--virtual-host", default="/", show_default=True, help="The one Judgeline uses.")
def broker_user_command(name: str, platform: str, virtual_host: str) -> None:
    """Print RabbitMQ definitions for a user that can only submit to a platform and listen to it.

    NAME tells that platform's users apart. Load the definitions with `rabbitmqctl
    import_definitions FILE`. They hold only the password's hash; the password goes to stderr.
    """
    user = BrokerUser.for_platform(platform, name, new_secret())
    click.echo(json.dumps(definitions(virtual_host, user), indent=2))
    click.echo(
        f"User: {user.name}\nPassword: {user.password}\nQueues: {user.queue_prefix}*\n"
        f"Platform: {platform}, all of whose events this user can hear (--platform names another)",
        err=True,
    )
