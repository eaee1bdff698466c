"""`judgeline submissions`: list submissions, newest first."""

import json

import click

from judgeline_cli import options
from judgeline_cli.client import Client, Document, with_client
from judgeline_cli.output.terminal import escape, note, print_table

_PAGE = 200
_HEADINGS = ("Submission", "Submitted", "Problem", "Member", "Language", "Result", "Score")


@click.command("submissions")
@click.option("--problem", "problem_id", metavar="ID")
@click.option("--member", metavar="NAME", help="An id or a handle, in any case.")
@click.option("--language", metavar="ID", help="A toolchain id or a family.")
@click.option("--mode", metavar="MODE", help="submit, samples or custom.")
@click.option("--status", metavar="STATUS", help="`pending` finds those without a result.")
@click.option("--verdict", metavar="VERDICT")
@options.since_option
@options.until_option
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True, metavar="N")
@with_client
def submissions_command(client: Client, limit: int, as_json: bool, **filters: str | None) -> None:
    """List submissions, newest first."""
    found: list[Document] = []
    after: str | None = ""
    while after is not None and len(found) < limit:
        place = {"after": after, "limit": min(_PAGE, limit - len(found))}
        page = client.request("GET", "submissions", params=filters | place)
        found += page["submissions"]
        after = page["next"]
    if as_json:
        click.echo(json.dumps({"submissions": found, "next": after}))
    elif found:
        print_table(_HEADINGS, [_row(each) for each in found], right={"Score"})
    else:
        click.echo("No submissions.")
    if after is not None:
        note("There may be more; --limit shows them.")


def _row(row: Document) -> list[str]:
    # Without its mode, a pass on the samples alone would read as a solved problem.
    mode = "" if row["mode"] == "submit" else f" ({row['mode']})"
    cells = (
        *(row["submission_id"], row["submitted_at"], row["problem_id"]),
        row["handle"] or row["member_id"],
        row["language"] or "",
        (row["verdict"] or row["status"] or row["state"]) + mode,
        "" if row["score"] is None else f"{row['score']:g}",
    )
    return [escape(cell) for cell in cells]
