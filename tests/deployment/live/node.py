"""A Kubernetes node in a QEMU guest, with cgroup v2, containerd, runc and a kubelet.

A kubelet changes its kernel's settings, so it must never run outside the guest.
"""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess

import httpx

from tests.deployment.live.images import (
    BASE,
    FOLDER,
    HERE,
    STAGE,
    WORKER,
    call,
    install_from_debian,
    running_engine,
)
from tests.deployment.programs import ROOT, from_conda, from_debian, output_of
from tests.support.stages import free_port
from tests.support.up import eventually

NAME = "guest"
OUTSIDE = "10.0.2.2"
"""The address at which the guest reaches our loopback."""

_EMULATED_SECONDS = 400
_CONSOLE = FOLDER / "guest.log"
_PAUSE = "judgeline-pause:local"
_CONTAINERD = f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{_PAUSE}"
cni = {{{{bin_dir = "/usr/lib/cni", conf_dir = "{{folder}}"}}}}
"""
_POD_NETWORK = {
    "cniVersion": "1.0.0",
    "name": "pods",
    "type": "bridge",
    "bridge": "pods",
    "ipam": {"type": "host-local", "subnet": "10.0.2.0/24", "rangeStart": "10.0.2.100"},
}
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cpuManagerPolicy": "static",
    "reservedSystemCPUs": "0",
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
    # Only the checks' own network namespace can reach it.
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
}
# The node, each worker and the other pods get a processor. The features left out emulate slowly.
_MACHINE = ("-smp", "4", "-m", "10G", "-cpu", "max,-la57,-erms,-fsrm")


def patiently(condition):
    """Waits for the guest, and looks seldom enough to leave it the processor."""
    return eventually(condition, _EMULATED_SECONDS, pause_seconds=1)


def prepare_disk():
    """Returns a disk on which containerd has the images, as the guest would unpack them slowly."""
    guest_needs = ("qemu-system-x86", "busybox-static", "cpio", "e2fsprogs")
    install_from_debian(*guest_needs, "containernetworking-plugins")
    call(ROOT / ".ci/guest")
    with running_engine() as env:
        ids = output_of("docker", "inspect", "--format={{slice .Id 7 19}}", STAGE, WORKER, env=env)
        disk = FOLDER / f"node-{'-'.join(ids.split())}.disk"
        if not disk.exists():
            for old in FOLDER.glob("node-*.disk"):
                old.unlink()
            _write_disk(env, disk)
    return disk


def _write_disk(env, disk):
    seed, draft = FOLDER / "seed", FOLDER / "node-draft.disk"
    idle = output_of("docker", "create", "--network=none", BASE, "sleep", "infinity", env=env)
    output_of("docker", "commit", idle.strip(), _PAUSE, env=env)
    output_of("docker", "rm", idle.strip(), env=env)
    with running_engine(seed):
        save = ["docker", "save", STAGE, WORKER, _PAUSE]
        with subprocess.Popen(save, env=env, stdout=subprocess.PIPE) as saving:
            ctr = ("ctr", "--address", seed / "containerd.sock", "--namespace", "k8s.io")
            call(*ctr, "images", "import", "-", stdin=saving.stdout)
    mkfs = (from_debian("mkfs.ext4"), "-q", "-O", "^has_journal")
    call(*mkfs, "-d", seed / "containerd", draft, "64G")
    draft.rename(disk)
    shutil.rmtree(seed)


@contextlib.contextmanager
def running_node(folder, disk, api_server):
    """Yields a client of the kubelet's own API, which gives logs and runs commands."""
    kubelet, port = from_conda("kubelet"), free_port()
    _write_settings(folder, api_server)
    variables = f"settings={shlex.quote(str(folder))} kubelet={shlex.quote(str(kubelet))}\n"
    (folder / "node.sh").write_text(variables + (HERE / "node.sh").read_text())
    command = [
        *(ROOT / ".ci/guest", folder / "node.sh", *_MACHINE),
        *("-accel", "tcg,thread=single"),
        *("-drive", f"file={disk},format=raw,if=virtio,snapshot=on"),
        *("-nic", f"user,model=virtio-net-pci,hostfwd=tcp:127.0.0.1:{port}-:10250"),
    ]
    env = os.environ | {"GUEST_SHARES": f"{folder}:{kubelet.parent}"}
    with (
        _CONSOLE.open("w") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log, process_group=0) as guest,
        httpx.Client(
            base_url=f"https://127.0.0.1:{port}", verify=False, timeout=120, trust_env=False
        ) as http,
    ):
        try:
            patiently(lambda: guest.poll() is not None or _is_healthy(http))
            assert guest.poll() is None, _CONSOLE.read_text()[-3000:]
            yield http
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(guest.pid, signal.SIGTERM)


def _is_healthy(kubelet):
    with contextlib.suppress(httpx.TransportError):
        return kubelet.get("/healthz", timeout=2).is_success


def _write_settings(folder, api_server):
    cluster = {
        "server": f"https://{OUTSIDE}:{api_server.http.base_url.port}",
        "tls-server-name": "127.0.0.1",
        "certificate-authority": shutil.copy(api_server.certificate, folder),
    }
    kubeconfig = {
        "clusters": [{"name": NAME, "cluster": cluster}],
        "users": [{"name": NAME, "user": {"token": api_server.token}}],
        "contexts": [{"name": NAME, "context": {"cluster": NAME, "user": NAME}}],
        "current-context": NAME,
    }
    (networks := folder / "networks").mkdir()
    (networks / "pods.conf").write_text(json.dumps(_POD_NETWORK))
    (folder / "containerd.toml").write_text(_CONTAINERD.format(folder=networks))
    (folder / "kubelet.json").write_text(json.dumps(_KUBELET))
    (folder / "kubeconfig.json").write_text(json.dumps(kubeconfig))
