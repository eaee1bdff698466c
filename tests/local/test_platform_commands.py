"""`judgeline platform` and `--platform`, against a real `up`."""

import asyncio
import json

import aio_pika
import click
import pytest
from aiormq.exceptions import AMQPConnectionError, ChannelAccessRefused, ChannelNotFoundEntity

from judgeline.errors import InputError
from judgeline_cli.commands.platforms import parse_settings
from judgeline_cli.main import judgeline
from tests.support.pipeline import sums
from tests.support.up import PATIENCE_SECONDS, eventually, run_judgeline


def test_settings_are_read_as_text_as_json_or_from_a_file(tmp_path):
    (file := tmp_path / "secret").write_bytes(b"\xef\xbb\xbf0123456789012345 \r\n")
    settings = ("share=2", f"webhooks.secret=@{file}", 'webhooks.urls=["a=b"]', "mail.sender=")
    assert parse_settings(settings) == {
        "share": "2",
        "webhooks": {"secret": "0123456789012345", "urls": ["a=b"]},
        "mail": {"sender": None},
    }


@pytest.mark.parametrize(
    "settings", [["hush"], ["a=1", "a=2"], ["a=1", "a.b.c=2"], ["a=[hush"], ["a=@/dev/null"]]
)
def test_a_wrong_setting_is_refused_and_not_quoted(settings):
    with pytest.raises((click.UsageError, InputError)) as refusal:
        parse_settings(settings)
    assert "hush" not in str(refusal.value)


def test_a_wrong_name_is_refused_in_words(up):
    done = up.run("platform", "add", "My Shop")
    assert (done.returncode, "a name is a small letter" in done.stderr) == (2, True)


def test_every_command_that_calls_the_api_takes_a_platform():
    def commands(group):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            yield from commands(command) if isinstance(command, click.Group) else [command]

    options = {c: {parameter.name for parameter in c.params} for c in commands(judgeline)}
    lacking = [
        c.name for c, names in options.items() if "data" in names and "platform" not in names
    ]
    assert lacking == ["up", "backup", "restore"]  # These act on every platform at once.


def follow_advice(up, done):
    """Runs the command that another has printed on stderr, and returns its output."""
    return up.run(*done.stderr.partition(": judgeline ")[2].split()).stdout


def test_a_platform_is_added_changed_and_acted_in(up, tmp_path):
    assert up.json("platform", "add", "school", "share=3")["share"] == 3
    changed = up.json("platform", "set", "school", "quotas.problems=1")
    assert (changed["share"], changed["quotas"]["problems"]) == (3, 1)
    assert "quotas.problems" in up.run("platform", "show", "school").stdout
    assert {"default", "school"} <= set(up.run("platform", "list").stdout.split())
    (file := tmp_path / "sums.json").write_text(json.dumps(sums(1)))
    up.json("problem", "add", file, "--id", "homework", "--platform", "school")
    assert "homework" in up.run("problem", "list", env={"JUDGELINE_PLATFORM": "school"}).stdout
    assert "homework" not in up.run("problem", "list").stdout
    token = up.json("token", "create", "--role", "author", "--platform", "school")
    assert (token["role"], token["platform"]) == ("author", "school")
    order = ("token", "create", "--role", "member", "--member", "ada", "--platform", "school")
    made = up.run(*order, "--problem", "homework", "--problem", "homwork")
    assert ("no problem 'homwork'" in made.stderr, "homework" in made.stderr) == (True, False)
    assert follow_advice(up, made) == "Revoked.\n"
    assert "add --platform NAME" in up.run("token", "list").stderr
    unknown = up.run("problem", "list", "--platform", "nowhere")
    assert (unknown.returncode, "no platform 'nowhere'" in unknown.stderr) == (2, True)
    # The wait must outlast the platform that the command itself acts in.
    removal = up.json("platform", "remove", "school", "--wait", "--platform", "school")
    assert removal["state"] == "done"
    assert "school" not in up.run("platform", "list").stdout


async def test_a_platforms_broker_user_ends_with_it_and_a_later_one_inherits_nothing(up):
    own_queue, events = "judgeline.platform.shop.own.results", "judgeline.platform.shop.events"
    up.json("platform", "add", "shop")
    token = up.json("token", "create", "--role", "platform", "--platform", "shop")["token"]
    first_url = up.endpoints["platform_amqp_urls"]["shop"]
    async with await aio_pika.connect(first_url) as connection:
        channel = await connection.channel()
        await (await channel.declare_queue(own_queue, durable=True)).bind(events, "#")
        with pytest.raises(ChannelAccessRefused):
            await (await channel.get_queue(own_queue)).bind("judgeline.events", "#")
        cut_off = asyncio.Event()
        connection.close_callbacks.add(lambda *_: cut_off.set())
        removal = await asyncio.to_thread(up.run, "platform", "remove", "shop")
        assert (await asyncio.to_thread(follow_advice, up, removal)).endswith(" is done.\n")
        async with asyncio.timeout(PATIENCE_SECONDS):
            await cut_off.wait()
    eventually(lambda: "shop" not in up.endpoints["platform_amqp_urls"])

    up.json("platform", "add", "shop")
    with pytest.raises(AMQPConnectionError, match="ACCESS_REFUSED"):
        await aio_pika.connect(first_url)
    async with await aio_pika.connect(up.endpoints["platform_amqp_urls"]["shop"]) as connection:
        with pytest.raises(ChannelNotFoundEntity):
            await (await connection.channel()).get_queue(own_queue)
    env = {"JUDGELINE_URL": up.endpoints["http_url"], "JUDGELINE_TOKEN": token}
    assert "does not accept the token" in run_judgeline("problem", "list", env=env).stderr
