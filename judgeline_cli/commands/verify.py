"""`judgeline verify`: a package's own solutions against what it expects of them."""

import json
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Unpack

import click

from judgeline.analysis.verify.solutions import SolutionCheck, Verification, verify
from judgeline.errors import InfrastructureError, InputError
from judgeline.formats.contest import opened_contest
from judgeline.formats.load import MARKERS
from judgeline.formats.options import LoadOptions
from judgeline.model.package import Package
from judgeline.model.result import Status
from judgeline.model.solutions import JurySolution
from judgeline.model.submission_spec import ProgramSpec
from judgeline_cli import options
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.local_judge import open_judge
from judgeline_cli.output.terminal import (
    escape,
    escape_lines,
    log_progress,
    note,
    print_table,
    show_progress,
    warn,
)
from judgeline_cli.output.validators import print_validators

_HEADER = ("", "Solution", "Language", "Expected", "Verdict", "Score", "Time", "Of limit")
_MARKS = {True: ("ok", "green"), False: ("MISMATCH", "red"), None: ("skipped", "yellow")}
_PROBLEM_MARKS = {
    ExitStatus.DONE: _MARKS[True],
    ExitStatus.OTHER_VERDICT: _MARKS[False],
    ExitStatus.BAD_INPUT: ("REFUSED", "red"),
    ExitStatus.INFRASTRUCTURE_FAILURE: ("FAILED", "red"),
}
_DETAIL_LINES = 8


