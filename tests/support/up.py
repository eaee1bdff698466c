"""A real `judgeline up`, and the client commands that talk to it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time

from services.local.pipeline import ServerPrograms
from tests.support.forks import JUDGELINE, start_judgeline

PATIENCE_SECONDS = 180 if os.environ.get("CI") == "true" else 60
"""Nobody waits in front of CI, where caches are cold and three pipelines may share two cores."""


def eventually(condition, seconds=PATIENCE_SECONDS, pause_seconds=0.05):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s in vain. {last_look(condition)}"
        time.sleep(pause_seconds)
    return value


def last_look(condition):
    """What each function that `condition` calls returns now, which says more than its `False`."""
    seen, here = [], sys._getframe()

    def record(frame, event, returned):
        if event == "return" and here in (frame.f_back, frame.f_back.f_back):
            seen.append(f"\n  {frame.f_code.co_name}: {repr(returned)[:1500]}")

    sys.setprofile(record)
    try:
        condition()
    finally:
        sys.setprofile(None)
    return "The last look saw:" + "".join(seen[-10:])


def run_judgeline(*arguments, env=None, cwd=None, timeout=PATIENCE_SECONDS, **options):
    """With any further option of `subprocess.run`, the command is started anew and not forked."""
    env = os.environ | (env or {})
    if options:
        command = [JUDGELINE, *map(str, arguments)]
        return subprocess.run(
            command, env=env, cwd=cwd, timeout=timeout, capture_output=True, text=True, **options
        )
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = start_judgeline(arguments, env=env, cwd=cwd, stdout=stdout, stderr=stderr)
        try:
            status = process.wait(timeout)
        finally:
            process.kill()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(process.args, status, stdout.read(), stderr.read())


class Up:
    def __init__(self, data, env=None, command=(JUDGELINE, "up", "--allow-unsandboxed")):
        self.command = command
        self.data = data
        self.env = env or {}
        self.process = None
        self.output_file = data.with_name("up.log")

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def endpoints(self):
        return json.loads((self.data / "endpoints.json").read_text())

    @property
    def output(self):
        return self.output_file.read_text()

    def start(self):
        # Done beforehand, so that the wait below need not allow for a download.
        ServerPrograms.install()
        with self.output_file.open("w") as output:
            self.process = subprocess.Popen(
                [*self.command, "--data", self.data.name],
                cwd=self.data.parent,
                env=os.environ | self.env,
                stdout=output,
                stderr=output,
            )
        eventually(lambda: "is ready" in self.output or not self.is_running)
        assert self.is_running, self.output

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE_SECONDS)

    def run(self, *arguments, **options):
        return run_judgeline(*arguments, "--data", self.data, **options)

    def json(self, *arguments, exit_status=0, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == exit_status, done.stdout + done.stderr
        return json.loads(done.stdout)
