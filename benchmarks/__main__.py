"""`python -m benchmarks [NAME...]`. Run it on a quiet machine."""

import importlib
import sys

import click

from benchmarks.harness import Figure, Unavailable
from judgeline_cli.output.terminal import note, print_table

# Module names. Each is imported only when it runs.
BENCHMARKS = (
    "quick_test",
    "other_judges",
    "short_submission",
    "pipeline_latency",
    "pipeline_burst",
    "pipeline_scale",
    "pipeline_costs",
    "waited_runs",
    "floods",
    "platform_flood",
    "idle_platforms",
    "busy_marathon",
    "docker_test",
    "new_cpp_source",
    "new_kotlin_source",
    "runtime_start",
    "csharp_build",
    "cpu_time",
    "function_arguments",
    "token_comparison",
    "complexity_classes",
    "idle_work",
    "large_package",
    "large_problem",
    "large_result",
    "many_readers",
    "marathon_seed",
    "rescoring",
    "round_trips",
    "two_slots",
    "slow_solutions",
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS), metavar="[NAME]...")
def main(names: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all. Exits with 1 when a target is missed."""
    figures: list[Figure] = []
    try:
        for name in names or BENCHMARKS:
            note(f"Measuring {name}...")
            try:
                figures += importlib.import_module(f"benchmarks.{name}").measure()
            except Unavailable as reason:
                note(f"Skipped {name}: {reason}")
    finally:
        print_table(
            ("Work", "Figure", "Baseline", "Its figure", "Ratio", "Target", ""),
            [_row(figure) for figure in figures],
            right={"Figure", "Its figure", "Ratio", "Target"},
        )
    sys.exit(any(figure.missed for figure in figures))


def _row(figure: Figure) -> tuple[str, ...]:
    return (
        figure.work,
        f"{figure.value:,.2f} {figure.unit}",
        figure.baseline,
        f"{figure.baseline_value:,.2f} {figure.unit}",
        f"{figure.ratio:.3f}",
        "" if figure.target is None else f"{figure.target:g}",
        click.style("missed", fg="red") if figure.missed else "",
    )


if __name__ == "__main__":
    main()
