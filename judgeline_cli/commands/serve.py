"""`judgeline serve`."""

import asyncio

import click

from services.stages import STAGES


@click.command("serve")
@click.argument("stage", type=click.Choice(list(STAGES)))
def command(stage: str) -> None:
    """Run one STAGE, configured by JUDGELINE_* variables, until SIGINT or SIGTERM."""
    from services.runtime.serve import serve

    asyncio.run(serve(stage))
