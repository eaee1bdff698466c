"""Building the package, as `pip install` does."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("tools", [(), ("make", "mkdir")], ids=["no make", "no compiler"])
def test_a_missing_build_tool_is_named_with_its_fix(tmp_path, tools):
    source, path = tmp_path / "source", tmp_path / "bin"
    shutil.copytree(ROOT / "judgeline/sandbox/launcher", source / "judgeline/sandbox/launcher")
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    path.mkdir()
    for name in tools:
        (path / name).symlink_to(shutil.which(name))
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    done = subprocess.run(
        command, cwd=source, env={"PATH": path}, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    assert "apt install make gcc" in done.stderr
    assert "Traceback" not in done.stderr
