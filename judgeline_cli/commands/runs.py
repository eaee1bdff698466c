"""`judgeline runs`: the runs that a pipeline has stored."""

import click

from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.output.runs import report_run_and_exit
from judgeline_cli.output.terminal import note

WAIT = {"wait": 5}
"""The server answers as soon as there is a result. Otherwise it says this soon what is missing."""


@click.group("runs")
def runs_command() -> None:
    """Show a stored run. `judgeline run` sends one, and `judgeline erase run` removes it."""


@runs_command.command("show")
@click.argument("run_id")
@click.option("--wait", is_flag=True, help="Wait for the result.")
@with_client
def show(client: Client, run_id: str, wait: bool, as_json: bool) -> None:
    """Show a run's state, and its result once it has one.

    Exits with 0 when it is accepted or still under way, 1 on any other verdict, 2 when there is no
    such run, and 3 on an infrastructure failure.
    """
    status = client.request("GET", "runs", run_id)
    report_run_and_exit(wait_for_run(client, status) if wait else status, as_json=as_json)


def wait_for_run(client: Client, status: Document) -> Document:
    obstacle = None
    while status["state"] != "done":
        if status.get("waiting_for") not in (None, obstacle):
            obstacle = status["waiting_for"]
            note(f"Waiting for {obstacle}. The run goes on if you stop waiting.")
        status = client.poll("runs", status["run_id"], params=WAIT)
    return status
