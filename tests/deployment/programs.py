"""The outside programs that these tests run."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from judgeline.conda.environments import ensure_environment
from judgeline.model.settings import read_judge_settings
from tests.support.up import PATIENCE_SECONDS

ROOT = Path(__file__).resolve().parents[2]
OVERLAYS = ("small", "production")
SECRETS = ("RABBITMQ_PASSWORD", "MONGODB_PASSWORD", "GRAFANA_PASSWORD", "JUDGELINE_TOKEN")
_PACKAGES = ("kubernetes-server=1.34", "etcd", "kustomize", "docker-compose")


def from_conda(name):
    return ensure_environment(read_judge_settings().cache, "kubernetes", _PACKAGES) / "bin" / name


def from_debian(name):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is missing; .ci/run installs it")


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )


def output_of(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def read_yaml(path):
    return YAML(typ="safe").load(ROOT / path)


@functools.cache
def manifests(overlay):
    text = output_of(from_conda("kustomize"), "build", ROOT / "k8s/overlays" / overlay)
    return list(YAML(typ="safe").load_all(text))


def of_kind(overlay, kind):
    return [each for each in manifests(overlay) if each["kind"] == kind]


def deployments(overlay):
    return {each["metadata"]["name"]: each for each in of_kind(overlay, "Deployment")}


def container_of(deployment):
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    return container


def pod_of(deployment, namespace):
    template = deployment["spec"]["template"]
    metadata = template["metadata"] | {"name": "pod", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
