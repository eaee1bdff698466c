"""Reading what a participant sent. Whatever is wrong with it is a verdict, never an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from judgeline.archive import SUBMISSION_ARCHIVE, is_zip, unpack
from judgeline.blobs import BlobFolder
from judgeline.formats.text_files import cleaned
from judgeline.model.base import MIB
from judgeline.model.files import Blob
from judgeline.model.program import Submission
from judgeline.temporary import temporary_folder
from judgeline.text import readable


class UploadError(Exception):
    """Its text is for the participant."""


def is_archive(submission: Submission, blobs: BlobFolder) -> bool:
    named_so = (submission.file_name or "").lower().endswith(".zip")
    return named_so or is_zip(blobs.path(submission.content))


@contextmanager
def unpacked(submission: Submission, blobs: BlobFolder) -> Iterator[dict[str, Path]]:
    """The zip's files by name, without hidden ones and the folders that all of them lie in."""
    with temporary_folder() as folder:
        unpack(blobs.path(submission.content), Path(folder), SUBMISSION_ARCHIVE)
        found = {path.relative_to(folder).parts: path for path in sorted(Path(folder).rglob("*"))}
        files = {
            parts: path
            for parts, path in found.items()
            if path.is_file() and not any(part.startswith(".") for part in parts)
        }
        depth = 0
        while len({parts[: depth + 1] for parts in files}) == 1 and depth + 1 < len(min(files)):
            depth += 1
        yield {"/".join(parts[depth:]): path for parts, path in files.items()}


def stored_clean(path: Path, name: str, blobs: BlobFolder) -> Blob:
    """Cleaned exactly as a package's files are, so that equal files stay equal."""
    with path.open("rb") as file:
        try:
            return blobs.add_chunks(cleaned(file.read(MIB), iter(partial(file.read, MIB), b"")))
        except UnicodeError as error:
            raise UploadError(f"{shown(name)} is damaged UTF-16; save it as UTF-8") from error


def shown(name: str) -> str:
    return readable(name.encode(errors="replace"), 200).replace("\n", " ")
