"""Drivers: the code that calls a participant's function, made from a template for each language.

A driver is a folder with a `driver.yaml` and Jinja templates. Nothing here knows any language.
A template is given `signature` with its `constructor`, `methods`, `function` and `nodes`, the
`solution` as a `SourceText`, the module `wire`, `result_pipe`, and the filters in `_environment`.
"""

import hashlib
import re
from functools import cache, cached_property
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field

from judgeline.errors import InputError
from judgeline.functions import wire
from judgeline.model.base import Frozen
from judgeline.model.files import RelativePath
from judgeline.model.signature import NODE_TYPES, Signature, element_of, kind_of
from judgeline.toolchains.record import Fallback, Toolchain

if TYPE_CHECKING:
    from jinja2 import Environment, Template

RESULT_PIPE = "/answers/result"
_BUILT_IN = Path(__file__).with_name("data") / "drivers"
_NOT_A_LINE_END = re.compile(r"[^\n]")
_BRACE = re.compile(r"([{}])")
_WORD = re.compile(r"\w+")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Edit(Frozen):
    """A change to a solution, outside braces, comments and strings. Lines keep their numbers."""

    find: re.Pattern[str]
    write: str = ""
    anywhere: bool = False
    """Whether the change is made inside braces too."""


class Driver(Frozen):
    folders: tuple[Path, ...]
    """Where its templates are: its own folder, and then those of the drivers that it extends."""
    types: dict[str, str]
    """The language's name for each type. In those of `array` and `list`, `{}` is the element's."""
    keywords: str = ""
    """The words that cannot be names, with spaces between them."""
    escaped_keyword: str = "{}_"
    comments: str
    """A pattern for a comment."""
    strings: str
    """A pattern for a literal, in which nothing is a comment or a brace."""
    edits: tuple[Edit, ...] = ()
    files: dict[RelativePath, str]
    """The template of each file of the program. An empty one is left out, unless it is built."""
    sources: tuple[RelativePath, ...] = Field(min_length=1)
    """The files that the toolchain builds. The first is its entry point, if it needs one."""
    options: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """More arguments for the compiler, by toolchain id."""
    fallbacks: dict[str, tuple[Fallback, ...]] = Field(default_factory=dict)
    """More ways to build a solution that does not compile, by toolchain id."""
    start: str | None = None
    """The file or class that a run starts at."""
    own_file: str
    """The name under which a compiler reports errors in the driver's own code."""
    missing: str = ""
    """A template for the names that a solution lacks, where no compiler checks that."""
    packages: dict[str, re.Pattern[str]] = Field(default_factory=dict)
    """Our own installed Python packages, each given to the solutions that match its pattern."""
    starter: str

    @classmethod
    def of(cls, toolchain: Toolchain) -> "Driver | None":
        return _load(_BUILT_IN / toolchain.driver) if toolchain.driver else None

    @cached_property
    def digest(self) -> str:
        """This changes whenever a driver would come out differently.

        Besides its templates, it is made by this module, from `wire`'s constants and its packages.
        """
        paths = (
            *(path for f in self.folders for path in sorted(f.iterdir()) if path.is_file()),
            *(Path(__file__), Path(wire.__file__)),
            *(module for package in self.packages for module in _modules_of(package)),
        )
        return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()

    def starter_for(self, signature: Signature) -> str:
        return self._render(self.starter, signature, self._reading("")).strip("\n") + "\n"

    def wanted_for(self, signature: Signature) -> str:
        """Return the end of a sentence, which has the starter on one line, without its comments."""
        declaration = " ".join(self._reading(self.starter_for(signature)).text.split())
        return f"the signature that the problem asks for: {declaration}"

    def files_for(self, signature: Signature, source: str) -> dict[str, bytes]:
        solution = self._reading(source)
        for edit in self.edits:
            solution = solution.edited(edit)
        texts = {name: self._render(text, signature, solution) for name, text in self.files.items()}
        files = {
            name: text.encode(errors="surrogateescape")
            for name, text in texts.items()
            if text or name in self.sources
        }
        for package, pattern in self.packages.items():
            if pattern.search(solution.code):
                files |= {f"{package}/{m.name}": m.read_bytes() for m in _modules_of(package)}
        return files

    def missing_from(self, source: str, signature: Signature) -> list[str]:
        return self._render(self.missing, signature, self._reading(source)).split()

    def blames_signature(self, log: str, source: str) -> bool:
        """Return whether a failed build's log shows that the solution lacks the signature."""
        code = self._reading(source).code
        # A brace that is left open takes in the driver's code, where the errors then appear.
        is_closed = code.count("{") == code.count("}")
        return is_closed and any(f"{self.own_file}{mark}" in log for mark in ":(")

    def native(self, type: str) -> str:
        if type in self.types or (element := element_of(type)) is None:
            return self.types[type]
        return self.types[kind_of(type)].replace("{}", self.native(element))

    def _escaped(self, name: str) -> str:
        return self.escaped_keyword.format(name) if name in self.keywords.split() else name

    def _reading(self, source: str) -> "SourceText":
        return SourceText.read(source, self.tokens)

    @cached_property
    def tokens(self) -> re.Pattern[str]:
        comments, strings = self.comments, self.strings
        return re.compile(f"(?P<comment>{comments})|{strings}", re.DOTALL)

    def _render(self, template: str, signature: Signature, solution: "SourceText") -> str:
        return _compiled(self._environment, template).render(
            signature=signature,
            constructor=signature.constructor,
            methods=signature.methods,
            function=signature.methods[0],
            nodes=[node for node in NODE_TYPES if node in signature.types],
            solution=solution,
        )

    @cached_property
    def _environment(self) -> "Environment":
        # Importing Jinja would slow down every command, and few of them need it.
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        environment = Environment(
            loader=FileSystemLoader(self.folders),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.globals |= {"wire": wire, "result_pipe": RESULT_PIPE}
        environment.filters |= {
            "native": self.native,
            "escaped": self._escaped,
            "kind": kind_of,
            "element": element_of,
            "id": _identifier_of,
            "snake": lambda name: _WORD_START.sub("_", name).lower(),
            "pascal": lambda name: name[:1].upper() + name[1:],
        }
        return environment


class SourceText:
    """A participant's source, and views of it in which every character keeps its place."""

    def __init__(self, source: str, text: str, code: str) -> None:
        self.source = source
        self.text = text
        """The source with its comments blanked out."""
        self.code = code
        """The source with its comments and strings blanked out."""

    @classmethod
    def read(cls, source: str, tokens: re.Pattern[str]) -> Self:
        text = tokens.sub(lambda found: _blank(found[0]) if found["comment"] else found[0], source)
        return cls(source, text, tokens.sub(lambda found: _blank(found[0]), source))

    @cached_property
    def top(self) -> str:
        """The code with all that is inside braces blanked out."""
        depth, pieces = 0, []
        for piece in _BRACE.split(self.code):
            depth -= piece == "}"
            pieces.append(_blank(piece) if depth > 0 else piece)
            depth += piece == "{"
        return "".join(pieces)

    @cached_property
    def words(self) -> set[str]:
        """The words outside comments. Strings count, since many languages put code in them."""
        return set(_WORD.findall(self.text))

    def find(self, pattern: str, view: str = "code") -> str:
        """Return the first match in a view, or its last group if it has any, or nothing."""
        found = re.search(pattern, getattr(self, view), re.MULTILINE)
        return found[found.lastindex or 0] if found else ""

    def spelling(self, *names: str) -> str:
        """Return the first of these names that the solution uses, but not as another's method."""
        return next((name for name in names if self.find(rf"(?<![.\w]){name}\s*+\(")), names[0])

    def edited(self, edit: Edit) -> "SourceText":
        matches = list(edit.find.finditer(self.code if edit.anywhere else self.top))
        if not matches:
            return self

        def changed(view: str) -> str:
            pieces, start = list[str](), 0
            for found in matches:
                kept_lines = "\n" * found[0].count("\n")
                pieces += (view[start : found.start()], edit.write, kept_lines)
                start = found.end()
            return "".join((*pieces, view[start:]))

        return SourceText(changed(self.source), changed(self.text), changed(self.code))


def _modules_of(package: str) -> list[Traversable]:
    modules = (each for each in resources.files(package).iterdir() if each.name.endswith(".py"))
    return sorted(modules, key=lambda module: module.name)


def _blank(text: str) -> str:
    return _NOT_A_LINE_END.sub(" ", text)


def _identifier_of(type: str) -> str:
    element = element_of(type)
    return f"{kind_of(type)}_{_identifier_of(element)}" if element else type


@cache
def _compiled(environment: "Environment", template: str) -> "Template":
    return environment.from_string(template)


@cache
def _load(folder: Path) -> Driver:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        fields = dict(YAML(typ="safe").load(folder / "driver.yaml"), folders=(folder,))
        if name := fields.pop("extends", None):
            parent = _load(_BUILT_IN / str(name))
            return parent.replace(**fields | {"folders": (folder, *parent.folders)})
        return Driver.model_validate(fields)
    except (OSError, ValueError, TypeError, YAMLError) as error:
        raise InputError(f"{folder / 'driver.yaml'}: {error}") from error
