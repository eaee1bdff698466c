"""`judgeline platform`: the platforms that share this judge, and their settings."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

import click
from pydantic_core import from_json

from contracts.topology import EVENTS_EXCHANGE, IN_EXCHANGE, broker_name
from judgeline.errors import InputError
from judgeline_cli.client import (
    Client,
    Document,
    Unavailable,
    check_platform_name,
    read_endpoints,
    with_client,
)
from judgeline_cli.commands.erase import erase_command
from judgeline_cli.output.terminal import escape, note, print_table

_BROKER_USER_SECONDS = 30
_SETTINGS_HELP = """\b
A SETTING is KEY=VALUE, as in share=2 or quotas.problems=100.
  KEY='["a", "b"]'  a value that starts with [ or { is JSON
  KEY=@FILE         reads the value from a file, which suits a secret; @- reads stdin
  KEY=              restores the default"""


@click.group("platform")
def platform_command() -> None:
    """Add, list, change and remove platforms."""


platform_command.add_command(erase_command.commands["platform"], "remove")


@platform_command.command(epilog=_SETTINGS_HELP)
@click.argument("name")
@click.argument("settings", nargs=-1, metavar="[SETTING]...")
@with_client
def add(client: Client, name: str, settings: tuple[str, ...], as_json: bool) -> None:
    """Add a platform. Under `up` it gets a broker user, whose URL is in endpoints.json."""
    check_platform_name(name)
    added = client.request("POST", "platforms", json=parse_settings(settings) | {"name": name})
    if data := click.get_current_context().params["data"]:
        _await_broker_user(data, name)
        note(f"Its broker user: platform_amqp_urls.{name} in {data / 'endpoints.json'}")
    else:
        note(f"Its broker user, under `up`: platform_amqp_urls.{name} in endpoints.json")
        note(f"To make one on your own broker: judgeline broker-user main --platform {name}")
    exchanges = (broker_name(each, name) for each in (IN_EXCHANGE, EVENTS_EXCHANGE))
    note(f"Its exchanges: {', '.join(exchanges)}")
    note(f"To make its token: judgeline token create --role platform --platform {name}")
    _print(added, as_json)


@platform_command.command("list")
@with_client
def list_platforms(client: Client, as_json: bool) -> None:
    """List the platforms, by name."""
    listed = client.request("GET", "platforms")
    if as_json:
        click.echo(json.dumps(listed))
        return
    rows = [[p["name"], f"{p['share']:g}", p["created_at"]] for p in listed["platforms"]]
    print_table(("Name", "Share", "Added"), [list(map(escape, row)) for row in rows])


@platform_command.command()
@click.argument("name")
@with_client
def show(client: Client, name: str, as_json: bool) -> None:
    """Show a platform's settings, without its secrets."""
    _print(client.request("GET", "platforms", name), as_json)


@platform_command.command("set", epilog=_SETTINGS_HELP)
@click.argument("name")
@click.argument("settings", nargs=-1, required=True, metavar="SETTING...")
@with_client
def set_settings(client: Client, name: str, settings: tuple[str, ...], as_json: bool) -> None:
    """Change some of a platform's settings, and leave the rest as they are."""
    _print(client.request("PATCH", "platforms", name, json=parse_settings(settings)), as_json)


def parse_settings(settings: tuple[str, ...]) -> Document:
    """The server reads a number from text, so a secret that looks like one stays text."""
    document: Document = {}
    for position, setting in enumerate(settings, 1):
        key, equals, text = setting.partition("=")
        if not (key and equals):
            # The argument may be a secret that has lost its key, so it is not quoted.
            raise click.UsageError(f"Setting {position} is not of the form KEY=VALUE.")
        *groups, last = key.split(".")
        group = document
        for name in groups:
            if not isinstance(group := group.setdefault(name, {}), dict):
                break
        if not isinstance(group, dict) or last in group:
            raise click.UsageError(f"{key} is given twice.")
        group[last] = _value(key, text)
    return document


def _value(key: str, text: str) -> object:
    if text.startswith("@"):
        try:
            with click.open_file(text[1:], encoding="utf-8-sig") as file:
                text = file.read().strip()
        except OSError as error:
            raise InputError(f"{key}: cannot read {text[1:]}: {error.strerror}") from error
        except UnicodeError:
            raise InputError(f"{key}: {text[1:]} is not UTF-8 text") from None
        if not text:
            raise InputError(f"{key}: its file is empty")
    if not text.startswith(("[", "{")):
        return text or None
    try:
        return from_json(os.fsencode(text), allow_inf_nan=False)
    except ValueError as error:
        advice = f"""In a shell, quote it, as in {key}='["a", "b"]'."""
        raise click.UsageError(f"{key} is not JSON: {error}. {advice}") from None


def _await_broker_user(data: Path, name: str) -> None:
    deadline = time.monotonic() + _BROKER_USER_SECONDS
    while name not in read_endpoints(data).platform_amqp_urls:
        if time.monotonic() > deadline:
            raise Unavailable(f"{name} was added, but has no broker user yet; see `up`'s output")
        time.sleep(0.1)


def _print(platform: Document, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(platform))
    else:
        print_table(("Setting", "Value"), list(_rows({"name": platform["name"]} | platform)))


def _rows(group: Document, prefix: str = "") -> Iterator[list[str]]:
    for key, value in group.items():
        if isinstance(value, dict):
            yield from _rows(value, f"{prefix}{key}.")
        elif value is not None:
            yield [prefix + key, escape(value if isinstance(value, str) else json.dumps(value))]
