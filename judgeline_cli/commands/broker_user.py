"""`judgeline broker-user`: a platform's user for an operator's own RabbitMQ."""

import json

import click

from services.local.broker_users import BrokerUser, definitions, new_secret


@click.command()
@click.argument("platform")
@click.option("--virtual-host", default="/", show_default=True, help="The one Judgeline uses.")
def command(platform: str, virtual_host: str) -> None:
    """Print RabbitMQ definitions for a user that can only submit and listen.

    Load them with `rabbitmqctl import_definitions FILE`. They hold only the password's hash;
    the password itself goes to stderr.
    """
    user = BrokerUser.for_platform(platform, new_secret())
    click.echo(json.dumps(definitions(virtual_host, user), indent=2))
    click.echo(f"User: {user.name}\nPassword: {user.password}\nQueues: {platform}.*", err=True)
