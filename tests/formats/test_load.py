import os
import tracemalloc
import unicodedata

import pytest

from judgeline.errors import InputError, PackageError
from judgeline.formats.load import load_package
from judgeline.model.base import MIB
from judgeline.model.settings import read_judge_settings
from services.judging.stored_package import read_package
from tests.support.packages import DOUBLE, Link, kattis, write_package, zip_package

FILES = kattis(
    "name: Double\ntype: scoring\n",
    {
        "data/secret/testdata.yaml": "accept_score: 5\n",
        "submissions/accepted/a.py": DOUBLE,
        "data/secret/2.in": Link("../sample/1.in"),
        "data/secret/2.ans": Link("../sample/1.ans"),
    },
    {"sample/1": 1, "secret/été 1": 2},
)


@pytest.fixture
def load(blobs, catalog):
    return lambda path, **limits: load_package(
        path, blobs, catalog, read_judge_settings(), **limits
    )


@pytest.fixture
def clean(tmp_path, load):
    return load(write_package(tmp_path / "clean", FILES))


def saved(change):
    return {name: text if isinstance(text, Link) else change(text) for name, text in FILES.items()}


@pytest.mark.parametrize(
    "files",
    [
        saved(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        saved(lambda text: text.encode("utf-16")),
        saved(str.rstrip),
        {unicodedata.normalize("NFD", name): text for name, text in FILES.items()},
        FILES | {"data/secret/._2.in": "", "data/.DS_Store": "", "submissions/accepted/.keep": ""},
    ],
    ids=["crlf and bom", "utf-16", "no final newline", "decomposed accents", "litter"],
)
def test_files_as_people_save_them_give_the_same_package(tmp_path, load, clean, files):
    assert load(write_package(tmp_path / "saved", files)) == clean


@pytest.mark.parametrize(("name", "top"), [("a.zip", ""), ("a.kpp", "my problem/"), ("a", "a/b/")])
def test_an_archive_gives_the_same_package(tmp_path, load, clean, name, top):
    files = {top + name: text for name, text in FILES.items()} | {"__MACOSX/._x": ""}
    assert load(zip_package(tmp_path / name, files)) == clean


def test_a_package_survives_being_stored(clean):
    assert read_package(clean.model_dump_json()) == clean


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data/secret/2.in": Link("../../../outside")}, "data/secret/2.in: leads outside"),
        ({"data/secret/2.in": Link("gone")}, "data/secret/2.in: is a link to no file"),
        ({"data/secret/again": Link(".")}, "data/secret/again: is a loop"),
        ({"data/secret/2.ans": "2\n".encode("utf-32")}, "data/secret/2.ans: is not UTF-8"),
        ({"problem.yaml": "#" * MIB}, "problem.yaml: is larger than"),
    ],
)
def test_a_bad_file_is_named(tmp_path, load, change, message):
    (tmp_path / "outside").write_text("1\n")
    with pytest.raises(PackageError, match=message):
        load(write_package(tmp_path / "bad", FILES | change))


def test_an_answer_with_control_bytes_is_kept_and_pointed_out(tmp_path, load, blobs):
    answer = "2\r\n".encode("utf-16-le")
    package = load(write_package(tmp_path, FILES | {"data/secret/2.ans": answer}))
    assert blobs.read(package.problem.test(2).answer) == answer
    assert package.warnings == (
        "data/secret/2.ans: is not UTF-8 text, so it is used byte for byte",
    )


def test_a_pipe_is_refused_rather_than_waited_for(tmp_path, load):
    os.mkfifo(write_package(tmp_path, FILES | {"data/secret/3.ans": ""}) / "data/secret/3.in")
    with pytest.raises(PackageError, match=r"3\.in: is missing, or is not a file"):
        load(tmp_path)


def test_what_is_no_package_is_refused(tmp_path, load):
    write_package(tmp_path, {"a/notes.txt": "hello"})
    with pytest.raises(PackageError, match=r"none of .*problem\.yaml"):
        load(tmp_path / "a")
    with pytest.raises(PackageError, match=r"^notes\.txt: .*zip"):
        load(tmp_path / "a/notes.txt")


def test_given_limits_replace_the_packages_and_need_no_deriving(tmp_path, load, clean):
    package = load(tmp_path / "clean", time_limit_ms=700, memory_bytes=64 * MIB)
    assert (package.problem.limits.time_ms, package.problem.limits.memory_bytes) == (700, 64 * MIB)
    assert clean.time_limit_rule and not package.time_limit_rule
    with pytest.raises(InputError, match="time_ms"):
        load(tmp_path / "clean", time_limit_ms=0)


def test_a_big_test_is_streamed(tmp_path, load):
    write_package(tmp_path, kattis(files={"data/secret/1.ans": b"123456\r\n" * (4 * MIB)}))
    tracemalloc.start()
    try:
        problem = load(tmp_path).problem
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 12 * MIB
    assert problem.test(2).answer.size_bytes == 28 * MIB < problem.limits.output_bytes
