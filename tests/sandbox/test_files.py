"""Files on their way in and out, on every back end."""

import os

import pytest

from judgeline.errors import InfrastructureError
from judgeline.model.base import MIB
from judgeline.sandbox.interface import INPUTS, CollectionTooLarge, Mount, OutputCollection
from tests.support.sandbox import finish


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data"
    path.write_text("1 2\n")
    path.chmod(0o666)
    return path


@pytest.fixture
def collected(run, tmp_path):
    def collect(line, max_bytes=MIB, max_files=100, **changes):
        collection = OutputCollection("/tmp/out", max_bytes, max_files)
        changes |= {"collect": collection, "scratch_folders": ("/tmp/out",)}
        into = tmp_path / "into"
        with run.start("/bin/sh", "-ec", line, working_folder="/tmp/out", **changes) as container:
            finished = finish(container)
            assert finished.facts.exit_code == 0, finished.stderr
            container.collect(into)
        return {str(path.relative_to(into)): path for path in into.rglob("*") if not path.is_dir()}

    return collect


def test_input_is_seekable(run, data):
    assert run("load", "seek", stdin=data).stdout == "4\n"


def test_no_input_is_an_empty_file(run):
    assert run.shell("load seek; cat /dev/stdin").stdout == "0\n"


@pytest.mark.parametrize("lines", [1, 100_000], ids=["copied", "mounted"])
def test_input_cannot_be_written_by_any_name(run, data, lines):
    data.write_text("1 2\n" * lines)
    line = "guard write-stdin; guard write /dev/stdin; guard chmod-and-write /proc/self/fd/0"
    assert run.shell(line, stdin=data).stdout.split() == ["refused"] * 3
    assert run.shell("wc -l < /dev/stdin", stdin=data).stdout == f"{lines}\n"
    assert data.read_text() == "1 2\n" * lines


def test_the_streams_can_be_opened_by_name(run, data):
    finished = run.shell("cat /dev/stdin > /dev/stdout; echo e > /dev/stderr", stdin=data)
    assert (finished.stdout, finished.stderr) == ("1 2\n", "e\n")


@pytest.mark.parametrize("inside", ["/in/a b", "/answers/deep/1.out", "/tmp/input.txt"])
def test_a_file_is_shown_read_only(run, data, inside):
    line = f"cat '{inside}'; guard chmod-and-write '{inside}'"
    assert run.shell(line, files=(Mount(data, inside),)).stdout == "1 2\nrefused\n"


@pytest.mark.parametrize("mode", [0o666, 0o600])
def test_a_program_that_works_among_its_inputs_can_only_read_there(run, data, mode):
    data.chmod(mode)
    changes = ["true > new", "mkdir new", "true > a/new", "rm -f a/b", "mv a c", "true >> a/b"]
    line = "".join(f"({change}) && echo '{change}'; " for change in changes)
    files = (Mount(data, f"{INPUTS}/a/b"),)
    finished = run.shell(f"{line} cp a/b /tmp; cat /tmp/b", files=files, working_folder=INPUTS)
    assert finished.stdout == "1 2\n"


def test_a_program_can_work_among_its_inputs_when_it_has_none(run):
    assert run.shell("pwd; touch new; ls -A", working_folder=INPUTS).stdout == f"{INPUTS}\n"


def test_a_file_that_only_its_owner_may_read_arrives(run, data):
    data.chmod(0o600)
    finished = run.shell("cat - /in/data", stdin=data, files=(Mount(data, "/in/data"),))
    assert finished.stdout == "1 2\n" * 2


def test_scratch_files_are_writable_copies_that_keep_the_executable_bit(run, data, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\necho 3 >> data && cat data && rm data && test ! -x other\n")
    script.chmod(0o700)
    files = [Mount(script, "/tmp/a/run"), Mount(data, "/tmp/a/data"), Mount(data, "/tmp/a/other")]
    finished = run("/tmp/a/run", scratch_files=tuple(files), working_folder="/tmp/a")
    assert (finished.stdout, finished.facts.exit_code) == ("1 2\n3\n", 0)
    assert data.read_text() == "1 2\n"


def test_a_run_can_have_many_files(run, data):
    files = tuple(Mount(data, f"/tmp/source/{number}") for number in range(1200))
    assert run.shell("cat source/* | wc -l", scratch_files=files).stdout == "1200\n"


def test_a_missing_file_or_program_is_our_failure(run, tmp_path):
    with pytest.raises(InfrastructureError, match="absent"):
        run("load", "exit", 0, stdin=tmp_path / "absent")
    with pytest.raises(InfrastructureError, match="absent"):
        run("/specimens/absent")


def test_products_are_collected(collected):
    files = collected("mkdir a; echo 1 > a/b; echo 2 > run; chmod 4755 run; echo 3 > ../other")
    assert {name: path.read_text() for name, path in files.items()} == {"a/b": "1\n", "run": "2\n"}
    assert files["run"].stat().st_mode & 0o7777 == 0o755
    assert not os.access(files["a/b"], os.X_OK)


def test_only_regular_files_are_collected(collected, data):
    line = f"echo > kept; ln -s {data} link; ln -s {data.parent} folder; mkfifo pipe"
    assert set(collected(line)) == {"kept"}


def test_a_collection_folder_swapped_for_a_link_gives_nothing(collected, data):
    assert collected(f"cd ..; rmdir out; ln -s {data.parent} out") == {}


def test_a_file_that_we_showed_is_not_collected(collected, data):
    assert collected("cat shown", files=(Mount(data, "/tmp/out/shown"),)) == {}


@pytest.mark.parametrize(
    "line",
    [
        "head -c 1001 /dev/zero > big",
        "truncate -s 1T sparse",
        "head -c 600 /dev/zero > a; ln a b",
        "touch 1 2 3 4",
        "mkdir -p $(seq -s / 200); touch $(seq -s / 200)/deep",
    ],
)
def test_a_collection_is_bounded(collected, line):
    with pytest.raises(CollectionTooLarge):
        collected(line, max_bytes=1000, max_files=3)


def test_a_collection_may_be_exactly_as_large_as_allowed(collected):
    assert len(collected("head -c 1000 /dev/zero > a; touch b c", max_bytes=1000, max_files=3)) == 3
