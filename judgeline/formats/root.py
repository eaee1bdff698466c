"""A package's files. Loaders read through here, so that no name or link leads outside."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from judgeline.errors import PackageError
from judgeline.files.blobs import BlobFolder
from judgeline.files.saved_text import clean, clean_file, is_binary
from judgeline.files.text import readable
from judgeline.model.base import MIB
from judgeline.model.files import Blob, File
from judgeline.model.settings import JudgeSettings

MAX_SETTINGS_BYTES = MIB
MAX_FOLDER_DEPTH = 32
MAX_PROGRAM_ENTRIES = 10_000
HEADERS = (".h", ".hh", ".hpp")
# The surrogates between these ranges stand for a file name's undecodable bytes, and are kept.
_HALF_A_PAIR = re.compile("[\ud800-\udc7f\udd00-\udfff]")
NEEDS_A_COPY = "is needed, but links to nothing in the package; put a copy in its place"
_POINTER_BYTES = 1024
_POINTER = re.compile(rb"version https://\S+\s+(ext-.*+\s++)*oid sha256:|/annex/objects/\S+\s*\Z")
_LINK_AS_TEXT = re.compile(rb"\.\./[ -~]+")
_DESKTOP_LITTER = frozenset({"__MACOSX", "Thumbs.db", "desktop.ini"})


def shown(name: str) -> str:
    """Return a file's name as printable text, spelled alike whichever system wrote its accents."""
    data = _HALF_A_PAIR.sub("\ufffd", name).encode(errors="surrogateescape")
    return unicodedata.normalize("NFC", readable(data))


def is_listed(name: str) -> bool:
    """Return whether a name is neither hidden nor desktop litter."""
    return not name.startswith(".") and name not in _DESKTOP_LITTER


def is_shared_header(link: Path, package: Path) -> bool:
    """Return whether a link leads to a C or C++ header in the contest's folder around the package.

    Contests keep one `validation.h` for all their problems. No other link may leave a package.
    """
    target = Path(os.path.realpath(link))
    return (
        link.name.endswith(HEADERS)
        and target.name.endswith(HEADERS)
        and Path(os.path.realpath(link.parent)).is_relative_to(package)
        and target.is_relative_to(package.parent)
        and not target.is_relative_to(package)
        and target.is_file()
    )


