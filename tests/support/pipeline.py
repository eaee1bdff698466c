"""Real stages on a virtual host and a database of their own."""

import contextlib
import copy
import io
import json
import secrets
import signal
import uuid
import zipfile
from pathlib import Path

import httpx
import pytest
from pymongo import MongoClient

from services.stages import STAGES
from tests.support.platform import Platform
from tests.support.stages import StageProcess
from tests.support.up import JUDGELINE, PATIENCE_SECONDS, eventually, run_judgeline

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
QUICK_RECOVERY = {"JUDGELINE_RETRY_DELAYS_MS": "50,100", "JUDGELINE_LEASE_SECONDS": "3"}
ADD = "print(sum(map(int, input().split())))\n"


def new_id(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def sums(count=3, **settings):
    """A json-tests problem that `ADD` solves."""
    tests = [{"input": f"{n} {n}\n", "expected": f"{2 * n}\n"} for n in range(1, count + 1)]
    return {"tests": tests, **settings}


class Pipeline:
    def __init__(self, amqp_url, mongo_url, folder, env):
        self.folder = folder
        self.token = secrets.token_urlsafe(24)
        self.env = env | {
            "JUDGELINE_AMQP_URL": amqp_url,
            "JUDGELINE_MONGO_URL": mongo_url,
            "JUDGELINE_OPERATOR_TOKEN": self.token,
        }
        self.processes = []
        self.platform = Platform(amqp_url)
        self.database = MongoClient(mongo_url, tz_aware=True).get_default_database()
        self.http = None
        self._other_platforms = []

    def __getitem__(self, stage):
        """The newest process of a stage."""
        return next(each for each in reversed(self.processes) if each.stage == stage)

    def start(self, *stages, env=None, command=(JUDGELINE,)):
        """Starts one more copy of each, and returns the last once all are ready."""
        started = [self.launch(stage, env, command) for stage in stages]
        for process in started:
            process.wait_until_ready()
        if "ingest" in stages:
            self.http = self.client(self.token)
        return started[-1]

    def launch(self, stage, env=None, command=(JUDGELINE,)):
        """Does not wait for it."""
        folder = self.folder / f"{stage}{len(self.processes)}"
        self.processes.append(StageProcess(stage, folder, self.env | (env or {}), command).start())
        return self.processes[-1]

    def add_platform(self, name=None, **settings):
        """Returns the same pipeline as a new platform sees it. Only `database` is still whole."""
        name = name or new_id("platform")
        self.http.post("/v1/platforms", json={"name": name, **settings}).raise_for_status()
        view = copy.copy(self)
        view.platform = Platform(self.env["JUDGELINE_AMQP_URL"], name)
        view.http = self.client(self.token)
        view.http.params = {"platform": name}
        self._other_platforms.append(view.platform)
        return view

    def close(self):
        for process in self.processes:
            process.send(signal.SIGTERM)
        for process in self.processes:
            process.stop()
        for platform in (self.platform, *self._other_platforms):
            platform.close()
        self.database.client.close()

    def client(self, token):
        return httpx.Client(
            base_url=self["ingest"].url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=PATIENCE_SECONDS,
            verify=False,
            trust_env=False,
        )

    def client_as(self, role, member_id=None, submits_to=None, **order):
        order |= {"problems": [submits_to], "may_submit": True} if submits_to else {}
        made = self.http.post("/v1/tokens", json={"role": role, "member_id": member_id, **order})
        return self.client(made.raise_for_status().json()["token"])

    def run(self, *arguments):
        """A client command."""
        env = {"JUDGELINE_URL": self["ingest"].url, "JUDGELINE_TOKEN": self.token}
        if name := self.http.params.get("platform"):
            env["JUDGELINE_PLATFORM"] = name
        return run_judgeline(*arguments, env=env)

    def put_problem(self, package, problem_id, **params):
        """`package` is a folder, a file, or the content of a JSON file."""
        if not isinstance(package, Path):
            body, params["file_name"] = json.dumps(package).encode(), "problem.json"
        elif package.is_dir():
            body = _zipped(package)
        else:
            body, params["file_name"] = package.read_bytes(), package.name
        return self.http.put(f"/v1/problems/{problem_id}", content=body, params=params)

    def add_problem(self, package, problem_id=None, **params):
        """Returns the id, once the version is current."""
        problem_id = problem_id or new_id("problem")
        reply = self.put_problem(package, problem_id, **params)
        assert reply.is_success, reply.text
        address = f"/v1/problems/{problem_id}/versions/{reply.json()['version']}"
        eventually(lambda: self.http.get(address).json()["current"])
        return problem_id

    def submit(self, problem_id, source=ADD, **fields):
        """Publishes to the broker, and returns the submission's id."""
        event = submission(problem_id, source, **fields)
        self.platform.publish(event)
        return event["submission_id"]

    def judge(self, problem_id, source=ADD, **fields):
        """The result in the submission's event."""
        ending = self.platform.ending(self.submit(problem_id, source, **fields))
        assert "result" in ending, ending
        return ending["result"]

    def status(self, submission_id, **params):
        return self.http.get(f"/v1/submissions/{submission_id}", params=params).json()


def submission(problem_id, source=ADD, **fields):
    event = {
        "submission_id": new_id("submission"),
        "problem_id": problem_id,
        "member": {"id": new_id("member")},
        "language": "python3",
        "source": source,
    } | fields
    return {name: value for name, value in event.items() if value is not None}


def _zipped(folder):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


@contextlib.contextmanager
def running_pipeline(servers, folder, stages=tuple(STAGES), env=None):
    with (
        servers.virtual_host() as amqp_url,
        servers.database() as mongo_url,
        contextlib.closing(Pipeline(amqp_url, mongo_url, folder, env or {})) as pipeline,
    ):
        if stages:
            pipeline.start(*stages)
        yield pipeline


@pytest.fixture(scope="package")
def shared_pipeline(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    with running_pipeline(servers, folder, env=QUICK_RECOVERY) as running:
        yield running


@pytest.fixture(scope="package")
def pipeline(shared_pipeline):
    """A module that disturbs a stage, or needs other settings, overrides this with its own."""
    return shared_pipeline
