"""Reading the files that a command sends, up to a limit."""

from pathlib import Path
from typing import BinaryIO

from judgeline.errors import InputError
from judgeline.model.base import MIB


def read_path(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            return read_file(file, max_bytes)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_file(file: BinaryIO, max_bytes: int) -> bytes:
    if len(content := file.read(max_bytes + 1)) > max_bytes:
        raise InputError(f"{file.name} is over the limit of {max_bytes // MIB} MiB")
    return content
