import subprocess
from pathlib import Path

import pytest

from tests.support.sandbox import Runner, public_folder


@pytest.fixture(scope="session")
def specimens(tmp_path_factory):
    folder = public_folder(tmp_path_factory.mktemp("specimens"))
    for name in ("load", "guard"):
        source = Path(__file__).parent / "specimens" / f"{name}.c"
        subprocess.run(["cc", "-static", "-pthread", "-o", folder / name, source], check=True)
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def run(any_sandbox, specimens):
    return Runner(any_sandbox, specimens)


@pytest.fixture
def native(sandbox, specimens):
    return Runner(sandbox, specimens)
