"""Matching each input with its answer, and refusing a folder in which that is in doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from judgeline.errors import PackageError
from judgeline.formats.bare.names import (
    PLAIN,
    Side,
    TestFile,
    below_shared_folder,
    natural_order,
    pieces_of,
    read_path,
)
from judgeline.formats.limits import MAX_TESTS
from judgeline.formats.root import PackageRoot, shown

_FOLDER_OF_ONE_TEST = re.compile(r"(test[-_ ]?case|test|case|tc|t)?[-_ ]?\d+([-_.]\d+)?", re.I)
_EXECUTABLES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\0")


@dataclass(frozen=True)
class Pair:
    name: str
    """The test's name, after those of its folders that not all tests share."""
    input: str
    answer: str

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return self.name.rpartition("/")[2]


def find_pairs(root: PackageRoot, paths: Sequence[str]) -> list[Pair]:
    """Return the tests among these files, in natural order."""
    by_test: dict[tuple[str, str], list[TestFile]] = defaultdict(list)
    for file in _test_files(root, paths):
        by_test[file.folder.casefold(), file.stem.casefold()].append(file)
    complete, alone = [], []
    for files in by_test.values():
        inputs, answers = (_likeliest(files, side) for side in Side)
        if inputs and answers:
            complete.append((inputs, answers))
        else:
            alone += inputs + answers
    if len(complete) > MAX_TESTS:
        raise PackageError(root.name, f"holds more than {MAX_TESTS:,} tests")
    _refuse_two_namings(file for inputs, _ in complete for file in inputs)
    matched = [(_only(root, inputs), _only(root, answers)) for inputs, answers in complete]
    _refuse_lone_files(root, alone, matched)
    pairs = [
        Pair(f"{given.folder}/{given.stem or 'test'}".lstrip("/"), given.path, answer.path)
        for given, answer in matched
    ]
    return sorted(_shortened(_named_by_own_folder(pairs)), key=lambda p: natural_order(p.name))


def _test_files(root: PackageRoot, paths: Sequence[str]) -> Iterator[TestFile]:
    # LaTeX leaves a `statement.out` beside its source, and compilers leave an `a.out`.
    of_latex = {path.removesuffix(".tex") + ".out" for path in paths if path.endswith(".tex")}
    of_latex -= {path.removesuffix(".in") + ".out" for path in paths if path.endswith(".in")}
    for path in sorted(paths, key=natural_order):
        is_built = path in of_latex or (path.endswith("a.out") and _is_executable(root, path))
        if not is_built and (file := read_path(path)):
            yield file


def _is_executable(root: PackageRoot, path: str) -> bool:
    return root.start_of(path, 4) in _EXECUTABLES


def _likeliest(files: Sequence[TestFile], side: Side) -> list[TestFile]:
    own = [file for file in files if file.side is side]
    return [file for file in own if file.is_sure] or own


def _only(root: PackageRoot, files: Sequence[TestFile]) -> TestFile:
    first = files[0]
    for other in files[1:]:
        if root.blob(other.path) != root.blob(first.path):
            raise PackageError(
                shown(other.path),
                f"differs from {shown(first.path)}, and both are named as the {first.side} of one "
                "test; remove one of the two",
            )
    return first


def _refuse_two_namings(inputs: Iterable[TestFile]) -> None:
    first_by_folder: dict[str, TestFile] = {}
    for file in inputs:
        first = first_by_folder.setdefault(file.folder, file)
        if file.naming != first.naming:
            raise PackageError(
                shown(file.path),
                f"is named like {file.naming}, but {shown(first.path)} is named like "
                f"{first.naming}. With two namings in one folder it is unclear which files are "
                "the tests; rename or remove those of one",
            )


def _refuse_lone_files(
    root: PackageRoot, alone: Sequence[TestFile], matched: Sequence[tuple[TestFile, TestFile]]
) -> None:
    """A doubtful name counts as a test's if other tests are named in the same way."""
    examples = {(file.side, file.naming): pair for pair in reversed(matched) for file in pair}
    for file in alone:
        example = examples.get((file.side, file.naming))
        is_any_file = file.naming.startswith(PLAIN) and len(pieces_of(file.stem)) == 1
        is_test = file.is_sure or (example and not is_any_file)
        if is_test and not _is_executable(root, file.path):
            lacking = Side.ANSWER if file.side is Side.INPUT else Side.INPUT
            like = " and ".join(shown(each.path) for each in example) if example else None
            raise PackageError(
                shown(file.path),
                f"is a test's {file.side}, but its {lacking} is missing. Add that, so that they "
                f"pair up as {like or '1.in and 1.out'} do, or remove this file",
            )


def _named_by_own_folder(pairs: Sequence[Pair]) -> Sequence[Pair]:
    """Call `Test01/sum.inp` by its folder, if the files in all such folders are named alike."""
    sizes = Counter(pair.folder for pair in pairs)
    own = {
        pair
        for pair in pairs
        if sizes[pair.folder] == 1 and _FOLDER_OF_ONE_TEST.fullmatch(pair.folder.rpartition("/")[2])
    }
    if len({tuple(pieces_of(pair.stem)[::2]) for pair in own}) > 1:
        return pairs
    return [replace(pair, name=pair.folder) if pair in own else pair for pair in pairs]


def _shortened(pairs: Sequence[Pair]) -> Iterator[Pair]:
    names = below_shared_folder([pair.name for pair in pairs])
    return (replace(pair, name=name) for pair, name in zip(pairs, names, strict=True))
