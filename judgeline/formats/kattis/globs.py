"""The patterns of `submissions.yaml`: `*` within a name, and `{a,b}`."""

import re
from fnmatch import translate
from functools import lru_cache

MAX_EXPANSIONS = 1000
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def matches(pattern: str, path: str) -> bool:
    """Whether it matches the path or a folder above it. Raises ValueError for a huge pattern."""
    names = path.split("/")
    return any(
        len(parts) <= len(names) and all(map(re.Pattern.match, parts, names))
        for parts in _compiled(pattern)
    )


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> list[list[re.Pattern[str]]]:
    plain, waiting = [], [pattern]
    while waiting:
        text = waiting.pop()
        if braces := _INNERMOST_BRACES.search(text):
            before, after = text[: braces.start()], text[braces.end() :]
            waiting += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            plain.append(text.strip("/").replace("[", "[[]").replace("?", "[?]"))
        if len(plain) + len(waiting) > MAX_EXPANSIONS:
            raise ValueError(f"a pattern stands for more than {MAX_EXPANSIONS} others")
    return [[re.compile(translate(part)) for part in text.split("/")] for text in plain]
