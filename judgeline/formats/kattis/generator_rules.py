"""The rules in BAPCtools' `generators/generators.yaml`, each with the name that its test gets."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from judgeline.errors import PackageError
from judgeline.formats.kattis.generators import GENERATORS_FILE, KEYS_OF_A_TEST
from judgeline.formats.kattis.group_settings import GROUP_FILES
from judgeline.formats.limits import MAX_TESTS, check_test_count
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import pass_over

JUDGED_FOLDERS = ("sample", "secret")
TEXT_ENDINGS = (
    *("in", "ans", "out", "interaction", "yaml", "hint", "desc"),
    *("in.statement", "ans.statement", "in.download", "ans.download"),
)
_INHERITED_KEYS = ("solution", "random_salt", "retries")
_TEST_KEYS = (*_INHERITED_KEYS, "generate", "input", "copy", "count", *TEXT_ENDINGS)
_FOLDER_KEYS = (*_INHERITED_KEYS, "data", "include", "generators", *GROUP_FILES)
_UNUSED_KEYS = ("type", "match", "visualizer", "version", "gitignore_generated", "parallel")
_NAME = re.compile(r"(?![-.])[^/\0\ud800-\udfff]{1,200}")
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_RANGE = re.compile(rf"({_INTEGER.pattern})\.\.=({_INTEGER.pattern})")
_MAX_TRIES = 100


def mistake(place: str, cause: str) -> PackageError:
    return PackageError(GENERATORS_FILE, shown(f"{place}: {cause}"))


@dataclass(frozen=True)
class Inherited:
    solution: str | None = None
    """An empty path means that no solution is to be run, and None that the file names none."""
    salt: str = ""
    tries: int = 1


@dataclass(frozen=True)
class TestRule:
    key: str
    path: str
    """The test's path in the package, without an ending."""
    keys: Mapping[str, Any]
    """They are empty for a test that is only listed, and lies in `data/` already."""
    inherited: Inherited
    count: int

    def seed(self, command: str) -> int:
        repeat = "" if self.count == 1 else f":{self.count - 1}"
        text = f"{self.inherited.salt}{repeat}{command.strip()}"
        return int(hashlib.sha512(text.encode(errors="replace")).hexdigest(), 16) % 2**31


@dataclass
class FolderRule:
    key: str
    path: str
    keys: Mapping[str, Any]
    inherited: Inherited
    children: "list[TestRule | FolderRule]" = field(default_factory=list)
    included: dict[str, TestRule] = field(default_factory=dict)
    """Other folders' tests, by their path in this one."""

    def walk(self) -> Iterator["FolderRule"]:
        yield self
        for child in self.children:
            if isinstance(child, FolderRule):
                yield from child.walk()

    def tests(self) -> Iterator[TestRule]:
        for folder in self.walk():
            yield from (child for child in folder.children if isinstance(child, TestRule))


