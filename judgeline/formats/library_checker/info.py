"""Reading `info.toml`."""

import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr

from judgeline.errors import PackageError
from judgeline.formats.limits import check_test_count
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import LenientKeys, pass_over
from judgeline.model.files import RelativePath

INFO_FILE = "info.toml"


class TestSeries(LenientKeys):
    name: RelativePath
    """A generator in `gen/`, or `STEM.in` for the files `gen/STEM_00.in` and so on."""
    number: int = Field(ge=0)

    def test_names(self) -> Iterator[str]:
        return (f"{PurePosixPath(self.name).stem}_{n:02}" for n in range(self.number))


class ListedSolution(LenientKeys):
    name: RelativePath
    expect: Literal["", "AC", "WA", "RE", "TLE"] = ""
    allow_wa: bool = False
    allow_re: bool = False
    allow_tle: bool = False
    function: bool = False
    """Whether the solution is built with the problem's grader."""


class Info(LenientKeys):
    UNUSED = frozenset({"forum"})

    title: str = ""
    timelimit: float = Field(ge=0.001, le=3600)
    tests: tuple[TestSeries, ...]
    solutions: tuple[ListedSolution, ...] = ()
    params: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")],
        StrictBool | StrictInt | StrictFloat | StrictStr,
    ] = Field(default_factory=dict)
    checker: RelativePath = "checker.cpp"
    verifier: RelativePath = "verifier.cpp"

    def test_names(self) -> list[str]:
        return [name for series in self.tests for name in series.test_names()]

    @property
    def params_header(self) -> bytes:
        lines = (f"#define {key} {_in_cpp(value)}\n" for key, value in self.params.items())
        return "".join(lines).encode()


def _in_cpp(value: bool | int | float | str) -> str:
    if isinstance(value, int):
        return f"(long long){value:d}"
    return f'"{value}"' if isinstance(value, str) else repr(value)


def read_info(root: PackageRoot) -> Info:
    try:
        document = tomllib.loads(root.text(INFO_FILE))
    except (ValueError, RecursionError) as error:
        raise PackageError(INFO_FILE, shown(f"is not TOML: {error}")) from error
    info = Info.checked(document, root, INFO_FILE)
    for section, entries in (("tests.", info.tests), ("solutions.", info.solutions)):
        for entry in entries:
            for key in entry.unknown_keys():
                pass_over(root, INFO_FILE, key, type(entry).model_fields, section=section)
    check_test_count(sum(series.number for series in info.tests), INFO_FILE)
    seen: set[str] = set()
    for name in info.test_names():
        if name in seen:
            raise PackageError(INFO_FILE, shown(f"tests: two entries make the test {name}"))
        seen.add(name)
    return info
