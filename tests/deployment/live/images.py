"""Both images, built by a private Docker engine that pulls nothing.

The engine's layers stay in `FOLDER` from one run to the next.
"""

import contextlib
import ctypes
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from judgeline.conda.environments import ensure_environment
from judgeline.model.settings import read_judge_settings
from services.local import mongodb, rabbitmq
from tests.deployment.programs import ROOT, SECRETS, from_conda, from_debian, output_of

HERE = Path(__file__).parent
FOLDER = Path(os.environ.get("IMAGES_FOLDER", "/var/cache/judgeline-images"))
TOOLCHAINS = os.environ.get("TOOLCHAINS", "python3 python3.12 cpp20-gcc")
BASE, STAGE, WORKER = "judgeline-base:local", "judgeline:local", "judgeline-worker:local"
COMPOSE_FILES = ("--file", ROOT / "compose.yaml", "--file", HERE / "stand_ins.yaml")

_CLONE_NEWNET = 0x4000_0000
_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
# A folder of its own keeps conda's libraries from standing in for the system's.
_PYTHON = "/usr/local/python"


def call(*command, **options):
    """For slow commands, whose output is worth watching."""
    subprocess.run(list(map(str, command)), check=True, timeout=3600, **options)


def install_from_debian(*packages):
    if subprocess.run(["dpkg", "--status", *packages], capture_output=True).returncode:
        env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        call("apt-get", "update", "-qq")
        call("apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages, env=env)


def leave_the_network():
    """From now on this thread, and all that it starts, have only a loopback of their own."""
    assert ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0, "cannot make a network namespace"
    call(from_debian("ip"), "link", "set", "lo", "up")


@contextlib.contextmanager
def running_engine(folder=FOLDER / "engine"):
    """Yields the variables that Docker's programs need to use it, and no other."""
    script = ROOT / ".ci/docker-engine"
    address = output_of(script, "start", folder).strip()
    try:
        yield {"PATH": os.environ["PATH"], "DOCKER_HOST": address, "HOME": str(folder)}
    finally:
        output_of(script, "stop", folder)


def compose_variables():
    """Returns what `.env` would hold, and what stand_ins.yaml asks for."""
    call(ROOT / ".ci/prometheus", FOLDER)
    return {name: secrets.token_hex(24) for name in SECRETS} | {
        "TOOLCHAINS": TOOLCHAINS,
        "RABBITMQ": str(rabbitmq.install()),
        "MONGODB": str(mongodb.install()),
        "PROMETHEUS": str(FOLDER / "prometheus"),
    }


def build_images():
    install_from_debian("docker.io", "runsc", "curl", "debootstrap", "iproute2")
    from_conda("docker-compose")
    buildx = ensure_environment(read_judge_settings().cache, "buildx", ("docker-buildx",))
    with running_engine() as env:
        if not output_of("docker", "images", "--quiet", BASE, env=env):
            _make_base(env)
        # `compose build` calls bake too, but refuses conda-forge's, which states no version.
        bake = (buildx / "bin/docker-buildx", "bake", "--allow=network.host", "--progress=plain")
        call(*bake, *COMPOSE_FILES, "ingest", "execute", env=env | compose_variables(), cwd=ROOT)
        output_of("docker", "image", "prune", "--force", env=env)


def _make_base(env):
    """Imitates python:3.12-slim-bookworm, down to its lack of compiled modules."""
    cache = read_judge_settings().cache
    python = ensure_environment(cache, "base-python", ("python=3.12",), seen_at=_PYTHON)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
        options = ("--variant=minbase", "--include=ca-certificates,netbase,tzdata")
        # Whatever it mounts goes with its namespace, even if it fails.
        call("unshare", "--mount", from_debian("debootstrap"), *options, "bookworm", root)
        call("chroot", root, "sh", "-c", "apt-get clean; rm -r /var/lib/apt/lists/*")
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(python, f"{root}{_PYTHON}", symlinks=True, ignore=compiled)
        for name in ("python", "python3"):
            (root / "usr/local/bin" / name).symlink_to(f"{_PYTHON}/bin/python3.12")
        # The build downloads as this machine does, which may be through a proxy.
        shutil.copy(_AUTHORITIES, f"{root}{_AUTHORITIES}")
        variables = (
            "PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 "
            f"SSL_CERT_FILE={_AUTHORITIES} PIP_CERT={_AUTHORITIES}"
        )
        call("tar", "--create", "--directory", root, "--file", archive, ".")
        call("docker", "import", "--change", f"ENV {variables}", archive, BASE, env=env)
