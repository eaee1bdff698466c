"""`make test-kubelet`: the small overlay's workers, and one restricted stage, as real pods.

Only their images' names are changed. The API server, the broker, the database and the other stages
run outside the guest, where nothing is emulated. The checks share the pods, and run in order.
"""

import shutil
from contextlib import ExitStack, suppress

import httpx
import pytest

from services.local.pipeline import ServerPrograms
from services.stages import STAGES
from tests.deployment.api_server import running_api_server
from tests.deployment.live import images, node
from tests.deployment.live.node import patiently
from tests.deployment.live.over_limits import OVER_LIMITS
from tests.deployment.programs import container_of, deployments, of_kind, pod_of
from tests.support.pipeline import EXAMPLES, running_pipeline
from tests.support.servers import running_servers

pytestmark = pytest.mark.timeout(3600)

WORKERS = ("build", "execute")
IMAGES = dict.fromkeys(WORKERS, images.WORKER) | {"policy": images.STAGE}


class Pod:
    def __init__(self, stage, api_server, kubelet):
        deployment = deployments("small")[stage]
        namespace = deployment["metadata"]["namespace"]
        container_of(deployment)["image"] = IMAGES[stage]
        manifest = pod_of(deployment, namespace)
        # The finalizer keeps a deleted pod's last status readable.
        manifest["metadata"] |= {"name": stage, "finalizers": ["judgeline.test/status"]}
        manifest["spec"]["nodeName"] = node.NAME
        api_server.create(manifest).raise_for_status()
        self._api, self._kubelet = api_server.http, kubelet
        self._path = f"/api/v1/namespaces/{namespace}/pods/{stage}"
        self._container = f"{namespace}/{stage}/stage"

    def status(self):
        status = self._api.get(self._path).json()["status"]
        assert status["phase"] != "Failed", status
        (container,) = status.get("containerStatuses", [{}])
        assert not container.get("restartCount"), container
        waiting = container.get("state", {}).get("waiting")
        assert not waiting or waiting["reason"] == "ContainerCreating", waiting
        return container

    def wait_until_ready(self):
        patiently(lambda: self.status().get("ready"))

    def wait_for_exit_code(self):
        return patiently(lambda: self.status()["state"].get("terminated"))["exitCode"]

    def run(self, command):
        reply = self._kubelet.post(f"/run/{self._container}", params={"cmd": command})
        assert reply.is_success, reply.text
        return reply.text

    def process(self):
        lines = self.run("cat /proc/1/status").splitlines()
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}

    def delete(self):
        self._api.delete(self._path).raise_for_status()

    def save_log(self, file):
        with suppress(httpx.HTTPError):
            reply = self._kubelet.get(f"/containerLogs/{self._container}")
            file.write_text(reply.raise_for_status().text)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    images.build_images()
    ServerPrograms.install()
    disk, new_folder = node.prepare_disk(), tmp_path_factory.mktemp
    images.leave_the_network()
    with ExitStack() as stack:
        api_server = stack.enter_context(running_api_server(new_folder("api")))
        kubelet = stack.enter_context(node.running_node(new_folder("node"), disk, api_server))
        servers = stack.enter_context(running_servers(new_folder("servers")))
        outside = [stage for stage in STAGES if stage not in IMAGES]
        pipeline = stack.enter_context(running_pipeline(servers, new_folder("stages"), outside))
        configure(api_server, pipeline)
        pods = {}
        # Side by side on one emulated processor, they would outlast their startup probes.
        for stage in IMAGES:
            pod = pods[stage] = Pod(stage, api_server, kubelet)
            stack.callback(pod.save_log, images.FOLDER / f"{stage}.log")
            pod.wait_until_ready()
        yield pipeline, pods


def configure(api_server, pipeline):
    urls = {
        f"{name}-url": pipeline.env[f"JUDGELINE_{name.upper()}_URL"].replace(
            "127.0.0.1", node.OUTSIDE
        )
        for name in ("amqp", "mongo")
    }
    secrets = [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "judgeline-servers", "namespace": each["metadata"]["name"]},
            "stringData": urls,
        }
        for each in of_kind("small", "Namespace")
    ]
    for manifest in (*of_kind("small", "Namespace"), *of_kind("small", "ConfigMap"), *secrets):
        api_server.create(manifest).raise_for_status()


@pytest.fixture(scope="module")
def pods(cluster):
    return cluster[1]


@pytest.fixture(scope="module")
def judge(cluster, tmp_path_factory):
    """Judges by the example `factor`, with limits that suit an emulated processor."""
    pipeline, _ = cluster
    package = shutil.copytree(EXAMPLES / "factor", tmp_path_factory.mktemp("problem") / "factor")
    text = (package / "config.yml").read_text()
    text = text.replace("timeMs: 1000", "timeMs: 4000").replace("268435456", "33554432")
    (package / "config.yml").write_text(text)
    pipeline.put_problem(package, "factor").raise_for_status()
    patiently(lambda: pipeline.http.get("/v1/problems/factor/versions/1").json()["current"])

    def result_of(source, language):
        submission_id = pipeline.submit("factor", source, language=language)
        patiently(lambda: pipeline.status(submission_id).get("state") == "done")
        return pipeline.status(submission_id)

    return result_of


def test_a_compiled_submission_is_accepted_on_cgroup_v2(judge):
    result = judge((EXAMPLES / "factor/solutions/right.cpp").read_text(), "cpp20-gcc")
    assert (result["verdict"], result["isolation"]) == ("accepted", "native/cgroup-v2"), result


@pytest.mark.parametrize("verdict", OVER_LIMITS)
def test_a_limit_stops_the_program_and_spares_the_pod(judge, pods, verdict):
    result = judge(OVER_LIMITS[verdict], "cpp20-gcc")
    assert result["verdict"] == verdict, result
    assert "running" in pods["execute"].status()["state"]


def test_workers_have_ten_capabilities_and_a_core_each(pods):
    processes = [pods[stage].process() for stage in WORKERS]
    assert [int(each["CapEff"], 16).bit_count() for each in processes] == [10, 10]
    cores = {each["Cpus_allowed_list"] for each in processes}
    assert len(cores) == 2 and cores < {"1", "2", "3"}


def test_the_other_stages_have_no_privilege(pods):
    process = pods["policy"].process()
    assert set(process["Uid"].split()) == {"10001"}
    assert (int(process["CapBnd"], 16), process["NoNewPrivs"], process["Seccomp"]) == (0, "1", "2")


def test_no_pod_can_write_to_its_image(pods):
    for pod in pods.values():
        assert pod.run("findmnt --noheadings --output OPTIONS /").startswith("ro,")


def test_a_deleted_pod_drains_and_exits_cleanly(pods):
    for stage, pod in pods.items():
        pod.save_log(images.FOLDER / f"{stage}.log")
        pod.delete()
    assert [pod.wait_for_exit_code() for pod in pods.values()] == [0, 0, 0]
