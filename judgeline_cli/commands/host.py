"""`judgeline toolchains`, `doctor` and `sandbox-image`: check this host and set it up."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict

import click

from judgeline.errors import InfrastructureError
from judgeline.model.settings import read_judge_settings
from judgeline.sandbox.checkup import Checkup, check_host
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.installation import is_installed, version_of
from judgeline.toolchains.record import Toolchain
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.options import json_option, sandbox_option
from judgeline_cli.output.terminal import escape, note, print_table


@click.group("toolchains", invoke_without_command=True)
@json_option
@click.pass_context
def toolchains_command(ctx: click.Context, as_json: bool) -> None:
    """List the languages. Each is installed when it is first used, or by `install`."""
    ctx.obj = as_json
    if ctx.invoked_subcommand is None:
        catalog = Catalog.load(read_judge_settings())
        _report_toolchains(catalog, catalog.ids, as_json)


@toolchains_command.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@sandbox_option
@json_option
@click.pass_context
def install(ctx: click.Context, ids: tuple[str, ...], sandbox: str, as_json: bool) -> None:
    """Install toolchains, and check each with its smoke program.

    `all` names every one, and `standard` those that are not opt-in.
    """
    catalog = Catalog.load(read_judge_settings())
    try:
        chosen = catalog.select(ids)
    except InfrastructureError as error:
        raise click.BadParameter(str(error), param_hint="ID") from error
    # The judge is slow to import, and no other command here needs it.
    from judgeline_cli.local_judge import open_judge

    with open_judge(sandbox, None) as judge:
        for id in chosen:
            note(f"Checking {id}...")
            judge.builder.ensure(id)
            judge.builder.optimise(id)
    _report_toolchains(catalog, chosen, as_json or ctx.obj)


def _report_toolchains(catalog: Catalog, ids: Sequence[str], as_json: bool) -> None:
    toolchains = [catalog.get(id) for id in ids]
    if as_json:
        fields = {"id", "family", "label", "extensions"}
        rows = [
            toolchain.model_dump(include=fields)
            | {"version": version_of(toolchain.environment)}
            | {"installed": is_installed(toolchain.environment)}
            for toolchain in toolchains
        ]
        click.echo(json.dumps({"toolchains": rows}, indent=2))
        return
    headings = ("Id", "Language", "Default for", "Installed", "Version")
    print_table(headings, [_toolchain_row(each, catalog) for each in toolchains])


def _toolchain_row(toolchain: Toolchain, catalog: Catalog) -> tuple[str, ...]:
    defaults = " ".join(e for e in toolchain.extensions if catalog.for_extension(e) is toolchain)
    installed = "yes" if is_installed(toolchain.environment) else "no"
    version = escape(version_of(toolchain.environment) or "")
    return toolchain.id, escape(toolchain.label), escape(defaults), installed, version


@click.command("doctor")
@sandbox_option
@json_option
def doctor_command(sandbox: str, as_json: bool) -> None:
    """Try each limit on this host. Exits with 3 if nothing can be judged here."""
    checkup = check_host(sandbox, read_judge_settings())
    if as_json:
        can_judge = checkup.problem is None
        summary = {"can_judge": can_judge, "enforces_all": can_judge and not checkup.warnings}
        click.echo(json.dumps(summary | asdict(checkup), indent=2))
    else:
        _print_checkup(checkup)
    sys.exit(ExitStatus.INFRASTRUCTURE_FAILURE if checkup.problem else ExitStatus.DONE)


def _print_checkup(checkup: Checkup) -> None:
    click.echo(f"Sandbox: {checkup.isolation or checkup.sandbox}")
    for name, passed in checkup.checks.items():
        mark = click.style("ok", fg="green") if passed else click.style("failed", fg="red")
        if name in checkup.partly_enforced:
            mark = click.style("partly enforced", fg="yellow")
        click.echo(f"  {name:<10} {mark}")
    for warning in checkup.warnings:
        click.echo(f"{click.style('Warning:', fg='yellow')} {escape(warning)}")
    if checkup.problem:
        click.echo(f"{click.style('This host cannot judge.', fg='red')} {escape(checkup.problem)}")
    elif checkup.warnings:
        click.echo(
            "The local commands work here. `up` starts only with --allow-unsandboxed, "
            "and `serve` starts a worker only with JUDGELINE_ALLOW_UNSANDBOXED=1."
        )
    else:
        click.echo("This host enforces every limit.")


@click.command("sandbox-image")
@json_option
def sandbox_image_command(as_json: bool) -> None:
    """Make the image for the docker and gvisor back ends, and print its name.

    Nothing is pulled. The engine is the one in JUDGELINE_DOCKER_HOST, or else DOCKER_HOST, or
    else the usual one. A first run makes the image too, if it is missing.
    """
    # The Docker SDK is slow to import, and no other command here needs it.
    from judgeline.sandbox.docker.engine import Engine, ensure_image

    engine = Engine(read_judge_settings().docker_host)
    image = ensure_image(engine)
    click.echo(json.dumps({"image": image, "engine": engine.address}) if as_json else image)
