"""`judgeline trial` and `complexity`: measure solutions, with no servers."""

import sys
from pathlib import Path
from typing import NoReturn, Unpack

import click

from judgeline.analysis.background_job import JobReport
from judgeline.analysis.calibration.report import Measured, Suggested, TrialReport
from judgeline.analysis.complexity.estimate import lacks_generator
from judgeline.analysis.complexity.report import ComplexityReport
from judgeline.analysis.local import estimate_complexity, run_trial
from judgeline.errors import InfrastructureError
from judgeline.formats.options import LoadOptions
from judgeline.model.base import MIB
from judgeline_cli import options
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.local_judge import open_judge, read_package, read_submission
from judgeline_cli.output.plot import log_log_plot
from judgeline_cli.output.terminal import escape, note, print_table, show_progress, warn

_COSTS = ("Time", "Memory")
_COMPLEXITY_NAMES = {None: "unknown", "linear": "linear, or n log n", "worse": "worse than cubic"}


@click.command("trial")
@options.package_argument
@options.load_options
@options.sandbox_option
@options.json_option
def trial_command(
    package_path: Path,
    sandbox: str,
    as_json: bool,
    **load_options: Unpack[LoadOptions],
) -> None:
    """Run PROBLEM's model solutions, report their time and memory, and suggest limits.

    Exits with 0 when all were measured, 1 when a model fails, 2 when the package cannot be read or
    has nothing to measure, and 3 on an infrastructure failure.
    """
    try:
        with open_judge(sandbox, slots=1) as judge:
            package = read_package(judge, package_path, load_options)
            report = run_trial(package, judge, show_progress)
    except InfrastructureError as error:
        report = TrialReport.failed(error.cause, str(error), error.private)
    warn(report.warnings)
    if report.status == "done" and not as_json:
        _print_trial(report)
    end_with(report, as_json=as_json)


def _print_trial(report: TrialReport) -> None:
    print_table(
        ("Group", "Language", *_COSTS, "Slowest solution"),
        [(escape(r.group), r.language, *_costs(r), escape(r.solution)) for r in report.measured],
        right=_COSTS,
    )
    click.echo("\nSuggested limits, from the language that needs the most:")
    print_table(
        ("Group", *_COSTS), [(escape(r.group), *_costs(r)) for r in report.suggested], right=_COSTS
    )


def _costs(row: Measured | Suggested) -> tuple[str, str]:
    memory = "" if row.memory_bytes is None else f"{row.memory_bytes / MIB:,.1f} MiB"
    return f"{row.time_ms:,} ms", memory


@click.command("complexity")
@options.package_argument
@options.source_argument
@options.language_option
@options.load_options
@options.sandbox_option
@options.json_option
def complexity_command(
    package_path: Path,
    source: Path,
    language: str | None,
    sandbox: str,
    as_json: bool,
    **load_options: Unpack[LoadOptions],
) -> None:
    """Estimate how SOURCE's running time grows, on inputs from PROBLEM's generator.

    Exits with 0 when it was measured, even if no class can be named, 1 when SOURCE is not
    accepted, 2 on unreadable input or without a generator, and 3 when the generator or the
    infrastructure fails.
    """
    try:
        with open_judge(sandbox, slots=None) as judge:
            package = read_package(judge, package_path, load_options)
            if not (report := lacks_generator(package)):
                submission = read_submission(judge, package.problem, source, language)
                report = estimate_complexity(package, submission, judge, show_progress)
    except InfrastructureError as error:
        report = ComplexityReport.failed(error.cause, str(error), error.private)
    if report.status == "done" and not as_json:
        _print_complexity(report)
    end_with(report, as_json=as_json)


def _print_complexity(report: ComplexityReport) -> None:
    if len(report.points) > 1:
        click.echo("\n".join(log_log_plot(report)) + "\n")
    name = _COMPLEXITY_NAMES.get(report.complexity, report.complexity)
    click.secho(f"Estimated complexity: {name}", bold=True)
    if report.slope_error is not None:
        warm_up = f" and a warm-up of {report.warm_up_ms:.0f} ms" if report.warm_up_ms else ""
        click.echo(
            f"Time grows like n^({report.slope:.2f} +/- {report.slope_error:.2f}), "
            f"after a fixed cost of {report.fixed_ms:g} ms{warm_up}."
        )
    if report.expected_complexity:
        click.echo(f"The problem expects {escape(report.expected_complexity)}.")
    if report.note:
        click.echo(escape(report.note))
    click.echo("This is an estimate from CPU time. It does not affect the verdict.")
    if report.private_detail:
        note(report.private_detail)


def end_with(report: JobReport, *, as_json: bool) -> NoReturn:
    if as_json:
        click.echo(report.model_dump_json())
    if report.status == "done":
        sys.exit(ExitStatus.DONE)
    note(f"Error: {report.detail}\n{report.private_detail or ''}")
    if report.cause in ("model_failed", "not_accepted"):
        sys.exit(ExitStatus.OTHER_VERDICT)
    refused = report.status == "refused"
    sys.exit(ExitStatus.BAD_INPUT if refused else ExitStatus.INFRASTRUCTURE_FAILURE)