class PackageRoot:
    """A package's folder.

    Names are relative to it and use `/`, and every failure is a `PackageError`.
    """

    def __init__(
        self,
        folder: Path,
        name: str,
        blobs: BlobFolder,
        settings: JudgeSettings,
        *,
        has_neighbours: bool = False,
    ) -> None:
        """`has_neighbours` is for a folder in its author's own tree, and never for an upload."""
        self.name = name
        """What the package is called when it does not say."""
        self.blobs, self.settings = blobs, settings
        self.warnings: dict[str, None] = {}
        self.unknown_key_count = 0
        self.left_out: set[str] = set()
        self._folder = Path(os.path.realpath(folder))
        self._has_neighbours = has_neighbours
        self._paths: dict[str, Path] = {}
        self._stored: dict[Path, Blob] = {}

    def warn(self, file: str, cause: str) -> None:
        """Record a warning, which `load_package` adds to the package's."""
        self.warnings[f"{shown(file)}: {cause}"] = None

    def leave_out(self, link: str) -> None:
        self.left_out.add(link)
        self.warn(link, "is a link to nothing in the package, and is left out")

    def warn_of_unused(self, tests: Sequence[str], cause: str) -> None:
        """Point out tests that the package holds, but that its own format would not count."""
        if tests:
            more = f", with {len(tests) - 1:,} more like it" if len(tests) > 1 else ""
            self.warn(tests[0], f"{cause}, so it is left out{more}")

    def folder_above(self, name: str, levels: int) -> "PackageRoot | None":
        """Find a folder that a repository's problems share. An upload has nothing around it."""
        for parent in self._folder.parents[:levels] if self._has_neighbours else ():
            if (parent / name).is_dir():
                return PackageRoot(parent / name, name, self.blobs, self.settings)
        return None

    def path(self, name: str) -> Path:
        """Return the real path of a name, after following any links."""
        if "\0" in name:
            raise PackageError(shown(name), "is not a file name")
        if name not in self._paths:
            self._paths[name] = self._follow(name)
        return self._paths[name]

    def _follow(self, name: str) -> Path:
        folder, _, last = name.rpartition("/")
        # Most names are plain files in a folder that has been followed already.
        known = self._paths.get(folder) if folder and last not in ("", ".", "..") else None
        with suppress(OSError):
            if known and not (plain := known / last).is_symlink():
                return plain
        real = Path(os.path.realpath(self._folder / name))
        if real.is_relative_to(self._folder):
            if real == self._folder / name and real != self._folder:
                self._paths[folder] = self._folder / folder
            return real
        if self._has_neighbours and is_shared_header(self._folder / name, self._folder):
            self.warn(name, "links to a header beside the package; an archive needs a copy of it")
            return real
        raise PackageError(shown(name), "leads outside the package")

    def is_file(self, name: str) -> bool:
        with _naming(name):
            return self.path(name).is_file()

    def is_folder(self, name: str) -> bool:
        with _naming(name):
            return self.path(name).is_dir()

    def names_in(self, folder: str = "") -> list[str]:
        """List a folder in order, without hidden files and desktop litter.

        A missing folder is empty.
        """
        if not self.is_folder(folder):
            return []
        with _naming(folder):
            names = [path.name for path in self.path(folder).iterdir()]
        return sorted(filter(is_listed, names))

    def start_of(self, name: str, size_bytes: int) -> bytes:
        """Return a file's first bytes as they are saved, or none if the name is no file."""
        if not (self.leads_inside(name) and self.is_file(name)):
            return b""
        with _naming(name), self.path(name).open("rb") as file:
            return file.read(size_bytes)

    def text(self, name: str, max_bytes: int = MAX_SETTINGS_BYTES) -> str:
        with self._open(name) as file:
            data = file.read(max_bytes + 1)
            if len(data) > max_bytes:
                raise PackageError(shown(name), f"is larger than {max_bytes:,} bytes")
            return clean(data).decode()

    def blob(self, name: str) -> Blob:
        """Store test data or source code, cleaned as `files/saved_text.py` describes."""
        real = self.path(name)
        if real not in self._stored:
            with self._open(name) as file:
                is_text = not is_binary(file)
                if not is_text and name.endswith((".in", ".ans", ".out", ".a")):
                    self.warn(name, "is not UTF-8 text, so it is used byte for byte")
                self._stored[real] = self.blobs.add_chunks(clean_file(file, is_text=is_text))
        return self._stored[real]

    def file(self, name: str, called: str | None = None) -> File:
        """Store one of a program's files, by default under the last part of its name."""
        blob = self.blob(name)
        # Zips and Windows lose the execute bit, so a script is known by its first line too.
        executable = bool(self.path(name).stat().st_mode & 0o100)
        return File(
            name=shown(called or name.rpartition("/")[2]),
            blob=blob,
            executable=executable or self.blobs.read(blob, 2) == b"#!",
        )

    def files(self, name: str, *, all_needed: bool = False) -> tuple[File, ...]:
        """Store a lone file, or all below a folder.

        A link that leads nowhere is left out, or refused.
        """
        if not self.is_folder(name):
            return (self.file(name),)
        found, waiting, entries = [], [name], 0
        while waiting:
            folder = waiting.pop()
            for child in (f"{folder}/{entry}" for entry in self.names_in(folder)):
                entries += 1
                if entries > MAX_PROGRAM_ENTRIES or child.count("/") > MAX_FOLDER_DEPTH:
                    raise PackageError(shown(name), "holds too many files, or a loop of links")
                if not self.leads_inside(child):
                    if all_needed:
                        raise PackageError(shown(child), NEEDS_A_COPY)
                    self.leave_out(child)
                elif self.is_folder(child):
                    waiting.append(child)
                else:
                    found.append(self.file(child, child.removeprefix(f"{name}/")))
        return tuple(sorted(found, key=lambda file: file.name))

    def leads_inside(self, name: str) -> bool:
        """Return whether the name is a file or folder of the package. This never raises."""
        try:
            return self.is_file(name) or self.is_folder(name)
        except PackageError:
            return False

    @contextmanager
    def _open(self, name: str) -> Iterator[BinaryIO]:
        if not self.is_file(name):
            if (self._folder / name).is_symlink():
                raise PackageError(shown(name), "is a link to no file in the package")
            raise PackageError(shown(name), "is missing, or is not a file")
        with _naming(name):
            file = self.path(name).open("rb")
        with file:
            self._refuse_stand_in(name, file.read(_POINTER_BYTES))
            file.seek(0)
            try:
                yield file
            except UnicodeError as error:
                raise PackageError(shown(name), "is not UTF-8 text; save it as UTF-8") from error

    def _refuse_stand_in(self, name: str, start: bytes) -> None:
        """Refuse the short text that version control can leave in the place of a file."""
        if _POINTER.match(start):
            raise PackageError(
                shown(name),
                "is only a pointer to a file in Git LFS or git-annex; "
                "fetch the files, as with `git lfs pull`, and give the complete package",
            )
        if _LINK_AS_TEXT.fullmatch(start):
            folder = name.rpartition("/")[0] or "."
            if self.leads_inside(f"{folder}/{start.decode()}"):
                raise PackageError(
                    shown(name),
                    f"is a link to {start.decode()} that was saved as text; "
                    "check the package out with links, or put a copy in its place",
                )


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PackageError(shown(name), f"cannot be read: {error.strerror}") from error
