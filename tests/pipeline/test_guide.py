"""The examples of docs/integration.md, as they are printed there."""

import contextlib
import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from services.local.broker_users import BrokerUser, new_secret
from tests.support.judge0 import zipped
from tests.support.pipeline import new_id
from tests.support.up import JUDGELINE, PATIENCE_SECONDS, eventually

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "integration.md"
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", GUIDE.read_text(), re.DOTALL | re.MULTILINE)
_, SETUP, *NAMED = (text for language, text in BLOCKS if language not in ("json", "js"))
EXAMPLES = {text.split()[1]: text for text in NAMED}


@pytest.fixture
def platform_amqp_url(servers, pipeline):
    """Of a user with no more than a platform's rights."""
    ours, name = urlsplit(pipeline.env["JUDGELINE_AMQP_URL"]), new_id("guide")
    rights = BrokerUser.for_platform("default", "platform", new_secret())

    def call(function, *texts):
        arguments = ", ".join(f"<<{json.dumps(text)}>>" for text in (name, *texts, "tests"))
        servers.in_broker(f"rabbit_auth_backend_internal:{function}({arguments})")

    call("add_user", rights.password)
    call("set_permissions", ours.path[1:], rights.configure, rights.write, rights.read)
    yield f"amqp://{name}:{rights.password}@{ours.hostname}:{ours.port}{ours.path}"
    call("delete_user")


def test_the_guides_examples_do_what_it_says(pipeline, platform_amqp_url, tmp_path):
    assert set(EXAMPLES) == {"consume.py", "publish.py", "submit.sh", "follow.py", "upload.sh"}
    env = os.environ | {
        "AMQP_URL": platform_amqp_url,
        "JUDGELINE_URL": pipeline["ingest"].url,
        "JUDGELINE_TOKEN": pipeline.token,
        "PATH": f"{Path(JUDGELINE).parent}:{os.environ['PATH']}",
        "no_proxy": "127.0.0.1",
    }

    def run(*command):
        options = {"env": env, "cwd": tmp_path, "timeout": PATIENCE_SECONDS, "text": True}
        return subprocess.check_output(command, **options)

    @contextlib.contextmanager
    def running(name):
        """Gives a function that waits for a line of its output."""
        output, command = tmp_path / f"{name}.out", [sys.executable, "-c", EXAMPLES[name]]
        with output.open("w") as file, subprocess.Popen(command, env=env, stdout=file) as process:

            def prints(line):
                eventually(lambda: line in output.read_text().split("\n") or process.poll())
                return process.poll() is None

            try:
                yield prints
            finally:
                process.kill()

    run("sh", "-ec", SETUP)
    with running("consume.py") as prints:
        assert prints("listening")
        run(sys.executable, "-c", EXAMPLES["publish.py"])
        assert prints("attempt-1 accepted")
    _, finished = run("sh", "-ec", EXAMPLES["submit.sh"]).splitlines()
    assert json.loads(finished)["verdict"] == "wrong_answer"
    with running("follow.py") as prints:
        assert prints("attempt-1 accepted")
        assert prints("attempt-2 wrong_answer")
    draft, activated, read = map(
        json.loads, run("sh", "-ec", EXAMPLES["upload.sh"]).splitlines()[:3]
    )
    assert (draft["draft"], activated["current"], len(read["samples"])) == (True, True, 1)
    assert json.loads((tmp_path / "double.json").read_text())["title"] == "Double it"

    page = html.unescape(pipeline.http.get("/console/api").text)
    example, promised = re.findall(r'<pre id="example[^>]*>(.*?)</pre>', page, re.DOTALL)
    finished = json.loads(run("sh", "-ec", example).splitlines()[-1])
    assert json.loads(promised).items() <= finished.items()
    for word in ("<code>c11-gcc</code>", "<code>time_limit_exceeded</code>", "<td>429</td>"):
        assert word in page

    files = {
        "main.py": "from adding import add\nprint(add(input()))",
        "adding.py": "def add(line): return sum(map(int, line.split()))",
    }
    several_files = {
        "submission_id": "attempt-3",
        "problem_id": "sum",
        "member": {"id": "42"},
        "language": "python3",
        "source_base64": zipped(files),
    }
    pipeline.http.post("/v1/submissions", json=several_files).raise_for_status()
    reply = pipeline.http.get("/v1/submissions/attempt-3", params={"wait": 60})
    assert reply.json()["verdict"] == "accepted"
