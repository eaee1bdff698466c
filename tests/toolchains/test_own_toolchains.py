"""An operator's file, and the command that checks it."""

import json
import re
from functools import partial

import pytest
from click.testing import CliRunner

from judgeline.errors import InputError
from judgeline.toolchains.catalog import _built_in
from judgeline_cli.commands.host import toolchains_command
from tests.support.building import build, output_of
from tests.support.configured import catalog_with


@pytest.fixture
def documented(tmp_path, pytestconfig, gcc_folder, monkeypatch):
    """The manual's example, saved on Windows."""
    page = (pytestconfig.rootpath / "docs" / "toolchain-setup.md").read_text()
    example = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    file = tmp_path / "own.yaml"
    file.write_text(example.replace("/opt/gcc-15", str(gcc_folder)), "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("JUDGELINE_TOOLCHAINS_FILE", str(file))


@pytest.mark.system
def test_the_manuals_example_adds_and_removes_toolchains(documented):
    installed = CliRunner().invoke(toolchains_command, ["install", "perl", "c11-gcc", "--json"])
    assert installed.exit_code == 0, installed.output
    rows = json.loads(installed.stdout)["toolchains"]
    assert [(row["id"], row["installed"]) for row in rows] == [("perl", True), ("c11-gcc", True)]
    listed = CliRunner().invoke(toolchains_command).stdout
    assert re.search(r"perl +Perl 5 +\.pl +yes", listed)
    assert "cpp26-gcc" in listed
    assert "c89-clang" not in listed


def test_a_toolchain_can_be_pointed_at_another_folder(builder_with, gcc_folder):
    builder = builder_with(
        environments={"mine": {"folder": gcc_folder}},
        toolchains={"c11-clang": {"environment": "mine", "values": {"compiler": "gcc"}}},
    )
    source = '#include <stdio.h>\nint main() { printf("%d", __GNUC__); }'
    assert output_of(builder, build(builder, "c11-clang", source)) == "14"


def test_the_command_refuses_an_unknown_id_and_lists_the_choices():
    refused = CliRunner().invoke(toolchains_command, ["install", "cobol"])
    assert refused.exit_code == 2
    assert re.search("'cobol'.*python3", refused.stderr)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("toolchains: [", "line 1"),
        ("toolchain: {}", "toolchain: unknown key"),
        ("toolchains: {go: {lable: Go}}", "toolchain go: lable"),
        ("toolchains: {go: {environment: nowhere}}", "environment must be one of"),
        ("toolchains: {a: {extends: b}, b: {extends: a}}", "extends itself"),
        ("toolchains: {go: {run: {command: ['{oops}']}}}", "unknown placeholder 'oops'"),
        ("toolchains: {go: {build: {fallbacks: [{when: a, values: {b: ['{c}']}}]}}}", "'c'"),
        ("environments: {go: {folder: relative}}", "absolute path"),
        ("environments: {go: {folder: /opt/go, packages: [go]}}", "either packages or folder"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=f"(?s)own.yaml: .*{cause}"):
        catalog_with(tmp_path / "own.yaml")


def test_the_kept_copy_of_our_records_equals_them_and_is_replaced_if_damaged(tmp_path):
    read = partial(_built_in.__wrapped__, tmp_path)
    parsed = read()
    (kept,) = tmp_path.iterdir()
    whole = kept.read_bytes()
    assert read() == parsed
    kept.write_bytes(whole[:100])
    assert (read(), kept.read_bytes()) == (parsed, whole)
