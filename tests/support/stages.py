"""One stage as a real process."""

import os
import signal
import subprocess
import sys

import httpx
from prometheus_client.parser import text_string_to_metric_families

from services.local.ports import choose_port
from tests.support.forks import start_judgeline
from tests.support.up import JUDGELINE, PATIENCE_SECONDS, eventually

NOT_FORKED = (sys.executable, JUDGELINE)
"""The command of a stage that must start exactly as an operator's does."""
_HANDED_OUT = set()


def free_port():
    _HANDED_OUT.add(port := choose_port(None, _HANDED_OUT))
    return port


class StageProcess:
    def __init__(self, stage, folder, env, command=(JUDGELINE,)):
        self.stage = stage
        self.folder = folder
        self.log_file = folder.with_suffix(".log")
        self.env = {
            "JUDGELINE_HTTP_PORT": str(free_port()),
            "JUDGELINE_WORK_FOLDER": str(folder),
            "JUDGELINE_WORKER_NAME": f"{folder.parent.name}-{folder.name}",
        } | env
        self.url = f"http://127.0.0.1:{self.env['JUDGELINE_HTTP_PORT']}"
        self.command = command
        self.process = None
        self._http = httpx.Client(base_url=self.url, timeout=30, verify=False, trust_env=False)

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return self.log_file.read_text()

    def start(self):
        arguments = ["serve", self.stage]
        with self.log_file.open("a") as log:
            options = {"env": os.environ | self.env, "stdout": log, "stderr": log}
            if self.command == (JUDGELINE,):
                self.process = start_judgeline(arguments, **options)
            else:
                command = [*self.command, *arguments]
                self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
        return self

    def wait_until_ready(self):
        eventually(lambda: not self.is_running or self.is_ready())
        assert self.is_running, self.log
        return self

    def is_ready(self):
        try:
            return self.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def get(self, path):
        return self._http.get(path)

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        lines = self.get("/metrics").text.splitlines(keepends=True)
        # Tests poll this, and parsing the whole page is slow.
        text = "".join(line for line in lines if line.startswith(name))
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def send(self, number):
        if self.is_running:
            self.process.send_signal(number)

    def pause(self):
        self.send(signal.SIGSTOP)

    def resume(self):
        self.send(signal.SIGCONT)

    def kill(self):
        self.stop(signal.SIGKILL)

    def stop(self, number=signal.SIGTERM):
        self.send(number)
        self.resume()
        return self.process.wait(PATIENCE_SECONDS)
