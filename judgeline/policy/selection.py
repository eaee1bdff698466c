"""Choosing the one file of an upload that is built, where its extension declares the language."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

_IGNORED_FOLDERS = {"__macosx", "artifacts"}


def select_source(
    names: Iterable[str], extensions: Collection[str], solution_name: str | None
) -> str | None:
    """The one with the solution's name if there is one; then by extension, then by path."""
    order = {extension: place for place, extension in enumerate(extensions)}
    wanted = (solution_name or "").lower()
    ranked = []
    for name in names:
        path = PurePosixPath(name.lower())
        if path.suffix in order and _IGNORED_FOLDERS.isdisjoint(path.parts[:-1]):
            ranked.append((wanted not in (path.stem, path.name), order[path.suffix], name))
    return min(ranked)[-1] if ranked else None