@click.command("verify")
@click.argument(
    "paths",
    metavar="PROBLEM...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@options.load_options
@options.sandbox_option
@options.slots_option
@options.json_option
def verify_command(
    paths: tuple[Path, ...],
    sandbox: str,
    slots: int | None,
    as_json: bool,
    **load_options: Unpack[LoadOptions],
) -> None:
    """Judge the jury's solutions in each PROBLEM, and compare with what the package expects.

    A contest's folder or zip stands for all its problems.

    Exits with 0 when all agree, 1 on a mismatch or a test that breaks an input validator, 2 when a
    package cannot be read or one of its own programs is broken, and 3 on an infrastructure failure.
    """
    verified: dict[str, Verification] = {}
    errors: dict[str, str] = {}
    statuses: dict[str, ExitStatus] = {}
    with closing(_problems_in(paths)) as problems:
        for name, find in problems:
            try:
                package, verified[name] = _verify(name, find(), sandbox, slots, load_options)
            except InputError as error:
                errors[name], statuses[name] = str(error), ExitStatus.BAD_INPUT
            except InfrastructureError as error:
                errors[name] = f"{error} {error.private}".strip()
                statuses[name] = ExitStatus.INFRASTRUCTURE_FAILURE
            if name in errors:
                note(f"Error: {name}: {errors[name]}")
                continue
            statuses[name] = _status_of_problem(verified[name])
            warn(verified[name].warnings)
            if not as_json:
                _print(package, verified[name])
    if as_json:
        click.echo(json.dumps(_document(verified, errors)))
    elif len(statuses) > 1:
        _print_summary(statuses, verified)
    sys.exit(max(statuses.values()))


def _problems_in(paths: Sequence[Path]) -> Generator[tuple[str, Callable[[], Path]], None, None]:
    """Yield each problem's name and a way to find it, with a contest's problems in its place."""
    for path in paths:
        with opened_contest(path, MARKERS) as contest:
            warn(contest.warnings)
            if not contest.problems:
                yield click.format_filename(path), partial(Path, path)
            for problem in contest.problems:
                name = click.format_filename((contest.folder if path.is_dir() else path) / problem)
                yield name, partial(contest.path_of, problem)


def _verify(
    name: str, path: Path, sandbox: str, slots: int | None, load_options: LoadOptions
) -> tuple[Package, Verification]:
    def timing(solution: JurySolution) -> None:
        show_progress(f"Timing {solution.path}")
        log_progress(f"{name}: timing {solution.path}")

    def checked(check: SolutionCheck) -> None:
        verdict = "" if check.ok is None else f", {check.verdict}"
        # The report comes last, so the log of a job that is cut short must give the cause itself.
        cause = check.detail.partition("\n")[0] if check.ok is False else ""
        line = f"{name}: {check.path}: {_MARKS[check.ok][0]}{verdict}"
        log_progress(f"{line}: {cause}" if cause else line)

    # Each package gets a judge of its own, so that only one package's tests are on disk at a time.
    with open_judge(sandbox, slots) as judge:
        package = judge.load(path, **load_options)
        return package, verify(package, judge, show_progress, checked, timing)


def _print_summary(
    statuses: Mapping[str, ExitStatus], verified: Mapping[str, Verification]
) -> None:
    rows = []
    for name, status in statuses.items():
        checks = verified[name].solutions if name in verified else ()
        mark, colour = _PROBLEM_MARKS[status]
        if status is ExitStatus.DONE and all(check.ok is None for check in checks):
            mark, colour = "no solutions", "yellow"
        rows.append([click.style(mark, fg=colour), escape(name)])
    print_table(("", "Problem"), rows)


def _status_of_problem(verification: Verification) -> ExitStatus:
    statuses = [
        ExitStatus.BAD_INPUT if check.is_broken else ExitStatus.OTHER_VERDICT
        for check in verification.validators
        if check.ok is False
    ]
    return max((*statuses, *map(_status_of, verification.solutions)), default=ExitStatus.DONE)


def _status_of(check: SolutionCheck) -> ExitStatus:
    if check.verdict == Status.INFRASTRUCTURE_FAILURE:
        return ExitStatus.INFRASTRUCTURE_FAILURE
    return ExitStatus.OTHER_VERDICT if check.ok is False else ExitStatus.DONE


def _document(verified: Mapping[str, Verification], errors: Mapping[str, str]) -> object:
    solutions = [
        {"problem": name, **check.model_dump(mode="json")}
        for name, verification in verified.items()
        for check in verification.solutions
    ]
    return {
        "ok": not errors
        and all(_status_of_problem(v) is ExitStatus.DONE for v in verified.values()),
        "problems": [
            {"problem": name, **verification.model_dump(mode="json", exclude={"solutions"})}
            for name, verification in verified.items()
        ],
        "errors": [{"problem": name, "detail": detail} for name, detail in errors.items()],
        "solutions": solutions,
    }


def _conditions(package: Package, verification: Verification) -> str:
    """Named files are shown, because a solution that reads standard input instead only crashes."""
    limit_ms = verification.time_limit_ms
    origin = ", derived" if verification.time_limit_derived else ""
    facts = [f"time limit {limit_ms / 1000:g} s{origin}" if limit_ms else "output only"]
    if isinstance(spec := package.problem_for_solutions.takes, ProgramSpec):
        files = {"read": spec.input_file, "write": spec.output_file}
        if uses := " and ".join(f"{verb} {name}" for verb, name in files.items() if name):
            facts.append(f"solutions {uses}")
    return escape("; ".join(facts))


def _print(package: Package, verification: Verification) -> None:
    checks = verification.solutions
    title = click.style(escape(verification.name), bold=True)
    click.echo(f"{title} ({_conditions(package, verification)})")
    print_validators(verification.validators)
    if checks:
        print_table(_HEADER, [_row(check) for check in checks], right=_HEADER[-3:])
    for check in checks:
        if check.detail:
            lines = escape_lines(f"{check.path}: {check.detail}")
            click.echo("\n    ".join(lines[:_DETAIL_LINES]))
    agreed, differed, skipped = (sum(check.ok is ok for check in checks) for ok in _MARKS)
    click.echo(f"{agreed} as expected, {differed} not, {skipped} skipped.\n")


def _row(check: SolutionCheck) -> list[str]:
    mark, colour = _MARKS[check.ok]
    time = share = ""
    if check.time_ms is not None:
        more = ">" if check.stopped else ""
        time = f"{more}{check.time_ms / 1000:.2f} s"
        share = f"{more}{check.time_ms / check.time_limit_ms:.0%}" if check.time_limit_ms else ""
    return [
        click.style(mark, fg=colour),
        escape(check.path),
        check.language or "",
        escape(check.expected),
        "" if check.ok is None else check.verdict,
        "" if check.score is None else f"{check.score:g}",
        time,
        share,
    ]
