"""The entry point. A subcommand's module is imported only when it is called, so help is instant."""

import gc
import importlib
import sys
from types import ModuleType

import click

from judgeline.errors import InfrastructureError, InputError, JudgelineError
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.output.terminal import note

COMMANDS = {
    "Without servers": {
        "judge": ("judge", "Judge one source file against a problem."),
        "run": ("run", "Run one source file on inputs of its own."),
        "starter": ("starter", "Print the empty solution of a function problem."),
        "verify": ("verify", "Judge a package's own solutions against their expected verdicts."),
        "generate": ("generate", "Write a complete copy of a package whose tests are generated."),
        "trial": ("analysis", "Measure a package's model solutions, and suggest limits."),
        "complexity": ("analysis", "Estimate how an accepted program's running time grows."),
        "toolchains": ("host", "List the languages, or install some."),
        "sandbox-image": ("host", "Make the image for the docker and gvisor back ends."),
        "doctor": ("host", "Say what this host can enforce, and how to fix what it cannot."),
    },
    "The pipeline": {
        "up": ("up", "Start the broker, the database and every stage on this machine."),
        "serve": ("serve", "Run one stage."),
        "backup": ("backup", "Write all data to a file, while judging goes on."),
        "restore": ("backup", "Restore a backup into an empty database."),
        "problem": ("problem", "Add and manage problems."),
        "submit": ("submissions", "Send a submission."),
        "status": ("submissions", "Show a submission's state and result."),
        "stream-url": (
            "submissions",
            "Make an address at which a browser can follow a submission.",
        ),
        "runs": ("runs", "Show a stored run."),
        "submissions": ("listing", "List submissions."),
        "phase": ("marathon", "Open and close the phases of a marathon."),
        "leaderboard": ("marathon", "Show a marathon's standings."),
        "results": ("marathon", "Hold, release and publish a marathon's final results."),
        "rejudge": ("recovery", "Judge a submission, a problem or all failures again."),
        "cancel": ("submissions", "Cancel a submission that has no result yet."),
        "settle": (
            "decisions",
            "End an infrastructure failure or a flagged seed by your decision.",
        ),
        "disqualify": ("decisions", "Take a marathon's entry off its leaderboards."),
        "erase": ("erase", "Erase a member, submission, run, problem or platform for good."),
        "set-aside": ("recovery", "List and replay messages that could not be handled."),
        "deliveries": ("recovery", "List emails and webhook calls, and retry failed ones."),
        "platform": ("platforms", "Add and manage the platforms that share this judge."),
        "token": ("credentials", "Make, list and revoke tokens."),
        "broker-user": ("credentials", "Make a platform's user for your own RabbitMQ."),
    },
}
"""Each subcommand's module in `commands/` and its line of help, by the section of the help."""

_MODULES = {name: row[0] for section in COMMANDS.values() for name, row in section.items()}


class Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_without_gc(f"judgeline_cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in section.items()])


@click.group(cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="judgeline")
def judgeline() -> None:
    """An event-driven judge for untrusted code."""


def main() -> None:
    try:
        judgeline()
    except JudgelineError as error:
        # Whoever runs a command on this host may see what is kept from participants.
        private = error.private if isinstance(error, InfrastructureError) else ""
        note(f"Error: {error}\n{private}")
        bad_input = isinstance(error, InputError)
        sys.exit(ExitStatus.BAD_INPUT if bad_input else ExitStatus.INFRASTRUCTURE_FAILURE)


def import_without_gc(name: str) -> ModuleType:
    """Import a module, and hide its objects from the garbage collector.

    They last as long as the process. Walking them again and again costs a quarter of a stage's
    start, and most of its exit.
    """
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()
