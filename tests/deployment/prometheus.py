"""A real Prometheus with the project's rules, on a loopback port of its own."""

import contextlib
import json
import subprocess

import httpx

from tests.deployment.programs import ROOT, from_debian
from tests.support.stages import free_port
from tests.support.up import eventually


class Prometheus:
    def __init__(self, http):
        self._http = http

    def query(self, expression):
        """Each series as `(labels, value)`."""
        reply = self._http.post("/api/v1/query", data={"query": expression})
        assert reply.is_success, f"{expression}: {reply.text}"
        return [(row["metric"], float(row["value"][1])) for row in reply.json()["data"]["result"]]

    def value(self, expression):
        """None when there is no series."""
        series = self.query(expression)
        assert len(series) <= 1, series
        return series[0][1] if series else None

    def is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self._http.get("/-/ready").is_success


@contextlib.contextmanager
def running_prometheus(folder, urls):
    targets = [url.removeprefix("http://") for url in urls]
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "monitoring/alerts.yaml")],
        "scrape_configs": [{"job_name": "judgeline", "static_configs": [{"targets": targets}]}],
    }
    (folder / "prometheus.json").write_text(json.dumps(settings))
    address = f"127.0.0.1:{free_port()}"
    command = [
        from_debian("prometheus"),
        f"--config.file={folder / 'prometheus.json'}",
        f"--storage.tsdb.path={folder / 'series'}",
        f"--web.listen-address={address}",
    ]
    with (
        (folder / "prometheus.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as http,
    ):
        try:
            prometheus = Prometheus(http)
            eventually(lambda: process.poll() is not None or prometheus.is_ready())
            assert process.poll() is None, (folder / "prometheus.log").read_text()
            yield prometheus
        finally:
            process.kill()
