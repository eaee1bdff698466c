"""What is installed is what the lock says, and builds of unlike installations are kept apart."""

import asyncio
import re

import pytest

from judgeline.build.builder import Builder
from judgeline.conda import environments
from judgeline.errors import HostError
from judgeline.model.limits import BuildLimits
from judgeline.model.settings import read_judge_settings
from tests.support.building import program_of
from tests.support.configured import catalog_with
from tests.toolchains import relock
from tests.toolchains.relock import wanted

REMEDY = "run `python -m tests.toolchains.relock`"


def test_everything_that_we_install_has_a_lock_and_no_lock_is_left_over():
    assert {file.stem for file in environments.LOCK_FOLDER.iterdir()} == set(wanted()), REMEDY


@pytest.mark.parametrize(("name", "specs"), wanted().items(), ids=list(wanted()))
def test_a_lock_agrees_with_its_record(name, specs):
    import rattler

    from judgeline.conda.installer import _record

    lock = environments.lock_for(name, specs)
    assert lock, REMEDY
    records = [_record(*package) for package in lock.packages.items()]
    for spec in specs:
        assert any(map(rattler.MatchSpec(spec).matches, records)), spec
    for path, sha256 in lock.packages.items():
        assert re.fullmatch(r"(linux-64|noarch)/[\w.+!-]+ [0-9a-f]{64}", f"{path} {sha256}")


def test_relocking_writes_the_missing_locks_and_removes_the_unwanted(tmp_path, monkeypatch):
    lock = environments.lock_for("bubblewrap", wanted()["bubblewrap"])

    async def solved(specs):
        return lock

    monkeypatch.setattr(environments, "LOCK_FOLDER", tmp_path)
    monkeypatch.setattr(relock, "solved", solved)
    monkeypatch.setattr(relock, "wanted", lambda: {"bubblewrap": lock.specs})
    (tmp_path / "unwanted.json").touch()
    asyncio.run(relock.main([]))
    (written,) = tmp_path.iterdir()
    assert written.name == "bubblewrap.json"
    assert environments.LockFile.model_validate_json(written.read_bytes()) == lock


def test_other_specs_do_not_get_our_lock():
    assert environments.lock_for("gcc", ["gcc=13"]) is None


@pytest.fixture
def relocked(tmp_path, monkeypatch):
    """Puts a changed copy of one of our locks in the place of them all."""

    def change(name, **fields):
        lock = environments.lock_for(name, wanted()[name])
        (tmp_path / f"{name}.json").write_text(lock.replace(**fields).model_dump_json())
        monkeypatch.setattr(environments, "LOCK_FOLDER", tmp_path)

    return change


def key_of(catalog, blobs, tmp_path):
    builder = Builder(None, catalog, blobs, read_judge_settings(), tmp_path / "builder")
    return builder.build_key(program_of(blobs, "c11-gcc", "int main;"), BuildLimits())


def own_catalog(tmp_path, environment):
    (tmp_path / "own.yaml").write_text(f"environments: {{gcc: {environment}}}")
    return catalog_with(tmp_path / "own.yaml")


def test_another_build_of_any_package_gives_another_key_and_folder(
    catalog, blobs, tmp_path, relocked
):
    specs = wanted()["gcc"]
    packages = environments.lock_for("gcc", specs).packages
    linker = next(path for path in packages if "/ld_impl" in path)
    key, folder = (
        key_of(catalog, blobs, tmp_path),
        environments.environment_folder(read_judge_settings().cache, "gcc", specs),
    )
    relocked("gcc", packages=packages | {linker: "0" * 64})
    assert key_of(catalog, blobs, tmp_path) != key
    assert environments.environment_folder(read_judge_settings().cache, "gcc", specs) != folder


def test_a_compiler_that_is_upgraded_in_its_folder_gives_another_key(blobs, tmp_path):
    compiler = tmp_path / "bin" / "gcc"
    compiler.parent.mkdir()
    catalog = own_catalog(tmp_path, f"{{folder: {tmp_path}}}")
    keys = []
    for content in ("old", "newer", "old"):
        compiler.write_text(content)
        keys.append(key_of(catalog, blobs, tmp_path))
    assert keys[0] == keys[2] != keys[1]


def test_a_host_that_the_packages_cannot_run_on_is_told_what_it_lacks(
    tmp_path, monkeypatch, relocked
):
    monkeypatch.setenv("JUDGELINE_CACHE", str(tmp_path / "cache"))
    relocked("bubblewrap", host_needs=["__unix", "__glibc >=99"])
    with pytest.raises(HostError, match="this machine lacks glibc >=99"):
        environments.ensure_environment(
            read_judge_settings().cache, "bubblewrap", wanted()["bubblewrap"]
        )


@pytest.mark.extended
def test_two_installs_from_empty_caches_have_the_locks_packages(tmp_path, monkeypatch, catalog):
    environment = catalog.get("python3").environment
    name, specs = environment.name, environment.packages
    for cache in ("first", "second"):
        monkeypatch.setenv("JUDGELINE_CACHE", str(tmp_path / cache))
        installed = environments.installed_packages(
            environments.ensure_environment(read_judge_settings().cache, name, specs)
        )
        assert installed == environments.lock_for(name, specs).packages


@pytest.mark.extended
def test_a_download_with_another_hash_is_refused(tmp_path, monkeypatch, relocked):
    monkeypatch.setenv("JUDGELINE_CACHE", str(tmp_path / "cache"))
    specs = wanted()["bubblewrap"]
    (path,) = (p for p in environments.lock_for("bubblewrap", specs).packages if "/bubblewrap" in p)
    relocked("bubblewrap", packages={path: "0" * 64})
    with pytest.raises(HostError, match=r"(?s)cannot install bubblewrap.*hash"):
        environments.ensure_environment(read_judge_settings().cache, "bubblewrap", specs)
    assert not environments.is_installed(
        environments.environment_folder(read_judge_settings().cache, "bubblewrap", specs)
    )


@pytest.mark.extended
def test_without_a_lock_the_key_covers_what_was_installed(blobs, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGELINE_CACHE", str(tmp_path / "cache"))
    catalog = own_catalog(tmp_path, "{packages: [tzdata=2025b]}")
    key = key_of(catalog, blobs, tmp_path)
    (prefix,) = (tmp_path / "cache" / "environments").glob("gcc-*/")
    (record,) = (prefix / "conda-meta").glob("tzdata-*.json")
    (sha256,) = environments.installed_packages(prefix).values()
    record.write_text(record.read_text().replace(sha256, "0" * 64))
    (prefix / ".complete").touch()
    assert key_of(catalog, blobs, tmp_path) != key
