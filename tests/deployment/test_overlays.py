"""The overlays before a real kube-apiserver, and what it cannot check."""

import pytest

from services.runtime.settings import Settings
from services.stages import STAGES
from tests.deployment.api_server import running_api_server
from tests.deployment.programs import (
    OVERLAYS,
    container_of,
    deployments,
    manifests,
    of_kind,
    pod_of,
    read_yaml,
)
from tests.support.up import eventually

WORKERS = {"build", "execute"}
each_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def schema_of(shape):
    if isinstance(shape, dict):
        return {"type": "object", "properties": {key: schema_of(v) for key, v in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": schema_of(shape[0])}
    return {"type": shape}


def definition_of(api_version, kind, shape):
    (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": schema_of({"spec": shape})}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_api_server(tmp_path_factory.mktemp("kubernetes")) as running:
        for api_version, kinds in read_yaml("tests/deployment/custom_kinds.yaml").items():
            for kind, shape in kinds.items():
                running.create(definition_of(api_version, kind, shape)).raise_for_status()
                eventually(lambda: running.serves(api_version, kind))  # noqa: B023
        assert of_kind("small", "Namespace") == of_kind("production", "Namespace")
        for namespace in of_kind("small", "Namespace"):
            running.create(namespace).raise_for_status()
        yield running


def selected_by(overlay, labels, namespace):
    return {
        name
        for name, each in deployments(overlay).items()
        if each["metadata"]["namespace"] == namespace
        and labels.items() <= each["spec"]["template"]["metadata"]["labels"].items()
    }


@each_overlay
def test_the_api_server_accepts_every_object_without_a_warning(server, overlay):
    for manifest in manifests(overlay):
        if manifest["kind"] != "Namespace":
            reply = server.create(manifest, dry_run=True)
            assert (reply.status_code, reply.headers.get("warning")) == (201, None), reply.text


@pytest.mark.parametrize("kind", ["Deployment", "ScaledObject"])
def test_the_api_server_refuses_a_misspelt_field(server, kind):
    manifest = of_kind("production", kind)[0]
    reply = server.create(manifest | {"spec": manifest["spec"] | {"replica": 2}}, dry_run=True)
    assert "unknown field" in reply.json()["message"]


@each_overlay
def test_only_build_and_execute_exceed_the_restricted_profile(server, overlay):
    refused = set()
    for stage, deployment in deployments(overlay).items():
        at_home = server.create(
            pod_of(deployment, deployment["metadata"]["namespace"]), dry_run=True
        )
        assert at_home.status_code == 201, at_home.text
        assert not container_of(deployment)["securityContext"].get("privileged")
        if 'violates PodSecurity \\"restricted' in (
            server.create(pod_of(deployment, "judgeline"), dry_run=True).text
        ):
            refused.add(stage)
    assert refused == selected_by(overlay, {}, "judgeline-workers") == WORKERS


@each_overlay
def test_every_stage_has_a_budget_a_network_policy_and_time_to_drain(overlay):
    def covered(kind, field):
        return [
            selected_by(overlay, each["spec"][field]["matchLabels"], each["metadata"]["namespace"])
            for each in of_kind(overlay, kind)
        ]

    assert set(deployments(overlay)) == set(STAGES)
    assert sorted(map(list, covered("PodDisruptionBudget", "selector"))) == sorted(
        [stage] for stage in STAGES
    )
    policies = covered("NetworkPolicy", "podSelector")
    assert all(policies) and set().union(*policies) == set(STAGES)
    (service,) = of_kind(overlay, "Service")
    assert selected_by(overlay, service["spec"]["selector"], "judgeline") == {"ingest"}
    for deployment in deployments(overlay).values():
        given = {each["name"]: each.get("value") for each in container_of(deployment)["env"]}
        drain = given.get("JUDGELINE_DRAIN_SECONDS", Settings.model_fields["drain_seconds"].default)
        grace = deployment["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
        assert grace >= float(drain) + 15


@each_overlay
def test_secrets_are_only_referred_to_and_workers_get_only_the_servers(overlay):
    assert not of_kind(overlay, "Secret")
    for stage in WORKERS:
        sources = [
            each.get("valueFrom", {}) for each in container_of(deployments(overlay)[stage])["env"]
        ]
        named = {source["secretKeyRef"]["name"] for source in sources if "secretKeyRef" in source}
        assert named == {"judgeline-servers"}


@each_overlay
def test_a_worker_qualifies_for_cores_of_its_own(overlay):
    for stage in WORKERS:
        resources = container_of(deployments(overlay)[stage])["resources"]
        assert resources["limits"] == resources["requests"]
        assert resources["limits"]["cpu"].isdecimal()


def test_production_starts_the_stages_as_the_small_overlay_does():
    for stage in STAGES:
        small, production = (container_of(deployments(overlay)[stage]) for overlay in OVERLAYS)
        assert small | {"resources": None} == production | {"resources": None}


def test_production_watches_every_stage_and_leaves_the_workers_count_to_keda():
    (monitor,) = (each["spec"] for each in of_kind("production", "PodMonitor"))
    labels, namespaces = monitor["selector"]["matchLabels"], monitor["namespaceSelector"]
    watched = [selected_by("production", labels, name) for name in namespaces["matchNames"]]
    assert set().union(*watched) == set(STAGES)
    scaled = {
        each["spec"]["scaleTargetRef"]["name"] for each in of_kind("production", "ScaledObject")
    }
    uncounted = {
        name for name, d in deployments("production").items() if "replicas" not in d["spec"]
    }
    assert scaled == uncounted == WORKERS
