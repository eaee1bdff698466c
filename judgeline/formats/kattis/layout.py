"""Refusing files and folders that look like a part of the package, but would be ignored."""

import re
from collections.abc import Collection

from judgeline.errors import PackageError
from judgeline.formats.kattis.group_settings import GROUP_FILES
from judgeline.formats.root import NEEDS_A_COPY, PackageRoot, shown
from judgeline.formats.settings import closest

_VALIDATORS = ("output_validator", "output_validators")
_PARTS = (
    *(*_VALIDATORS, "include", "static_validator"),
    *("problem.yaml", "domjudge-problem.ini", ".timelimit"),
)
_DISGUISED_TEST = re.compile(
    r".+\.(in|ans)(\.(txt|dvc|gz|bz2|xz|zst|zip|7z))?|.+\.(zip|7z|rar|tar|tgz|tar\.\w+)", re.I
)
_JUDGED_FOLDER = re.compile(
    r"(hidden|private|public|system|final|main|(pre)?test|group|subtask)s?"
    r"([-_ ]?(tests?|cases?|\d+))?",
    re.I,
)
"""These are other judges' names for folders of tests. `manual` and `invalid_input` hold none."""
_NEVER_JUDGED = re.compile(r"(in)?valid_\w+|bad|fuzz|manual\w*|testing_tool_test")
"""The format's tools keep cases for validators and generators in these folders."""
_JURY_PROGRAMS = ("check", "checker", "interactor")


def check_top(root: PackageRoot) -> None:
    names = root.names_in()
    for name in names:
        if name in _PARTS and not root.leads_inside(name):
            raise PackageError(name, NEEDS_A_COPY)
        meant = None if name in _PARTS else closest(name, _PARTS, likeness=0.93)
        if meant and not any(
            map(root.leads_inside, _VALIDATORS if meant in _VALIDATORS else [meant])
        ):
            raise _misspelt(name, meant)
    if root.names_in("static_validator"):
        cause = "cannot be run here, and could reject a submission; remove it to judge without it"
        raise PackageError("static_validator", cause)
    for name in root.names_in("submissions"):
        if name in ("submissions.yml", "submission.yaml"):
            raise _misspelt(f"submissions/{name}", "submissions.yaml")


def refuse_stray_checker(root: PackageRoot) -> None:
    """Refuse a checker that would not be run.

    The caller has found that the package has no output validator, and does not say that it wants
    none.
    """
    for name in root.names_in():
        if name.lower().partition(".")[0] in _JURY_PROGRAMS:
            raise PackageError(
                shown(name),
                "would not be run. Make it an output validator in output_validators/ and say "
                "`validation: custom` in problem.yaml, or say `validation: default` there to "
                "compare without it",
            )


def check_top_of_data(root: PackageRoot, names: Collection[str]) -> None:
    for name in sorted(name for name in names if name not in ("sample", "secret")):
        path = f"data/{name}"
        is_folder = root.leads_inside(path) and root.is_folder(path)
        looks_like_a_group = is_folder and (
            closest(name, ("sample", "secret"), likeness=0.85) or _JUDGED_FOLDER.fullmatch(name)
        )
        if name.endswith(".in") or (looks_like_a_group and root.names_in(path)):
            raise PackageError(shown(path), "tests belong in sample/ or secret/")
        if is_folder and not _NEVER_JUDGED.fullmatch(name) and root.names_in(path):
            root.warn_of_unused([path], "is neither sample/ nor secret/")
        if name not in GROUP_FILES:
            _check_settings_name(path, name, names)


def check_stray(folder: str, name: str, beside: Collection[str]) -> None:
    """Check a file among the tests that is neither an input nor a group's settings."""
    path, stem = f"{folder}/{name}", name.rpartition(".")[0]
    if name.endswith(".ans"):
        if not any(f"{stem}.{end}" in beside for end in ("in", "interaction", "in.statement")):
            cause = "has no .in file beside it; add the test's input, or remove the answer"
            raise PackageError(shown(path), cause)
    elif _DISGUISED_TEST.fullmatch(name) and stem not in beside:
        cause = "looks like test data, but a test is a plain NAME.in and NAME.ans; "
        raise PackageError(shown(path), cause + "unpack or rename it, or remove it")
    else:
        _check_settings_name(path, name, beside)


def _check_settings_name(path: str, name: str, beside: Collection[str]) -> None:
    stem, _, extension = name.rpartition(".")
    if extension.lower() not in ("yaml", "yml"):
        return
    if f"{stem}.in" in beside:
        if extension != "yaml":
            raise _misspelt(path, f"{stem}.yaml")
    elif meant := closest(name, GROUP_FILES, likeness=0.85):
        raise _misspelt(path, meant)


def _misspelt(path: str, meant: str) -> PackageError:
    return PackageError(shown(path), shown(f"would not be read; call it {meant}, or remove it"))
