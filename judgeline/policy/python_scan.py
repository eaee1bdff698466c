"""The dictionary applied to Python.

Imports are read first, with their aliases. A listed builtin is a violation unless the participant
has bound that name: at the top level, or within the same top-level `def` or `class`. Where that
leaves a doubt the source passes, since the sandbox, not this scan, is what keeps a program in.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from judgeline.policy.dictionary import Dictionary
from judgeline.policy.findings import Budget, Finding, Violation, by_line
from judgeline.policy.python_lexer import as_ascii, code_of

_IMPORT = re.compile(
    r"(?:\bfrom\b(?P<source>[\w. \t\f]{1,300}?))?\bimport\b[ \t\f]*+"
    r"(?:\((?P<enclosed>[\w\s,]*+)|(?P<bare>[\w. \t\f,*]*+))"
)
_IMPORTED = re.compile(r"(\*|\w++(?:\s*+\.\s*+\w++)*+)(?:\s++as\s++(\w++))?")
_DEFINITION = re.compile(r"^(?:async[ \t]++)?(?:def|class)\b", re.MULTILINE)
_TOP_LEVEL = re.compile(r"\n[\w@]")
_OWNER = re.compile(r"(\.\s*)?\b(\w+)\s*\.\s*\Z")
_STANDARD_STREAM = re.compile(
    r"\s*+\(\s*+(?:file\s*+=\s*+)?(?:[012]|(?:\w++\.)?(?:__)?std(?:in|out|err)(?:__)?"
    r"(?:\.buffer)?\.fileno\(\))\s*+[,)]"
)
_OPENERS = frozenset({"open", "io.open", "io.FileIO", "codecs.open"})
_CALL = re.compile(r'\s*+\(\s*+(")?')
_METHOD = re.compile(r"\s*+\(\s*+(?:self|cls)\b")
_ASSIGNED = re.compile(r"[\w\s,*()\[\]]{0,200}+(?::[\w\s,.|\[\]]{0,100}+)?=(?!=)")
_BINDS_NEXT = re.compile(
    r"(?:\b(?:as|class|global|nonlocal|case)|\b(?:for|global|nonlocal)\b[\w \t,*(\[]*?(?<!\bin)"
    r"|\blambda\b[^:\n]*[,*]|\blambda|\bdef\s+\w+\s*\((?:(?!\)\s*(?::|->))[^;])*?(?<=[(,*]))\s*\Z"
)
_LOOK_BACK = 300


@dataclass
class _Imports:
    code: bytearray
    """With the import statements blanked out."""
    findings: list[Finding] = field(default_factory=list)
    modules: dict[str, str] = field(default_factory=dict)
    """By the name that each goes by here."""
    names: dict[str, str] = field(default_factory=dict)
    """What each name from a `from` import stands for."""


def scan_python(source: bytes, dictionary: Dictionary, budget: Budget) -> list[Violation]:
    text = as_ascii(source)
    titles = dictionary.titles.get("python.names", {})
    imports = _imports(code_of(text), dictionary.titles.get("python.modules", {}), titles, budget)
    return by_line([*imports.findings, *_names(imports, titles, budget)], text)


def _imports(
    code: bytes, module_titles: Mapping[str, str], titles: Mapping[str, str], budget: Budget
) -> _Imports:
    imports = _Imports(bytearray(code), modules={"__builtins__": "builtins"})
    for statement in _IMPORT.finditer(code.decode()):
        budget.spend()
        start, end = statement.span()
        imports.code[start:end] = b"".ljust(end - start)
        source = "".join((statement["source"] or "").split())
        span = statement.span("bare" if statement["enclosed"] is None else "enclosed")
        for item in _IMPORTED.finditer(statement.string, *span):
            budget.spend()
            name = "".join(item[1][:_LOOK_BACK].split())
            whole = f"{source}.{name}" if source else name
            parts = whole.split(".")
            for module in (".".join(parts[:depth]) for depth in range(1, min(len(parts), 8) + 1)):
                if module in module_titles:
                    offset = start if source else item.start()
                    imports.findings.append(
                        Finding(offset, module_titles[module], f"import {module}")
                    )
                    break
            if not source:
                imports.modules[item[2] or parts[0]] = whole if item[2] else parts[0]
            elif name == "*":
                listed = (entry for entry in titles if entry.startswith(f"{source}."))
                imports.names.update({entry.partition(".")[2]: entry for entry in listed})
            else:
                imports.names[item[2] or name] = whole.removeprefix("builtins.")
    return imports


def _names(imports: _Imports, titles: Mapping[str, str], budget: Budget) -> Iterator[Finding]:
    code = imports.code.decode()
    meanings = {entry: entry for entry in titles if "." not in entry} | imports.names
    words = {entry.rpartition(".")[2] for entry in titles}
    aliases = {name for name, meaning in imports.names.items() if meaning in titles} - words
    # An alias costs a pass over the source, where a mention costs only a glance.
    for _ in range(len(aliases) * 500):
        budget.spend()
    present = "|".join(word for word in words | aliases if word in code)
    if not present:
        return
    scopes = _Scopes(code, budget)
    bound: set[tuple[str, int | None]] = set()
    defined: set[tuple[str, int | None]] = set()
    uses: list[tuple[re.Match[str], str]] = []
    for found in re.finditer(rf"\b(?:{present})\b", code):
        budget.spend()
        word, before = found[0], code[max(found.start() - _LOOK_BACK, 0) : found.start()]
        if before.rstrip().endswith("."):
            owner = _OWNER.search(before[-80:])
            module = imports.modules.get(owner[2]) if owner and not owner[1] else None
            entry = f"{module}.{word}".removeprefix("builtins.")
            if entry in titles and not _opens_standard_stream(entry, found):
                yield Finding(found.start(), titles[entry], entry)
        elif re.search(r"\bdef\s+\Z", before[-40:]):
            if not _METHOD.match(code, found.end()):
                defined.add((word, None if before.endswith("\ndef ") else scopes.at(found.start())))
        elif _is_bound(before, found):
            is_shared = re.search(r"(?:\bglobal\b[\w ,]*|^class +)\Z", before, re.MULTILINE)
            bound.add((word, None if is_shared else scopes.at(found.start())))
        elif meanings.get(word) in titles and not re.match(r"\s*=[^=]", code[found.end() :][:40]):
            uses.append((found, meanings[word]))
    for found, entry in uses:
        places = {(found[0], None), (found[0], scopes.at(found.start()))}
        call = _CALL.match(code, found.end())
        # A variable called `open` elsewhere in the function does not explain `open("file")`.
        is_own = places & defined or (places & bound and not (call and call[1]))
        if not is_own and not _opens_standard_stream(entry, found):
            yield Finding(found.start(), titles[entry], entry)


def _opens_standard_stream(entry: str, found: re.Match[str]) -> bool:
    return entry in _OPENERS and bool(_STANDARD_STREAM.match(found.string, found.end()))


def _is_bound(before: str, found: re.Match[str]) -> bool:
    code, end = found.string, found.end()
    if _BINDS_NEXT.search(before) or re.compile(r"\s*+:=").match(code, end):
        return True
    line = code[end : end + _LOOK_BACK].partition("\n")[0]
    statement = re.split(r"[\n;:=]", before)[-1]
    is_target = re.fullmatch(r"[\s(\[*]*(?:[\w.\[\]]+\)?\s*,[\s(\[*]*)*", statement)
    return bool(is_target and not line.lstrip().startswith(("(", "[")) and _ASSIGNED.match(line))


class _Scopes:
    """The top-level functions and classes. Whatever is nested in one shares its scope."""

    def __init__(self, code: str, budget: Budget) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for definition in _DEFINITION.finditer(code):
            budget.spend()
            following = _TOP_LEVEL.search(code, definition.end())
            self._starts.append(definition.start())
            self._ends.append(following.start() if following else len(code))

    def at(self, offset: int) -> int | None:
        index = bisect_right(self._starts, offset) - 1
        return index if index >= 0 and offset < self._ends[index] else None
