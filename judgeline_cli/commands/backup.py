"""`judgeline backup` and `judgeline restore`. Both work on the database, without the API."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, TypeVar

import click

from judgeline.errors import InfrastructureError, InputError
from judgeline_cli.exit_status import ExitStatus
from judgeline_cli.options import json_option
from judgeline_cli.output.terminal import clearing_progress, escape, note, show_progress
from services.backup.manifest import Manifest
from services.backup.restoring import open_backup, restore_backup
from services.backup.writing import write_backup
from services.local import mongodb
from services.local.data_folder import DataFolder, FolderInUse
from services.runtime.settings import BlobUrl, EnvironmentSettings, MongoUrl
from services.store.objects import ObjectStoreOutage
from services.store.store import DatabaseError, SharedStore
from services.telemetry.logs import configure_logs

T = TypeVar("T")


class _StorageSettings(EnvironmentSettings):
    mongo_url: MongoUrl | None = None
    blob_url: BlobUrl | None = None


def _data_option(purpose: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--data",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help=f"{purpose} Default: the database in JUDGELINE_MONGO_URL.",
    )


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@_data_option("The folder of `judgeline up`, which may be running or not.")
@json_option
def backup_command(file: Path, data: Path | None, as_json: bool) -> None:
    """Write all platforms' data to a new FILE, while judging goes on. - is standard output.

    The file holds secret tests, sources and passwords. With blobs in object storage, set
    JUDGELINE_BLOB_URL and the AWS_* variables as for the stages.
    """
    to_stdout = str(file) == "-"
    if to_stdout and (as_json or sys.stdout.isatty()):
        raise click.UsageError("With -, send the output to a file or a pipe, and leave out --json.")
    with _explaining_failures(), ExitStack() as stack:
        output = sys.stdout.buffer if to_stdout else stack.enter_context(_new_file(file))
        folder = stack.enter_context(_served_folder(data)) if data else None
        state_json = folder.state.model_dump_json() if folder else None
        manifest = _run(folder, lambda db: write_backup(db, output, state_json, show_progress))
    if as_json:
        click.echo(json.dumps(_summary(manifest)))
    else:
        note(f"Backed up {_described(manifest)}.")
    _warn_of_lost_blobs(manifest)
    sys.exit(ExitStatus.INFRASTRUCTURE_FAILURE if manifest.lost_blobs else 0)


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_data_option("A new folder for `judgeline up`.")
@json_option
def restore_command(file: Path, data: Path | None, as_json: bool) -> None:
    """Restore a backup into an empty database, on which no stage runs.

    Large blobs go to JUDGELINE_BLOB_URL if that is set, and otherwise into the database.
    """
    with _explaining_failures(), open_backup(file) as backup, ExitStack() as stack:
        manifest = backup.manifest
        if folder := stack.enter_context(DataFolder.claim(data)) if data else None:
            if manifest.state_json:
                folder.adopt_if_new(manifest.state_json)
            stack.enter_context(mongodb.running_alone(folder, note))
        held = _run(folder, lambda shared: restore_backup(shared, backup, show_progress))
    if as_json:
        marathons = [{"platform": platform, "problem_id": name} for platform, name in held]
        click.echo(json.dumps(_summary(manifest) | {"held_marathons": marathons}))
    else:
        click.echo(f"Restored {_described(manifest)}.")
        click.echo("Start the stages. Each platform then gets the event database.restored.")
        for platform, name in held:
            click.echo(escape(f"The final results of {name} in {platform} are held for you."))
    _warn_of_lost_blobs(manifest)


def _run(folder: DataFolder | None, action: Callable[[SharedStore], Awaitable[T]]) -> T:
    settings = _StorageSettings.read()
    if folder:
        url = mongodb.url(folder)
    elif settings.mongo_url:
        url = settings.mongo_url.get_secret_value()
    else:
        raise InputError("give --data DIR, or set JUDGELINE_MONGO_URL")

    async def connected() -> T:
        with closing(SharedStore(url, settings.blob_url)) as shared:
            return await action(shared)

    configure_logs("backup", "error")
    with clearing_progress():
        return asyncio.run(connected())


@contextmanager
def _explaining_failures() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that we clear up after it.
    try:
        yield
    except DatabaseError as error:
        raise InfrastructureError("database", f"MongoDB: {str(error)[:300]}") from error
    except ObjectStoreOutage as error:
        raise InfrastructureError("object_store", str(error)) from error
    except OSError as error:
        raise InfrastructureError("disk", str(error)) from error


@contextmanager
def _served_folder(path: Path) -> Iterator[DataFolder]:
    """Starts the folder's database, unless `up` runs it already."""
    if not (path / "mongodb").is_dir():
        raise InputError(f"{path} is no folder of `judgeline up`")
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(DataFolder.claim(path))
        except FolderInUse:
            folder = DataFolder(path)
        else:
            stack.enter_context(mongodb.running_alone(folder, note))
        yield folder


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """The file is private, and gets its name only once it is whole and on the disk."""
    _refuse_if_taken(path)
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        _refuse_if_taken(path)  # Another backup may have ended meanwhile.
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _refuse_if_taken(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and a backup replaces no file")


def _summary(manifest: Manifest) -> dict[str, object]:
    shown = manifest.model_dump(mode="json", include={"began_at", "platforms", "lost_blobs"})
    return {"backed_up_at": shown.pop("began_at")} | shown


def _described(manifest: Manifest) -> str:
    return f"{', '.join(manifest.platforms)} as of {manifest.began_at:%Y-%m-%d %H:%M:%S} UTC"


def _warn_of_lost_blobs(manifest: Manifest) -> None:
    for entry in manifest.lost_blobs:
        note(f"Warning: the backup lacks {entry}, which was already missing or damaged.")
