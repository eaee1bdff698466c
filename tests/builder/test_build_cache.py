import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from judgeline.build import disk_cache
from judgeline.build.builder import Builder
from judgeline.build.disk_cache import DiskCache
from judgeline.build.unpacked import UnpackedPrograms
from judgeline.files.blobs import BlobFolder
from judgeline.files.locks import file_lock
from judgeline.model.base import KIB
from judgeline.model.files import File
from judgeline.model.limits import BuildLimits
from judgeline.model.settings import read_judge_settings
from tests.support.building import build, output_of
from tests.support.up import PATIENCE_SECONDS

# No two builds of this give the same product or the same log.
RANDOM = "#!/bin/sh\nid=$(od -An -N8 -tx8 /dev/urandom); echo $id; echo echo $id > run\n"
BUILD = """
import sys
from judgeline import Judge
from tests.support.building import build
with Judge() as judge:
    print(build(judge.builder, "build-script", {"build": sys.argv[1]}).log)
"""
FILL_AND_WAIT = """
import sys
from pathlib import Path
from judgeline.build.disk_cache import DiskCache
def fill(folder):
    (folder / "half").touch()
    print(flush=True)
    input()
DiskCache(Path(sys.argv[1]), 1 << 20).obtain("key", fill)
"""


def built(builder, script=RANDOM, limits=None):
    return build(builder, "build-script", {"build": script}, limits)


def fill_100_kib(folder):
    (folder / "data").write_bytes(b"x" * 100 * KIB)


def test_threads_that_ask_at_once_share_one_build(builder_with):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(built, [builder_with() for _ in range(4)]))) == 1


@pytest.mark.system
def test_processes_that_ask_at_once_share_one_build(pytestconfig):
    command = [sys.executable, "-c", BUILD, f"{RANDOM}sleep 0.5 # {uuid.uuid4()}"]

    def log(_):
        return subprocess.check_output(command, cwd=pytestconfig.rootpath).strip()

    with ThreadPoolExecutor(3) as pool:
        logs = set(pool.map(log, range(3)))
    assert [len(found) for found in logs] == [16]


def test_another_source_limit_or_recipe_is_another_build(builder_with):
    builder = builder_with()
    changed = builder_with(toolchains={"build-script": {"build": {"variables": {"A": "1"}}}})
    builds = [
        built(builder),
        built(builder, RANDOM + "\n"),
        built(builder, limits=BuildLimits(time_ms=50_000)),
        built(changed),
    ]
    assert len({found.log for found in builds}) == 4


def test_a_refusal_is_remembered_unless_it_was_at_a_limit(builder):
    assert built(builder, RANDOM + "exit 1") == built(builder, RANDOM + "exit 1")
    flood = (RANDOM + "yes", BuildLimits(log_bytes=KIB))
    assert built(builder, *flood).log != built(builder, *flood).log


@pytest.mark.parametrize("name", ["outcome.json", "run"])
def test_files_that_a_power_cut_emptied_are_made_again(sandbox, catalog, tmp_path, name):
    cache = tmp_path / "cache"
    for life in ("first", "second"):
        builder = Builder(
            sandbox, catalog, BlobFolder(tmp_path / life), read_judge_settings(), cache
        )
        assert output_of(builder, built(builder, "#!/bin/sh\necho echo 42 > run")) == "42"
        if life == "first":
            del builder
            for file in list(cache.rglob(name)):
                file.write_bytes(b"")


@pytest.mark.parametrize("left", [b"", bytes(8)], ids=["emptied", "zeroed"])
def test_a_build_mends_the_blob_of_its_product(sandbox, catalog, tmp_path, left):
    """The build stage uploads that file, and every other worker then depends on it."""
    blobs, script = BlobFolder(tmp_path / "blobs"), "#!/bin/sh\necho echo 42 > run"
    builder = Builder(sandbox, catalog, blobs, read_judge_settings(), tmp_path / "cache")
    (blob,) = (file.blob for file in built(builder, script).files if file.name == "run")
    blobs.path(blob).unlink()
    blobs.path(blob).write_bytes(left)
    built(builder, script)
    assert blobs.read(blob) == b"echo 42\n"


