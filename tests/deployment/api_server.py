"""A real kube-apiserver and its etcd, on loopback ports of their own."""

import contextlib
import secrets
import ssl
import subprocess

import httpx

from tests.deployment.programs import from_conda, from_debian, output_of
from tests.support.stages import free_port
from tests.support.up import eventually


class ApiServer:
    def __init__(self, http, certificate, token):
        self.http, self.certificate, self.token = http, certificate, token

    def is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def serves(self, api_version, kind):
        return self._resource(api_version, kind) is not None

    def create(self, manifest, *, dry_run=False):
        """An unknown or repeated field is refused."""
        version, namespace = manifest["apiVersion"], manifest["metadata"].get("namespace")
        resource = self._resource(version, manifest["kind"])
        scope = f"/namespaces/{namespace}" if resource["namespaced"] else ""
        params = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        path = f"{_root(version)}{scope}/{resource['name']}"
        return self.http.post(path, json=manifest, params=params)

    def _resource(self, api_version, kind):
        reply = self.http.get(_root(api_version))
        listed = reply.json()["resources"] if reply.is_success else []
        return next((r for r in listed if r["kind"] == kind and "/" not in r["name"]), None)


def _root(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


@contextlib.contextmanager
def running_api_server(folder):
    key, certificate, token = folder / "key.pem", folder / "certificate.pem", secrets.token_hex()
    output_of(
        *(from_debian("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
        *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", key, "-out", certificate),
    )
    (folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
    clients, peers, address = (f"127.0.0.1:{free_port()}" for _ in range(3))
    etcd = [
        from_conda("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls=http://{clients}",
        f"--advertise-client-urls=http://{clients}",
        f"--listen-peer-urls=http://{peers}",
        f"--initial-advertise-peer-urls=http://{peers}",
        f"--initial-cluster=default=http://{peers}",
    ]
    api_server = [
        from_conda("kube-apiserver"),
        f"--etcd-servers=http://{clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={address.partition(':')[2]}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={folder / 'tokens.csv'}",
        "--authorization-mode=RBAC",
        "--service-account-issuer=test",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.96.0.0/24",
        # No controller is there to make each namespace's account.
        "--disable-admission-plugins=ServiceAccount",
    ]
    with contextlib.ExitStack() as cleanup:
        log = cleanup.enter_context((folder / "log").open("w"))
        processes = []
        for command in (etcd, api_server):
            process = subprocess.Popen(command, env={}, stdout=log, stderr=log)
            processes.append(cleanup.enter_context(process))
            cleanup.callback(process.kill)
        http = httpx.Client(
            base_url=f"https://{address}",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=certificate),
            timeout=60,
            trust_env=False,
        )
        server = ApiServer(cleanup.enter_context(http), certificate, token)
        eventually(lambda: any(p.poll() is not None for p in processes) or server.is_ready())
        assert server.is_ready(), (folder / "log").read_text()[-3000:]
        yield server