class RuleReader:
    """The tests in lists are numbered through the whole file, and the folders within each list."""

    def __init__(self, root: PackageRoot, document: Mapping[str, Any]) -> None:
        self._root, self._document = root, document
        self._numbers = count(1)
        self._width = len(str(_numbered_tests(document, "data")))
        self._by_key: dict[str, list[TestRule | FolderRule]] = {}
        self._paths: set[str] = set()

    def read(self) -> FolderRule:
        if isinstance(self._document.get("data"), list):
            raise mistake("data", "must have the keys sample and secret, and not be a list")
        return self._folder("", "data", self._document, Inherited())

    def _folder(self, key: str, path: str, keys: Mapping[str, Any], above: Inherited) -> FolderRule:
        folder = FolderRule(key, path, keys, self._inherited(path, keys, _FOLDER_KEYS, above))
        included = list(self._included(path, keys.get("include") or []))
        self._claim(folder)
        entries = _entries(keys, path)
        if path == "data":
            entries = [entry for entry in entries if entry[0] in JUDGED_FOLDERS]
        is_numbered = isinstance(keys.get("data"), list)
        places, width = count(1), len(str(sum(_is_folder(rule) for _, rule in entries)))
        for child_key, rule in entries:
            if _is_folder(rule):
                name = _name(path, f"{next(places):0{width}}" * is_numbered, child_key)
                folder.children.append(self._folder(child_key, name, rule, folder.inherited))
            else:
                folder.children += self._tests(folder, child_key, rule, is_numbered)
        for test in included:
            link = f"{path}/{test.path.rpartition('/')[2]}"
            if folder.included.get(link) is not test:
                self._claim_path(link)
                folder.included[link] = test
        return folder

    def _tests(
        self, folder: FolderRule, key: str, rule: Any, is_numbered: bool
    ) -> Iterator[TestRule]:
        place = f"{folder.path}/{key}"
        if isinstance(rule, str):
            is_file = rule.endswith(".in") and len(rule.split()) == 1
            rule = {"copy": rule.removesuffix(".in")} if is_file else {"generate": rule}
        if not isinstance(rule, dict | None):
            raise mistake(place, "is neither a test nor a group; a group's tests go under `data`")
        keys = {str(name): own for name, own in (rule or {}).items()}
        inherited = self._inherited(place, keys, _TEST_KEYS, folder.inherited)
        counts = _counts(keys, place)
        is_run = max(counts) - min(counts) == len(counts) - 1
        width = max(len(str(each)) for each in counts) if is_run else 0
        for each in counts:
            number = f"{next(self._numbers):0{self._width}}" if is_numbered else ""
            path = _name(folder.path, number, key.removesuffix(".in"))
            path += f"-{each:0{width}}" if keys.get("count") is not None else ""
            self._claim(test := TestRule(key, path, keys, inherited, each))
            yield test

    def _claim(self, rule: TestRule | FolderRule) -> None:
        self._claim_path(rule.path)
        self._by_key.setdefault(rule.key, []).append(rule)

    def _claim_path(self, path: str) -> None:
        if path in self._paths:
            raise mistake(path, "would be made twice; give one of the two another key")
        self._paths.add(path)
        check_test_count(len(self._paths), GENERATORS_FILE)

    def _included(self, place: str, keys: object) -> Iterator[TestRule]:
        for key in dict.fromkeys(map(str, keys if isinstance(keys, list) else [keys])):
            found = self._by_key.get(key, [])
            is_one_entry = found and all(rule.keys is found[0].keys for rule in found)
            if not is_one_entry:
                how_many = "several" if found else "no"
                raise mistake(place, f"include: {how_many} earlier entries have the key {key!r}")
            for rule in found:
                if isinstance(rule, TestRule):
                    yield rule
                else:
                    yield from rule.tests()
                    yield from (test for each in rule.walk() for test in each.included.values())

    def _inherited(
        self, place: str, keys: Mapping[str, Any], known: Sequence[str], above: Inherited
    ) -> Inherited:
        for key in sorted(set(map(str, keys)).difference(known, _UNUSED_KEYS)):
            pass_over(self._root, GENERATORS_FILE, key, known, _UNUSED_KEYS, f"{place}: ")
        if "solution" in keys:
            above = replace(above, solution=text_of(keys, "solution", place) or "")
        if (salt := text_of(keys, "random_salt", place)) is not None:
            above = replace(above, salt=salt)
        if (tries := text_of(keys, "retries", place)) is not None:
            if not (_INTEGER.fullmatch(tries) and 1 <= int(tries) <= _MAX_TRIES):
                raise mistake(place, f"retries must be a number from 1 to {_MAX_TRIES}")
            above = replace(above, tries=int(tries))
        return above


def text_of(keys: Mapping[str, Any], key: str, place: str) -> str | None:
    value = keys.get(key)
    if value is not None and not isinstance(value, str):
        raise mistake(place, f"{key} must be text; put it in quotes")
    return value


def _is_folder(rule: object) -> bool:
    return isinstance(rule, dict) and KEYS_OF_A_TEST.isdisjoint(rule)


def _entries(keys: Mapping[str, Any], place: str) -> list[tuple[str, Any]]:
    data, entries = keys.get("data") or [], []
    for entry in data if isinstance(data, list) else [data]:
        if not isinstance(entry, dict):
            raise mistake(place, f"each entry of data must be `KEY: RULE`, not {entry!r:.100}")
        own = [("" if key is None else str(key), rule) for key, rule in entry.items()]
        entries += sorted(own, key=lambda pair: pair[0])
    return entries


def _numbered_tests(keys: Mapping[str, Any], place: str) -> int:
    total = 0
    for key, rule in _entries(keys, place):
        if _is_folder(rule):
            total += _numbered_tests(rule, f"{place}/{key}")
        elif isinstance(keys.get("data"), list):
            total += len(_counts(rule, f"{place}/{key}")) if isinstance(rule, dict) else 1
    return total


def _counts(keys: Mapping[str, Any], place: str) -> Sequence[int]:
    stated = keys.get("count")
    counts: Sequence[int] = ()
    if stated is None:
        counts = (1,)
    elif isinstance(stated, list) and all(_INTEGER.fullmatch(str(each)) for each in stated):
        counts = [int(each) for each in stated]
    elif span := _RANGE.fullmatch(str(stated)):
        counts = range(int(span[1]), int(span[2]) + 1)
    elif _INTEGER.fullmatch(str(stated)):
        counts = range(1, int(stated) + 1)
    if not 1 <= len(counts) <= MAX_TESTS:
        forms = f"a number up to {MAX_TESTS:,}, a list of numbers, or a range such as 3..=7"
        raise mistake(place, f"count must be {forms}")
    return counts


def _name(folder: str, number: str, key: str) -> str:
    name = "-".join(filter(None, (number, key)))
    if not _NAME.fullmatch(name) or name in ("test_group", "testdata"):
        raise mistake(folder, f"{name[:100]!r} cannot be the name of a test or a group")
    return f"{folder}/{name}"
