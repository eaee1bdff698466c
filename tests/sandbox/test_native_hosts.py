"""Hosts that lack something: what `doctor` says of them, and who refuses to start."""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from judgeline.conda import environments
from judgeline.errors import HostError
from judgeline.model.settings import read_judge_settings
from judgeline.sandbox.checkup import check_sandbox
from judgeline.sandbox.native.bubblewrap import find_bubblewrap
from judgeline.sandbox.native.jail import explain_failure
from judgeline.sandbox.system import UNIFIED, own_cgroups
from judgeline.sandbox.wire import launcher_path
from judgeline_cli.commands import host, up
from judgeline_cli.main import judgeline
from tests.support.configured import configured_sandbox
from tests.support.sandbox import ROOMY, deny_cgroups, public_folder

CHECKS = ("isolation", "CPU time", "wall time", "memory", "processes")


def ask_doctor(*arguments, status=0):
    result = CliRunner().invoke(host.doctor_command, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the path."""
    monkeypatch.setenv("PATH", str(tmp_path))
    find_bubblewrap.cache_clear()
    yield tmp_path
    find_bubblewrap.cache_clear()


def test_doctor_tries_every_limit(sandbox):
    report = json.loads(ask_doctor("--json"))
    assert report["checks"] == dict.fromkeys(CHECKS, True)
    assert (report["can_judge"], report["isolation"]) == (True, sandbox.isolation)
    assert report["enforces_all"] == (not sandbox.warnings)
    assert report["partly_enforced"] == list(sandbox.loose_limits)


def test_the_variable_chooses_the_back_end_unless_the_option_does(monkeypatch, tmp_path):
    monkeypatch.setenv("JUDGELINE_SANDBOX", "gvisor")
    monkeypatch.setenv("JUDGELINE_DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    assert json.loads(ask_doctor("--json", status=3))["sandbox"] == "gvisor"
    assert json.loads(ask_doctor("--json", "--sandbox", "native"))["sandbox"] == "native"


def test_doctor_notices_a_limit_that_does_not_hold(sandbox):
    class Generous:
        isolation, warnings, loose_limits = "generous", (), ()

        def start(self, spec):
            limits = replace(spec.limits, processes=200, memory_bytes=4 * ROOMY.memory_bytes)
            return sandbox.start(replace(spec, limits=limits))

    assert "does not enforce: memory, processes." in check_sandbox("native", Generous()).problem


def test_without_a_cgroup_doctor_warns_once_and_names_the_fix(monkeypatch):
    deny_cgroups(monkeypatch)
    said = ask_doctor()
    assert said.count("Warning:") == 1
    assert "native/no-cgroup" in said
    assert "Delegate=yes" in said
    marks = {line[:13].strip(): line[13:] for line in said.splitlines() if line.startswith("  ")}
    sampled = dict.fromkeys(("memory", "processes"), "partly enforced")
    assert marks == dict.fromkeys(CHECKS, "ok") | sampled


def test_without_a_cgroup_a_worker_starts_only_when_allowed(monkeypatch):
    deny_cgroups(monkeypatch)
    monkeypatch.setenv("JUDGELINE_ALLOW_UNSANDBOXED", "0")
    with pytest.raises(HostError, match=r"Delegate=yes.*JUDGELINE_ALLOW_UNSANDBOXED=1"):
        configured_sandbox(strict=True)
    monkeypatch.setenv("JUDGELINE_ALLOW_UNSANDBOXED", "1")
    with closing(configured_sandbox(strict=True)) as opened:
        assert opened.isolation == "native/no-cgroup"


@pytest.fixture
def start_up(monkeypatch, tmp_path):
    """Runs `up` without a cgroup, as far as the moment at which it would start the servers."""
    deny_cgroups(monkeypatch)
    monkeypatch.delenv("JUDGELINE_ALLOW_UNSANDBOXED", raising=False)
    monkeypatch.setattr(up, "run_pipeline", lambda _, settings, **__: print(settings))
    return lambda *flags: CliRunner().invoke(judgeline, ["up", "--data", str(tmp_path), *flags])


def test_without_a_cgroup_up_refuses_before_it_starts_a_server(start_up):
    result = start_up()
    assert (type(result.exception), result.stdout) == (HostError, "")
    assert "Delegate=yes" in str(result.exception)
    assert "add --allow-unsandboxed" in str(result.exception)


def test_without_a_cgroup_up_starts_with_a_warning_when_allowed(start_up, monkeypatch):
    by_flag = start_up("--allow-unsandboxed")
    monkeypatch.setenv("JUDGELINE_ALLOW_UNSANDBOXED", "1")
    for result in (by_flag, start_up()):
        assert "'JUDGELINE_ALLOW_UNSANDBOXED': '1'" in result.stdout
        assert result.stderr.count("Warning:") == 1


LIST_DESCRIPTORS = """
import os, sys
from contextlib import closing
from pathlib import Path
from tests.support.configured import configured_sandbox
from tests.support.sandbox import Runner

with closing(configured_sandbox()) as sandbox:
    print(Runner(sandbox, Path(sys.argv[1]))("load", "descriptors").stdout)
"""


def test_a_host_that_refuses_close_range_leaks_no_descriptor(specimens, pytestconfig):
    command = [specimens / "without_close_range", sys.executable, "-c", LIST_DESCRIPTORS, specimens]
    listed = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert listed.split() == ["0", "1", "2"]


def test_another_system_is_told_to_use_linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    report = json.loads(ask_doctor("--json", status=3))
    assert not report["can_judge"]
    assert "needs Linux" in report["problem"]


def test_a_missing_launcher_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("JUDGELINE_LAUNCHER", str(tmp_path / "absent"))
    assert "make setup" in ask_doctor(status=3)


def test_bubblewrap_that_cannot_be_had_names_the_package(programs, monkeypatch):
    def offline(*_):
        raise HostError("install_failed", "no network")

    monkeypatch.setattr(environments, "ensure_environment", offline)
    said = ask_doctor(status=3)
    assert "no network" in said
    assert "apt-get install bubblewrap" in said


def test_a_jail_that_will_not_start_is_quoted(programs):
    script = '[ "$1" = --version ] && echo bubblewrap 0.9.0 && exit; echo no uid map >&2; exit 1'
    (programs / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (programs / "bwrap").chmod(0o755)
    assert "cannot start (no uid map)" in ask_doctor(status=3)


def test_a_jail_that_met_a_vanishing_mount_is_tried_again(request):
    real = find_bubblewrap(read_judge_settings().cache)
    programs = request.getfixturevalue("programs")
    complaint = "Can't bind mount /oldroot/ on /newroot/host: Unable to apply mount flags"
    (programs / "bwrap").write_text(
        f'#!/bin/sh\nif [ "$1" = --version ] || [ -e "$0.failed" ]; then exec {real} "$@"; fi\n'
        f'echo "{complaint}" > "$0.failed"; echo "{complaint}" >&2; exit 1\n'
    )
    (programs / "bwrap").chmod(0o755)
    configured_sandbox().close()
    assert (programs / "bwrap.failed").exists()


@pytest.mark.parametrize(
    ("file", "text", "remedy"),
    [
        (
            "sys/kernel/apparmor_restrict_unprivileged_userns",
            "1\n",
            "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
        ),
        ("sys/kernel/unprivileged_userns_clone", "0\n", "kernel.unprivileged_userns_clone=1"),
        ("sys/user/max_user_namespaces", "0\n", "user.max_user_namespaces=15000"),
        ("self/mountinfo", "1 2 0:3 /null /proc/kcore rw - tmpfs tmpfs rw\n", "Unmasked"),
        ("sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "--privileged"),
    ],
)
def test_each_block_has_its_remedy(tmp_path, monkeypatch, file, text, remedy):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    for name, content in {"self/mountinfo": "", file: text}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert remedy in explain_failure("cannot mount proc", tmp_path)


def test_an_old_kernel_is_named(monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: "5.4.0-200-generic")
    assert "Linux 5.12" in explain_failure("cannot make the jail read-only")


@pytest.mark.parametrize(
    ("cgroup", "mount", "expected"),
    [
        ("0::/a/b", "/ /cg rw - cgroup2 none rw", {UNIFIED: "/cg/a/b"}),
        ("0::/pod/a", "/pod /cg rw shared:4 - cgroup2 none rw", {UNIFIED: "/cg/a"}),
        ("0::/other", "/pod /cg rw - cgroup2 none rw", {}),
        ("3:cpu,pids:/a", "/ /cg rw - cgroup none rw,cpu,pids", {"cpu": "/cg/a", "pids": "/cg/a"}),
    ],
)
def test_cgroups_are_found_wherever_they_are_mounted(tmp_path, cgroup, mount, expected):
    public_folder(tmp_path, cgroup=f"{cgroup}\n", mountinfo=f"1 2 0:3 {mount}\n")
    assert {name: str(path) for name, path in own_cgroups(tmp_path).items()} == expected


# Everything is imported first, because that user may not be able to read this Python.
AS_ORDINARY_USER = """
import os, resource
import judgeline.sandbox.native.sandbox
from judgeline_cli.commands.host import doctor_command

if os.geteuid() == 0:
    os.setgroups([])
    os.setgid(54321)
    os.setuid(54321)
resource.setrlimit(resource.RLIMIT_NPROC, (3, resource.getrlimit(resource.RLIMIT_NPROC)[1]))
doctor_command(["--json"])
"""


def test_an_ordinary_user_can_judge_even_under_a_soft_process_limit():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = public_folder(Path(name))
        launcher = shutil.copy(launcher_path(read_judge_settings()), folder)
        finished = subprocess.run(
            [sys.executable, "-c", AS_ORDINARY_USER],
            env=os.environ | {"JUDGELINE_LAUNCHER": launcher, "JUDGELINE_CACHE": name},
            capture_output=True,
        )
    assert finished.returncode == 0, finished
    assert json.loads(finished.stdout)["checks"] == dict.fromkeys(CHECKS, True)


def test_a_python_that_was_built_for_an_old_glibc_can_judge(monkeypatch):
    """conda's Python lacks these calls, whatever the host has."""
    for name in ("memfd_create", "pidfd_open", "copy_file_range"):
        monkeypatch.delattr(os, name, raising=False)
    with closing(configured_sandbox()) as sandbox:
        assert check_sandbox("native", sandbox).problem is None
