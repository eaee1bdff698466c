"""The Compose file as Compose reads it. Nothing here builds or starts a container."""

import json
import os
import re
from pathlib import Path

import pytest

from services.stages import STAGES
from tests.deployment.programs import ROOT, SECRETS, container_of, deployments, from_conda, run

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def config(given):
    command = (from_conda("docker-compose"), "--env-file", os.devnull, "config", "--format", "json")
    return run(*command, cwd=ROOT, env=dict.fromkeys(given, "0123456789abcdef"))


@pytest.fixture(scope="module")
def services():
    done = config(SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(missing):
    done = config(set(SECRETS) - {missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_each_stage_has_the_command_and_the_capabilities_of_its_pod(services):
    for stage in STAGES:
        container, service = container_of(deployments("small")[stage]), services[stage]
        capabilities = container["securityContext"]["capabilities"]
        assert service["command"] == container["args"]
        assert service["cap_drop"] == capabilities["drop"]
        assert service.get("cap_add") == capabilities.get("add")
        assert re.search(rf"^FROM \S+ AS {service['build']['target']}$", DOCKERFILE, re.MULTILINE)


def test_all_stages_draw_from_one_pool_of_cores(services):
    for stage in STAGES:
        folder = services[stage]["environment"]["JUDGELINE_CORE_POOL"]
        sources = {each["target"]: each.get("source") for each in services[stage]["volumes"]}
        assert sources[folder] == "cores"


def test_ports_open_on_loopback_and_workers_have_no_way_out(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert {*services["build"]["networks"], *services["execute"]["networks"]} == {"inside"}


@pytest.mark.parametrize("worker", ["build", "execute"])
def test_a_worker_offers_no_language_that_it_would_have_to_download(services, worker):
    assert services[worker]["environment"]["JUDGELINE_TOOLCHAINS"] == "installed"


def test_every_image_is_pinned_and_mongodb_can_start_on_new_kernels(services):
    images = [service["image"] for service in services.values() if "build" not in service]
    assert images and all(re.search(r":v?\d+\.\d+\.\d+$", image) for image in images)
    assert services["mongodb"]["environment"]["GLIBC_TUNABLES"] == "glibc.pthread.rseq=1"


def test_the_files_that_are_mounted_or_copied_exist(services):
    volumes = [volume for service in services.values() for volume in service.get("volumes", ())]
    mounted = [Path(volume["source"]) for volume in volumes if volume["type"] == "bind"]
    copies = re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.MULTILINE)
    copied = [ROOT / name for names in copies for name in names.split()]
    assert mounted and copied
    assert [path for path in mounted + copied if not path.exists()] == []
