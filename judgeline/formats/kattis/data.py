"""The walk over `data/`: its tests in judging order, and the folders that hold them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from judgeline.errors import PackageError
from judgeline.formats.kattis.generators import refuse_ungenerated
from judgeline.formats.kattis.group_settings import (
    GROUP_FILES,
    LEGACY_SCORING_KEYS,
    NEW_SCORING_KEYS,
    FolderSettings,
    comparison_for,
)
from judgeline.formats.kattis.layout import check_stray, check_top_of_data
from judgeline.formats.kattis.metadata import METADATA_FILE, ProblemYaml
from judgeline.formats.kattis.programs import Constants
from judgeline.formats.root import MAX_FOLDER_DEPTH, PackageRoot, shown
from judgeline.formats.settings import MAX_YAML_BYTES, parse_yaml
from judgeline.model.evaluation import Tokens
from judgeline.model.files import Blob
from judgeline.model.problem import Example, Test, Visibility

MAX_ENTRIES = 500_000
"""The most files and folders under `data/`. Each counts once for every link that leads to it."""
_SHOWN_ENDINGS = ("interaction", "in.statement", "ans.statement", "out", "hint")
_MAX_HINT_LENGTH = 4000
_INCOMPLETE = (
    "`judgeline generate` makes the tests that generators/generators.yaml lists; "
    "if the package has scripts of its own instead, run those"
)


@dataclass(frozen=True)
class TestFolder:
    name: str
    """The folder's path below `data/`, or `data` itself."""
    settings: FolderSettings
    stated_keys: set[str]
    """The keys that the folder states itself, and does not merely inherit."""
    settings_file: str | None
    children: "tuple[int | TestFolder, ...]"
    """Test ordinals, and the folders that have a test somewhere below."""

    def walk(self) -> Iterator["TestFolder"]:
        yield self
        for child in self.children:
            if isinstance(child, TestFolder):
                yield from child.walk()

    def refusal(self, cause: str) -> PackageError:
        return PackageError(shown(self.settings_file or f"data/{self.name}"), cause)


@dataclass(frozen=True)
class FlatTest:
    """A test that lies at the top of a DOMjudge package."""

    name: str
    input: str
    answer: str
    is_sample: bool


