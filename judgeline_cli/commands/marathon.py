"""`judgeline phase`, `leaderboard` and `results`: run a marathon from its opening to its end."""

import json
import time

import click

from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.output.terminal import escape, note, print_table

# A result that has just come in is usually on the leaderboard a moment later.
CATCH_UP_SECONDS = 2
POLL_SECONDS = 0.1

MAX_BLOCKERS_SHOWN = 20
ACTIONS = {
    "hold": "Keep all system test results, with their events and emails, from all but operators.",
    "release": "Send the final emails once nothing blocks them, or again after a correction.",
    "publish": "End the contest, and let members read each other's sources.",
}


@click.group("phase")
def phase_command() -> None:
    """Open and close the phases of a marathon. They start closed."""


@phase_command.command("open")
@click.argument("problem_id")
@click.argument("phase_id")
@with_client
def open_phase(client: Client, problem_id: str, phase_id: str, as_json: bool) -> None:
    """Open a phase. Opening the system phase scores each member's latest submission."""
    document = client.request("POST", "problems", problem_id, "phases", phase_id, "open")
    _report_phases(document, as_json)


@phase_command.command("close")
@click.argument("problem_id")
@click.argument("phase_id")
@with_client
def close_phase(client: Client, problem_id: str, phase_id: str, as_json: bool) -> None:
    """Close a phase. What was submitted in time is still judged."""
    document = client.request("POST", "problems", problem_id, "phases", phase_id, "close")
    _report_phases(document, as_json)


@phase_command.command("list")
@click.argument("problem_id", required=False)
@with_client
def list_phases(client: Client, problem_id: str | None, as_json: bool) -> None:
    """List the phases of one marathon, or of all."""
    if problem_id is not None:
        _report_phases(client.request("GET", "problems", problem_id, "phases"), as_json)
        return
    phases = []
    for problem in client.request("GET", "problems")["problems"]:
        if problem["type"] != "marathon@1":
            continue
        # A marathon has no phases while its only version is a draft, or has failed.
        if found := client.find("problems", problem["problem_id"], "phases"):
            phases += found["phases"]
    _report_phases({"phases": phases}, as_json)


def _report_phases(document: Document, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(document))
        return
    rows = [
        (
            escape(phase["problem_id"]),
            escape(phase["phase_id"]),
            escape(phase["name"]),
            str(phase["test_count"]),
            "open" if phase["open"] else "closed",
            phase["opens_at"] or "",
            phase["closes_at"] or "",
        )
        for phase in document["phases"]
    ]
    headings = ("Problem", "Phase id", "Name", "Seeds", "State", "Opens", "Closes")
    print_table(headings, rows, right={"Seeds"})


@click.command("leaderboard")
@click.argument("problem_id")
@click.option(
    "--phase",
    default="provisional",
    show_default=True,
    metavar="NAME",
    help="example, provisional or system.",
)
@with_client
def leaderboard_command(client: Client, problem_id: str, phase: str, as_json: bool) -> None:
    """Show each member's latest submission in a phase, best first."""
    path = ("problems", problem_id, "leaderboards", phase)
    deadline = time.monotonic() + CATCH_UP_SECONDS
    while not (board := client.request("GET", *path))["up_to_date"]:
        if time.monotonic() > deadline:
            note("Some changes are still being rescored.")
            break
        time.sleep(POLL_SECONDS)
    if left_out := board["awaiting_rejudge"]:
        note(
            f"This is version {board['problem_version']}'s leaderboard. It leaves out "
            f"{len(left_out)} that another version judged, until the problem is rejudged."
        )
    if as_json:
        click.echo(json.dumps(board))
    elif not board["entries"]:
        click.echo("No submission has a result in this phase yet.")
    else:
        rows = [
            (
                str(e["place"]),
                escape(e["member_id"]),
                f"{e['score']:.6f}",
                escape(e["submission_id"]),
            )
            for e in board["entries"]
        ]
        print_table(("Place", "Member", "Score", "Submission"), rows, right={"Place", "Score"})


@click.group("results")
def results_command() -> None:
    """Hold, release and publish a marathon's final results."""


@results_command.command()
@click.argument("problem_id")
@with_client
def status(client: Client, problem_id: str, as_json: bool) -> None:
    """Say whether the final emails have gone out, and what blocks them."""
    _report_results(client.request("GET", "problems", problem_id, "results"), as_json)


def _add_action(action: str, summary: str) -> None:
    @results_command.command(action, help=summary)
    @click.argument("problem_id")
    @with_client
    def act(client: Client, problem_id: str, as_json: bool) -> None:
        _report_results(client.request("POST", "problems", problem_id, "results", action), as_json)


for _action, _summary in ACTIONS.items():
    _add_action(_action, _summary)


def _report_results(results: Document, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(results))
        return
    if results["published"]:
        click.echo("The contest is published.")
    if results["revision"]:
        click.echo(f"Final emails: revision {results['revision']}, of {results['mailed_at']}.")
    else:
        click.echo("The final emails have not gone out.")
    if results["release_pending"]:
        click.echo("They are released, and go out if the results have not been mailed already.")
    blockers = results["blockers"]
    for blocker in blockers[:MAX_BLOCKERS_SHOWN]:
        subject = f"{blocker['submission_id']}: " if blocker["submission_id"] else ""
        click.echo(escape(f"  {subject}{blocker['detail']}"))
    if len(blockers) > MAX_BLOCKERS_SHOWN:
        click.echo(f"  And {len(blockers) - MAX_BLOCKERS_SHOWN} more; --json lists all.")
