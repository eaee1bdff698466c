"""Real installs of small packages, each into a cache of its own."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeline.conda import environments
from judgeline.conda.environments import announced
from judgeline.errors import HostError
from judgeline.files.locks import file_lock
from judgeline.model.settings import read_judge_settings
from judgeline.toolchains import installation
from judgeline.toolchains.record import Environment
from tests.support.up import PATIENCE_SECONDS

pytestmark = pytest.mark.extended

INSTALL = """
import json, sys
from judgeline.toolchains import installation, record
installation.install(record.Environment(**json.loads(sys.argv[1]), cache_folder=sys.argv[2]))
"""
INSTALLED_FILE = "share/zoneinfo/Europe/Oslo"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    downloads = read_judge_settings().cache / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    (tmp_path / "downloads").symlink_to(downloads)
    monkeypatch.setenv("JUDGELINE_CACHE", str(tmp_path))


def small(**scripts):
    return Environment(
        name="small",
        cache_folder=read_judge_settings().cache,
        packages=("tzdata=2025b",),
        **scripts,
    )


def start_install(environment, **options):
    command = [
        sys.executable,
        "-c",
        INSTALL,
        environment.model_dump_json(),
        environment.cache_folder,
    ]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def test_processes_that_ask_at_once_share_one_install_that_all_can_read():
    environment = small(prepare=f"test -f {INSTALLED_FILE}; echo prepared >> log")
    for process in [start_install(environment, umask=0o077) for _ in range(3)]:
        _, said = process.communicate()
        assert process.returncode == 0, said
    folder = installation.folder_of(environment)
    assert (folder / "log").read_text() == "prepared\n"
    assert all(path.stat().st_mode & 0o004 for path in (folder, folder / "share", folder / "log"))


def test_an_install_that_was_killed_starts_again_from_nothing():
    environment = small()
    folder = installation.folder_of(environment)
    with start_install(environment, start_new_session=True) as process:
        wait_for(folder, process)
        os.killpg(process.pid, signal.SIGKILL)
    assert not installation.is_installed(environment)
    (folder / "half-written").touch()
    installation.install(environment)
    assert (folder / INSTALLED_FILE).exists()
    assert not (folder / "half-written").exists()


def test_a_download_that_a_power_cut_emptied_is_fetched_again(tmp_path):
    # This cache has downloads of its own, since the shared ones must not be damaged.
    lua = (tmp_path / "own", "lua", ("lua=5.4.8",))
    folder = environments.ensure_environment(*lua)
    (header,) = (tmp_path / "own" / "downloads").glob("packages/lua-*/include/lua.h")
    text = header.read_text()
    header.write_text("")
    shutil.rmtree(folder)
    environments.ensure_environment(*lua)
    assert (folder / "include/lua.h").read_text() == text != ""


def test_a_script_that_outlives_its_killed_judge_is_waited_for():
    script = "mkdir busy; timeout 120 sh -c 'until [ -e gate ]; do sleep 0.02; done'; rmdir busy"
    environment = small(prepare=script)
    folder = installation.folder_of(environment)
    with start_install(environment) as first:
        wait_for(folder / "busy", first)
        first.kill()
    assert not installation.is_installed(environment)
    with start_install(environment) as second:
        assert "Preparing small" in second.stderr.readline()
        time.sleep(0.2)
        (folder / "gate").touch()
        assert second.wait() == 0, second.stderr.read()
    assert installation.is_installed(environment)


def test_a_version_that_does_not_exist_is_the_hosts_failure():
    with pytest.raises(HostError, match=r"cannot install small from conda-forge: .*tzdata"):
        environments.ensure_environment(read_judge_settings().cache, "small", ["tzdata=1900a"])


def test_a_failed_script_is_quoted_and_tried_again():
    environment = small(prepare="[ -e tried ] || { touch tried; echo no luck; exit 1; }")
    with pytest.raises(HostError, match="cannot prepare small: no luck"):
        installation.install(environment)
    assert not installation.is_installed(environment)
    installation.install(environment)
    assert installation.is_installed(environment)


def test_a_script_runs_again_when_its_files_change():
    for word in ("one", "one", "two"):
        environment = small(prepare="cat given/word >> seen", files={"given/word": word})
        folder = installation.install(environment)
    assert (folder / "seen").read_text() == "onetwo"


def test_the_tenth_build_optimises_and_a_failure_there_fails_no_build():
    environment = small(optimise="echo >> tries; [ $(wc -l < tries) -gt 1 ]")
    tries = installation.install(environment) / "tries"
    tries.touch()
    seen = []
    for _ in range(30):
        installation.optimise_if_due(environment)
        seen.append(tries.stat().st_size)
    assert seen == [0] * 9 + [1] * 10 + [2] * 11


def test_no_build_waits_for_another_process_to_optimise():
    environment = small(optimise="touch optimised")
    folder = installation.install(environment)
    lock = installation._mark(environment, environment.optimise).with_suffix(".lock")
    with ThreadPoolExecutor(1) as thread, file_lock(lock):
        list(thread.map(installation.optimise_if_due, [environment] * 10, timeout=PATIENCE_SECONDS))
    assert not (folder / "optimised").exists()


def test_a_folder_that_cannot_be_written_fails_no_build(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    environment = small(optimise="touch optimised")
    folder = installation.install(environment)
    monkeypatch.setattr(installation, "is_due", refuse)
    installation.optimise_if_due(environment)
    assert not (folder / "optimised").exists()


def test_slow_work_keeps_saying_so(capsys):
    said = ""
    with announced("Installing", every_seconds=0.01):
        while said.count("so far") < 2:
            said += capsys.readouterr().err
    assert said.startswith("Installing (once)...\n")