def test_what_a_killed_process_left_is_never_used(tmp_path):
    command = [sys.executable, "-c", FILL_AND_WAIT, tmp_path]
    cache = DiskCache(tmp_path, 1 << 20)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        assert cache.find("key") is None
        process.kill()
    lease = cache.obtain("key", lambda folder: (folder / "whole").touch())
    assert [path.name for path in lease.folder.iterdir()] == ["whole"]


@pytest.fixture
def impatient(monkeypatch):
    """Calls a function in a thread, so that an endless wait fails the test and does not hang it."""
    monkeypatch.setattr(disk_cache, "_PATIENCE_SECONDS", 0)
    with ThreadPoolExecutor(1) as thread:
        yield lambda *call: thread.submit(*call).result(PATIENCE_SECONDS)


@pytest.mark.parametrize("held", [["key"], ["key", "key-1"]], ids=["one", "its successor too"])
def test_a_folder_that_a_frozen_process_is_making_is_made_again(tmp_path, blobs, impatient, held):
    cache, filled = DiskCache(tmp_path, 1 << 20, erasable=True), []
    source = File(name="main.py", blob=blobs.add_bytes(b"print(1)"))
    with ExitStack() as frozen:
        for key in held:
            frozen.enter_context(file_lock(tmp_path / f"{key}.lock"))
        first, second = (
            impatient(cache.obtain, "key", filled.append, None, [source]) for _ in range(2)
        )
    assert (len(filled), first.folder) == (1, second.folder)
    assert cache.sources()[first.key] == [source.blob.sha256]


def test_a_damaged_spare_copy_is_made_again(tmp_path, blobs, impatient):
    files = (File(name="main.py", blob=blobs.add_bytes(b"print(1)")),)

    def unpacked():
        return UnpackedPrograms(DiskCache(tmp_path, 1 << 20), blobs).mount(files).host / "main.py"

    unpacked()
    (lock,) = tmp_path.glob("*.lock")
    with file_lock(lock):
        impatient(unpacked).write_bytes(b"")
        assert impatient(unpacked).read_bytes() == b"print(1)"


def test_the_cache_stays_bounded_while_a_frozen_process_holds_its_total(tmp_path, impatient):
    cache = DiskCache(tmp_path, 500 * KIB)
    with file_lock(tmp_path / "ledger"):
        for number in range(10):
            impatient(cache.obtain, str(number), fill_100_kib).release()
            assert len(list(tmp_path.rglob("data"))) <= 5


def test_an_erasure_is_shown_what_workers_made_and_not_what_local_commands_did(tmp_path, blobs):
    source = File(name="main.py", blob=blobs.add_bytes(b"print(1)"))
    workers, local = DiskCache(tmp_path, 1 << 20, erasable=True), DiskCache(tmp_path, 1 << 20)
    (tmp_path / "local.lock").write_text("what a worker that was killed had listed")
    (tmp_path / "first-release.lock").touch()
    for cache, key in ((workers, "worker"), (local, "local"), (local, "worker")):
        cache.obtain(key, lambda folder: None, sources=[source]).release()
    assert workers.sources() == {"worker": [source.blob.sha256], "first-release": []}


def test_the_cache_stays_bounded_and_spares_what_is_in_use(tmp_path):
    cache = DiskCache(tmp_path, 500 * KIB)
    in_use = cache.obtain("oldest", fill_100_kib)
    for number in range(30):
        cache.obtain(str(number), fill_100_kib).release()
        assert len(list(tmp_path.rglob("data"))) <= 5
    assert (in_use.folder / "data").exists()
    assert cache.find("29")
    assert not cache.find("0")
