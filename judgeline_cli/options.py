"""Arguments and options that several commands share."""

import math
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from judgeline.model.base import MIB
from judgeline.sandbox.backends import BACKENDS
from judgeline_cli.output.terminal import note

if TYPE_CHECKING:
    from judgeline.toolchains.catalog import Catalog


def _as_milliseconds(
    ctx: click.Context, param: click.Parameter, seconds: float | None
) -> int | None:
    if seconds is None:
        return None
    if math.isnan(seconds):
        raise click.BadParameter("nan is not a number of seconds.")
    return round(seconds * 1000)


def _as_bytes(ctx: click.Context, param: click.Parameter, mebibytes: int | None) -> int | None:
    return None if mebibytes is None else mebibytes * MIB


def _one_file(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    if path.is_dir():
        raise click.BadParameter(
            f"{click.format_filename(path)!r} is a folder. Name the problem first, "
            "then one source file or a zip of answers."
        )
    return path


package_argument = click.argument(
    "package_path", metavar="PROBLEM", type=click.Path(exists=True, path_type=Path)
)
source_argument = click.argument(
    "source", type=click.Path(exists=True, path_type=Path), callback=_one_file
)
platform_option = click.option(
    "--platform",
    envvar="JUDGELINE_PLATFORM",
    metavar="NAME",
    help="The platform in which an operator acts. Default: JUDGELINE_PLATFORM, or the token's.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document on stdout."
)
language_option = click.option(
    "--language", metavar="ID", help="A toolchain id. By default the extension chooses."
)
reveal_option = click.option(
    "--reveal", is_flag=True, help="Show everything, hidden and secret tests too."
)
since_option = click.option(
    "--since", metavar="TIME", help="From this time on, as in 2030-01-31T09:00Z."
)
until_option = click.option("--until", metavar="TIME", help="Before this time.")
sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(BACKENDS),
    default="native",
    show_default=True,
    envvar="JUDGELINE_SANDBOX",
    show_envvar=True,
    help="What isolates the programs.",
)
slots_option = click.option(
    "--slots",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many tests run at once. By default one for each core.",
)
time_option = partial(
    click.option,
    "--time-limit",
    "time_limit_ms",
    type=click.FloatRange(0.001, 3600),
    metavar="SECONDS",
    callback=_as_milliseconds,
)
time_limit_option = time_option(
    help="CPU time for each test, instead of the package's or the default."
)
memory_option = partial(
    click.option,
    "--memory-limit",
    "memory_bytes",
    type=click.IntRange(1, 65_536),
    metavar="MIB",
    callback=_as_bytes,
)
memory_limit_option = memory_option(
    help="Memory for each test, instead of the package's or the default."
)


def limits_and_sandbox(command: Callable[..., None]) -> Callable[..., None]:
    """Add the limits, and the choice of a sandbox."""
    return time_limit_option(memory_limit_option(sandbox_option(command)))


def _finite(ctx: click.Context, param: click.Parameter, number: float | None) -> float | None:
    if number is not None and not math.isfinite(number):
        raise click.BadParameter(f"{number} is not a finite number.")
    return number


_FOLDER_OPTIONS = (
    click.option(
        "--tolerance",
        type=click.FloatRange(min=0),
        metavar="ERROR",
        callback=_finite,
        help="For bare tests: the absolute or relative error that a number may have, as in 1e-6.",
    ),
    click.option(
        "--sample",
        multiple=True,
        metavar="TEST",
        help="For bare tests: one that participants may see, by name or glob pattern. Repeat it "
        "for more, or say `none`. By default those called sample or example.",
    ),
    click.option(
        "--scoring",
        type=click.Choice(["each-test", "pass-fail"]),
        help="For bare tests: use this instead of the groups that their names give.",
    ),
    click.option(
        "--input-file", metavar="NAME", help="For bare tests: read instead of standard input."
    ),
    click.option(
        "--output-file", metavar="NAME", help="For bare tests: written instead of standard output."
    ),
)


def load_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each key of `LoadOptions`."""
    for option in reversed((time_limit_option, memory_limit_option, *_FOLDER_OPTIONS)):
        command = option(command)
    return command


def language_of(source: Path, languages: Collection[str], catalog: "Catalog") -> str:
    # A language that the problem does not take is still chosen, so that the verdict can say so.
    extension = source.suffix
    toolchain = catalog.for_extension(extension, languages) or catalog.for_extension(extension)
    if toolchain is None:
        raise click.UsageError(
            f"The name {source.name!r} does not tell its language. "
            "Give --language; `judgeline toolchains` lists the choices."
        )
    note(f"Language: {toolchain.id}, chosen by the extension.")
    return toolchain.id


def platform_argument() -> str:
    """Return what a suggested command must end with, to act in the same platform as this one."""
    platform = click.get_current_context().params["platform"]
    return f" --platform {platform}" if platform else ""
