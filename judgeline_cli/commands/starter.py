"""`judgeline starter`: the empty solution of a function problem."""

import json
import os
from contextlib import closing
from pathlib import Path

import click

from judgeline.files.blobs import BlobFolder
from judgeline.files.temporary import temporary_folder
from judgeline.formats.load import load_package
from judgeline.model.settings import read_judge_settings
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.starters import Starter, starter_of
from judgeline_cli import options
from judgeline_cli.client import connect, data_option


@click.command("starter")
@click.argument("problem", metavar="PROBLEM")
@click.option("--language", required=True, metavar="ID", help="A toolchain id or a family.")
@options.json_option
@data_option
@options.platform_option
def starter_command(
    problem: str, language: str, as_json: bool, data: Path | None, platform: str | None
) -> None:
    """Print the empty solution of PROBLEM: a .json file, its folder, or a stored problem's id."""
    path = Path(problem)
    # An author's folder often has the name of the problem's id, which wins if there is a pipeline.
    is_folder = path.is_dir() and not os.environ.get("JUDGELINE_URL")
    looks_like_a_path = is_folder or path.suffix == ".json" or len(path.parts) > 1
    if path.is_file() or (data is None and looks_like_a_path):
        starter = _from_file(path, language).model_dump()
    else:
        with closing(connect(data, platform)) as client:
            starter = client.request("GET", "problems", problem, "starters", language)
    click.echo(json.dumps(starter) if as_json else starter["source"].rstrip("\n"))


def _from_file(path: Path, language: str) -> Starter:
    settings = read_judge_settings()
    catalog = Catalog.load(settings)
    with temporary_folder() as folder:
        package = load_package(path, BlobFolder(Path(folder)), catalog, settings)
    return starter_of(package.problem, language, catalog)
