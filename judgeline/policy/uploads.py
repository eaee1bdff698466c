"""Reading what a participant sent, as source or as answers. Any fault in it becomes a verdict."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from judgeline.files.archives import SUBMISSION_ARCHIVE, is_zip, unpack
from judgeline.files.blobs import BlobFolder
from judgeline.files.saved_text import clean_file
from judgeline.files.temporary import temporary_folder
from judgeline.files.text import readable
from judgeline.model.files import Blob
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Submission
from judgeline.model.submission_spec import AnswersSpec


class UploadError(Exception):
    """The upload cannot be used. The text is for the participant."""


def is_archive(submission: Submission, blobs: BlobFolder) -> bool:
    named_so = (submission.file_name or "").lower().endswith(".zip")
    return named_so or is_zip(blobs.path(submission.content))


@contextmanager
def unpacked(submission: Submission, blobs: BlobFolder) -> Iterator[dict[str, Path]]:
    """Unpack the zip, and yield its files by name, without the hidden ones."""
    with temporary_folder() as folder:
        unpack(blobs.path(submission.content), Path(folder), SUBMISSION_ARCHIVE)
        found = {path.relative_to(folder): path for path in sorted(Path(folder).rglob("*"))}
        yield {
            str(name): path
            for name, path in found.items()
            if path.is_file() and not any(part.startswith(".") for part in name.parts)
        }


def without_common_folders(files: dict[str, Path]) -> dict[str, Path]:
    """Strip the folders that all the files share. People often zip a program's folder."""
    common = posixpath.commonpath([posixpath.dirname(name) for name in files] or [""])
    return {name.removeprefix(f"{common}/"): path for name, path in files.items()}


def lone_name(submission: Submission) -> str | None:
    """Return the upload's name without its folders, or None if it has no extension to go by."""
    name = (submission.file_name or "").replace("\\", "/").rpartition("/")[2]
    return name if "." in name else None


def stored_clean(path: Path, name: str, blobs: BlobFolder, *, is_source: bool = False) -> Blob:
    """Store a file, cleaned exactly as a package's files are, so that equal files stay equal."""
    with path.open("rb") as file, decoding(name):
        return blobs.add_chunks(clean_file(file, is_text=is_source))


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise UploadError(f"{in_brief(name)} is damaged UTF-16; save it as UTF-8") from error


def in_brief(name: str) -> str:
    return readable(name.encode(errors="replace"), 200).replace("\n", " ")


def admit_answers(
    problem: Problem, spec: AnswersSpec, submission: Submission, blobs: BlobFolder
) -> Answers:
    """Read a zip of `<test>.out` files, or one file if the problem has only one test."""
    names = list(dict.fromkeys(test.name for test in problem.tests))
    if is_archive(submission, blobs):
        with unpacked(submission, blobs) as files:
            chosen = _choose(names, spec, files)
            return Answers(
                by_test_name={
                    test: stored_clean(files[name], name, blobs) for test, name in chosen.items()
                }
            )
    if len(names) != 1:
        raise UploadError(
            f"the problem has {len(names)} tests, so it takes a zip with a file for each, "
            f"such as {_file_names(names[0], spec)[0]}"
        )
    if submission.content.size_bytes > SUBMISSION_ARCHIVE.entry_bytes:
        raise UploadError(f"the answer is larger than {SUBMISSION_ARCHIVE.entry_bytes:,} bytes")
    path = blobs.path(submission.content)
    return Answers(
        by_test_name={names[0]: stored_clean(path, submission.file_name or "the answer", blobs)}
    )


def _file_names(test: str, spec: AnswersSpec) -> list[str]:
    number = test.lstrip("0") or "0"
    names = (each.format(name=test, number=number) for each in (*spec.file_names, "{name}.out"))
    return list(dict.fromkeys(names))


def _choose(tests: list[str], spec: AnswersSpec, files: Mapping[str, Path]) -> dict[str, str]:
    """Choose each test's answer, which is the one nearest the top of the zip.

    Case is ignored, as on Windows.
    """
    by_ending: dict[str, list[str]] = {}
    for test in tests:
        for ending in (e for name in _file_names(test, spec) for e in _endings(name)):
            by_ending.setdefault(ending, []).append(test)
    chosen: dict[str, str] = {}
    for name in sorted(files, key=lambda name: name.count("/")):
        meant = next((by_ending[ending] for ending in _endings(name) if ending in by_ending), None)
        if meant is None:
            continue
        test, *rivals = sorted(meant, key=lambda test: test.count("/"))
        if rivals and rivals[0].count("/") == test.count("/"):
            raise UploadError(
                f"{in_brief(name)} could answer test {test} or {rivals[0]}; put it in its folder"
            )
        first = chosen.setdefault(test, name)
        if first != name and first.count("/") == name.count("/"):
            raise UploadError(
                f"the zip holds two answers for test {test}: {in_brief(first)} and {in_brief(name)}"
            )
    if not chosen:
        held = ", ".join(map(in_brief, list(files)[:3]))
        if len(files) > 3:
            held += f" and {len(files) - 3:,} more"
        raise UploadError(
            "the zip holds no answer: each is named after its test, such as "
            f"{_file_names(tests[0], spec)[0]}, and it holds {held or 'nothing'}"
        )
    return chosen


def _endings(path: str) -> list[str]:
    """Return the path, and then the path with one leading folder less each time."""
    parts = path.lower().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
