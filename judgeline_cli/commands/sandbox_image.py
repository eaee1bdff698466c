"""`judgeline sandbox-image`: make the image that the docker and gvisor back ends start from."""

import json

import click

from judgeline.sandbox.docker.engine import Engine, configured_address
from judgeline.sandbox.docker.image import ensure_image
from judgeline_cli.options import json_option


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Make the image for the docker and gvisor back ends, and print its name.

    Nothing is pulled. The engine is the one in JUDGELINE_DOCKER_HOST, or else DOCKER_HOST, or
    else the usual one. A first run makes the image too, if it is missing.
    """
    engine = Engine(configured_address())
    image = ensure_image(engine)
    click.echo(json.dumps({"image": image, "engine": engine.address}) if as_json else image)
