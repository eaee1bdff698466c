"""The default output validator's flags, as a comparison."""

from judgeline.model.evaluation import Tokens

_TOLERANCES = {
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
}


def comparison_for(flags: tuple[str, ...]) -> Tokens:
    """A later flag wins, so a group can replace the problem's tolerance. Raises ValueError."""
    fields: dict[str, object] = {"case_sensitive": False}
    words = iter(flags)
    for flag in words:
        if flag == "case_sensitive":
            fields["case_sensitive"] = True
        elif flag == "space_change_sensitive":
            fields["space_sensitive"] = True
        elif flag in _TOLERANCES:
            fields |= dict.fromkeys(_TOLERANCES[flag], _tolerance(flag, next(words, "")))
        else:
            raise ValueError(f"the default output validator has no flag {flag!r}")
    return Tokens.model_validate(fields)


def _tolerance(flag: str, word: str) -> float:
    try:
        return Tokens(absolute_tolerance=float(word)).absolute_tolerance or 0
    except ValueError:
        raise ValueError(f"{flag} needs a number such as 1e-6, not {word!r}") from None