class DataReader:
    """Walks `data/` and fills `tests`. The tests get their scores later, from their groups."""

    def __init__(
        self, root: PackageRoot, metadata: ProblemYaml, constants: Constants, *, compares: bool
    ) -> None:
        self.tests: list[Test] = []
        self.validator_arguments: list[object] = []
        """Each test's `input_validator_args`."""
        self.comparison = Tokens()
        if compares:
            self.comparison = _comparison(metadata.validator_flags, METADATA_FILE)
        self._root, self._metadata, self._constants = root, metadata, constants
        self._compares = compares
        self._entries = 0
        self._settings_by_text: dict[str, FolderSettings] = {}
        self._first_by_run: dict[object, tuple[int, str]] = {}

    def read(self) -> TestFolder:
        refuse_ungenerated(self._root)
        data = self._folder("data", FolderSettings(), ())
        if not self.tests:
            cause = f"has no tests, which belong there as NAME.in and NAME.ans. {_INCOMPLETE}"
            raise PackageError("data/secret", cause)
        if not any(folder.name == "secret" for folder in data.walk()):
            raise PackageError(
                "data/secret",
                f"has no tests, so printing the samples' answers would pass. {_INCOMPLETE}. "
                "If the samples are all that there is to test, copy them there",
            )
        return data

    def read_flat(self, tests: Sequence[FlatTest]) -> TestFolder:
        """Read tests as if they were in `data/sample/` and `data/secret/`. Samples come first."""
        ordinals: dict[str, list[int]] = {}
        for ordinal, flat in enumerate(tests, start=1):
            ordinals.setdefault("sample" if flat.is_sample else "secret", []).append(ordinal)
            self.validator_arguments.append(None)
            self.tests.append(
                Test(
                    name=flat.name,
                    visibility=Visibility.VISIBLE if flat.is_sample else Visibility.SECRET,
                    input=self._root.blob(flat.input),
                    answer=self._root.blob(flat.answer),
                    jury_arguments=() if self._compares else self._metadata.validator_flags,
                )
            )
        settings = FolderSettings().model_copy(update=self._metadata.for_every_group)
        folders = (TestFolder(n, settings, set(), None, tuple(own)) for n, own in ordinals.items())
        return TestFolder("data", settings, set(), None, tuple(folders))

    def _folder(
        self, path: str, inherited: FolderSettings, parents: tuple[Path, ...]
    ) -> TestFolder:
        real = self._root.path(path)
        if real in parents or len(parents) >= MAX_FOLDER_DEPTH:
            raise PackageError(shown(path), "is a loop of links, or is nested too deeply")
        names = {name for name in self._root.names_in(path) if not name.startswith("-")}
        self._entries += len(names)
        if self._entries > MAX_ENTRIES:
            raise PackageError("data", f"holds more than {MAX_ENTRIES:,} files")
        file = self._settings_file(path, names)
        own = self._settings(file) if file else FolderSettings()
        settings = own.under(inherited).model_copy(update=self._metadata.for_every_group)
        children: list[int | TestFolder] = []
        for name in sorted(names if parents else self._judged_in_data(names), key=_order):
            entry = f"{path}/{name}"
            stem, _, extension = name.rpartition(".")
            if stem and extension == "in":
                children.append(self._test(path, stem, names, settings))
            elif stem and extension == "ans":
                check_stray(path, name, names)
            elif extension == "files" and f"{stem}.in" in names:
                continue
            elif not self._root.leads_inside(entry):
                self._refuse_or_skip_link(entry, might_be_group=not stem)
            elif self._root.is_folder(entry):
                below = self._folder(entry, settings, (*parents, real))
                children += [below] if below.children else []
            elif name not in GROUP_FILES:
                check_stray(path, name, names)
        if file and not children and path.startswith("data/secret/"):
            raise PackageError(shown(file), f"describes a group that has no tests. {_INCOMPLETE}")
        name = shown(path.removeprefix("data/"))
        return TestFolder(name, settings, own.model_fields_set, file, tuple(children))

    def _settings_file(self, folder: str, names: set[str]) -> str | None:
        files = [f"{folder}/{name}" for name in GROUP_FILES if name in names]
        if len(files) > 1 and self._settings(files[0]) != self._settings(files[1]):
            cause = f"differs from the {GROUP_FILES[0]} beside it; keep one of the two"
            raise PackageError(shown(files[1]), cause)
        return next(iter(files), None)

    def _judged_in_data(self, names: set[str]) -> set[str]:
        check_top_of_data(self._root, names)
        if self._metadata.takes_answers and "secret" in names:
            return {"secret"}  # The samples' answers are public, so nobody is asked for them.
        return names & {"sample", "secret"}

    def _refuse_or_skip_link(self, entry: str, *, might_be_group: bool) -> None:
        if might_be_group:
            raise PackageError(shown(entry), "is a link to nothing in the package")
        self._root.leave_out(entry)

    def _settings(self, file: str) -> FolderSettings:
        text = self._constants.filled(self._root.text(file, MAX_YAML_BYTES).encode()).decode()
        if text not in self._settings_by_text:
            own = FolderSettings.checked(parse_yaml(text, file, self._root.warn), self._root, file)
            if self._compares:
                _comparison(own.output_validator_args, file)
            self._settings_by_text[text] = own
        return self._settings_by_text[text]

    def _test(self, folder: str, stem: str, beside: set[str], settings: FolderSettings) -> int:
        root, path = self._root, f"{folder}/{stem}"
        if f"{stem}.yaml" in beside and f"{stem}.yaml" not in GROUP_FILES:
            own = self._settings(f"{path}.yaml")
            if keys := own.model_fields_set & (LEGACY_SCORING_KEYS | NEW_SCORING_KEYS):
                cause = f"{min(keys)}: belongs to a group; put the test in a group of its own"
                raise PackageError(shown(f"{path}.yaml"), cause)
            settings = own.under(settings)
        needs_answer = f"{stem}.ans" in beside or not self._metadata.says("interactive")
        if needs_answer and f"{stem}.ans" not in beside:
            raise PackageError(
                shown(f"{path}.ans"),
                "is missing; add the test's answer, or an empty file if nothing reads it. "
                "`judgeline generate` makes missing answers with an accepted solution",
            )
        flags = (*self._metadata.validator_flags, *settings.output_validator_args)
        comparison = None
        if self._compares and settings.output_validator_args:
            comparison = comparison_for(flags)
        test = Test(
            name=shown(path.removeprefix("data/")),
            input=root.blob(f"{path}.in"),
            answer=root.blob(f"{path}.ans") if needs_answer else root.blobs.add_bytes(b""),
            comparison=comparison,
            arguments=settings.args,
            files=root.files(f"{path}.files", all_needed=True) if f"{stem}.files" in beside else (),
            jury_arguments=() if self._compares else flags,
        )
        test = self._as_shown(test, path, beside, settings)
        if (comparison or self.comparison).space_sensitive:
            self._check_final_newline(f"{path}.ans")
        ordinal = len(self.tests) + 1
        self.validator_arguments.append(settings.input_validator_args)
        run = (test.input, test.answer, test.arguments, test.files, flags)
        first, first_folder = self._first_by_run.setdefault(run, (ordinal, folder))
        # Within one folder a repeat is deliberate: a lucky solution gets another chance to fail.
        self.tests.append(test if first_folder == folder else test.replace(same_as=first))
        return ordinal

    def _as_shown(self, test: Test, path: str, beside: set[str], settings: FolderSettings) -> Test:
        is_sample = path.startswith("data/sample/")
        if not (is_sample if settings.full_feedback is None else settings.full_feedback):
            return test
        stem = path.rpartition("/")[2]
        endings = [ending for ending in _SHOWN_ENDINGS if f"{stem}.{ending}" in beside]
        talks = self._metadata.says("interactive") or self._metadata.says("multi-pass")
        usual = Example() if talks else Example(input=test.input, output=test.answer)
        example = read_example(self._root, path, endings, usual)
        hint = self._root.text(f"{path}.hint") if "hint" in endings else settings.hint
        return test.replace(
            visibility=Visibility.VISIBLE if is_sample else Visibility.SECRET,
            shown_on_failure=not is_sample,
            example=None if example == usual else example,
            hint=shown(hint.strip()[:_MAX_HINT_LENGTH]),
        )

    def _check_final_newline(self, answer: str) -> None:
        with self._root.path(answer).open("rb") as file:
            file.seek(max(file.seek(0, 2) - 1, 0))
            if file.read(1) not in b"\r\n\0":
                self._root.warn(answer, "lacks a final newline, but output must end in one")


def _order(name: str) -> tuple[str, str]:
    return shown(name.removesuffix(".in")), name


def _comparison(flags: tuple[str, ...], file: str) -> Tokens:
    try:
        return comparison_for(flags)
    except ValueError as error:
        raise PackageError(shown(file), str(error)) from error


def read_example(root: PackageRoot, test: str, endings: Collection[str], usual: Example) -> Example:
    """Return what the package shows of a test in place of its `.in` and `.ans`.

    `test` is the test's path without an ending, and `endings` are those that it has a file for.
    """
    if "interaction" in endings:
        lines = root.blobs.read(root.blob(f"{test}.interaction")).splitlines(keepends=True)
        return Example(input=_said_by(b"<", lines, root), output=_said_by(b">", lines, root))

    def first(*choices: str) -> Blob | None:
        return next((root.blob(f"{test}.{each}") for each in choices if each in endings), None)

    return Example(
        input=first("in.statement") or usual.input,
        output=first("ans.statement", "out") or usual.output,
    )


def _said_by(mark: bytes, lines: list[bytes], root: PackageRoot) -> Blob:
    """Return one side of a sample interaction. Both sides keep the `---` between two passes."""
    own = (line.removeprefix(mark) for line in lines if line.startswith((mark, b"---")))
    return root.blobs.add_bytes(b"".join(own))
