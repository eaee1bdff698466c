"""`make test-compose`: compose.yaml brought up, and used as docs/deployment.md says.

The checks share one installation, and run in order.
"""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import aio_pika
import httpx
import pytest

from examples.demo import MARATHON_MEMBERS, PROBLEMS, SOLUTIONS
from services.stages import STAGES
from tests.deployment.live import images
from tests.deployment.live.over_limits import OVER_LIMITS
from tests.deployment.programs import from_conda, output_of
from tests.deployment.prometheus import Prometheus
from tests.support.pipeline import EXAMPLES, submission
from tests.support.up import eventually, run_judgeline

pytestmark = pytest.mark.timeout(3600)

URL = "http://127.0.0.1:8080"
RESTORE = "cat >/scratch/backup.zip && judgeline restore /scratch/backup.zip"

FACTORISERS = {
    "java21": """class Main { public static void main(String[] none) {
        long number = new java.util.Scanner(System.in).nextLong(), factor = 2;
        while (number % factor != 0) factor++;
        System.out.println(factor + " " + number / factor); } }""",
    "kotlin": """fun main() { val number = readln().trim().toLong(); var factor = 2L
        while (number % factor != 0L) factor++
        println("$factor ${number / factor}") }""",
    "csharp-net10": """long number = long.Parse(Console.ReadLine()), factor = 2;
        while (number % factor != 0) factor++;
        Console.WriteLine($"{factor} {number / factor}");""",
}
PRINTS_MAPS = 'fun main() = print(java.io.File("/proc/self/maps").readText())'


class Compose:
    def __init__(self, env):
        self.env = env
        headers = {"Authorization": f"Bearer {env['JUDGELINE_TOKEN']}"}
        self.http = httpx.Client(base_url=URL, headers=headers, timeout=90, trust_env=False)

    def __call__(self, *arguments, stdin=b""):
        command = [from_conda("docker-compose"), *images.COMPOSE_FILES, *arguments]
        done = subprocess.run(command, env=self.env, input=stdin, capture_output=True, timeout=900)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout

    def up(self):
        self("up", "--detach", "--no-build", "--pull=never")
        eventually(self._is_ready)

    def containers(self):
        listed = map(json.loads, self("ps", "--all", "--format=json").splitlines())
        return {each["Service"]: each for each in listed}

    def volumes(self):
        return set(output_of("docker", "volume", "ls", "--quiet", env=self.env).split())

    def client(self, *arguments):
        env = {"JUDGELINE_URL": URL, "JUDGELINE_TOKEN": self.env["JUDGELINE_TOKEN"]}
        done = run_judgeline(*arguments, "--json", env=env)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def submit(self, problem_id, source, language):
        event = submission(problem_id, source, language=language)
        self.http.post("/v1/submissions", json=event).raise_for_status()
        return event["submission_id"]

    def status(self, submission_id, **params):
        return self.http.get(f"/v1/submissions/{submission_id}", params=params).json()

    def result(self, submission_id):
        return self.status(submission_id, wait=60)

    def languages(self):
        return {each["id"] for each in self.http.get("/v1/languages").json()["languages"]}

    def _is_ready(self):
        try:
            return self.http.get("/readyz").is_success
        except httpx.TransportError:
            return False


@pytest.fixture(scope="module")
def compose():
    images.build_images()
    variables = images.compose_variables()
    images.leave_the_network()
    with images.running_engine() as env:
        compose = Compose(env | variables)
        compose("down", "--volumes")
        try:
            compose.up()
            for stage in ("build", "execute"):
                compose("exec", "-T", stage, "judgeline", "doctor")
            for problem_id, path in PROBLEMS.items():
                version = compose.client("problem", "add", EXAMPLES / path, "--id", problem_id)
                assert version["state"] == "ready", version
            yield compose
        finally:
            with (images.FOLDER / "compose.log").open("wb") as log:
                log.write(compose("logs"))
            compose("down", "--volumes", "--timeout=0")


def send_right_answer(compose):
    source = (EXAMPLES / "factor/solutions/right.cpp").read_text()
    return compose.submit("factor", source, "cpp20-gcc")


@pytest.mark.parametrize(("path", "verdict"), SOLUTIONS.items())
def test_each_example_gets_its_verdict(compose, path, verdict, tmp_path):
    source = EXAMPLES / path
    if source.is_dir():
        source = shutil.make_archive(tmp_path / "answers", "zip", source)
    result = compose.client("submit", Path(path).parts[0], source, "--wait")
    assert (result["verdict"] or result["status"]) == verdict, result


@pytest.mark.parametrize("verdict", OVER_LIMITS)
def test_limits_hold(compose, verdict):
    result = compose.result(compose.submit("factor", OVER_LIMITS[verdict], "c11-gcc"))
    assert result["verdict"] == verdict, result
    assert re.fullmatch("native/cgroup-v[12]", result["isolation"])


def test_a_marathon_entry_is_scored(compose):
    compose.client("phase", "open", "tour", "submission")
    result = compose.client("submit", "tour", EXAMPLES / MARATHON_MEMBERS["member-1"], "--wait")
    assert result["score"] > 0, result


def test_the_languages_on_offer_are_the_images_and_each_works(compose):
    toolchains = ("exec", "-T", "build", "judgeline", "toolchains", "--json")
    listed = json.loads(compose(*toolchains))["toolchains"]
    held = {each["id"] for each in listed if each["installed"]}
    compose(*toolchains, "install", *held)
    assert compose.languages() == held - {"build-script"}


def skip_without(compose, language):
    if language not in compose.languages():
        pytest.skip(f"TOOLCHAINS leaves out {language}")


@pytest.mark.parametrize("language", FACTORISERS)
def test_a_managed_runtime_judges(compose, language):
    skip_without(compose, language)
    result = compose.result(compose.submit("factor", FACTORISERS[language], language))
    assert result["verdict"] == "accepted", result


def test_the_jvm_accepts_the_class_archives_that_the_image_holds(compose):
    # It refuses an archive silently, as when a layer has changed the date of a JAR.
    skip_without(compose, "kotlin")
    request = {"language": "kotlin", "source": PRINTS_MAPS}
    run = compose.http.post("/v1/runs", params={"wait": 60}, json=request).json()
    assert set(re.findall(r"\w+\.jsa", json.dumps(run))) == {"runs.jsa", "library.jsa"}, run


async def test_a_platform_submits_as_its_own_broker_user(compose):
    compose.client("platform", "add", "shop")
    compose.client("problem", "add", EXAMPLES / "factor", "--id", "factor", "--platform", "shop")
    user = run_judgeline("broker-user", "main", "--platform", "shop")
    load = ("exec", "-T", "rabbitmq", "rabbitmqctl", "import_definitions")
    compose(*load, stdin=user.stdout.encode())
    name, password = re.findall(r"^(?:User|Password): (.*)", user.stderr, re.MULTILINE)
    connection = await aio_pika.connect(host="127.0.0.1", login=name, password=password)
    async with connection, asyncio.timeout(60):
        channel = await connection.channel()
        queue = await channel.declare_queue(exclusive=True)
        await queue.bind("judgeline.platform.shop.events", "submission.judged")
        incoming = await channel.get_exchange("judgeline.platform.shop.in", ensure=False)
        body = json.dumps(submission("factor", "print(1, 1)")).encode()
        await incoming.publish(aio_pika.Message(body), "submission.received")
        async with queue.iterator() as events:
            event = json.loads((await anext(events)).body)
    assert event["result"]["verdict"] == "wrong_answer"


def test_every_stage_is_healthy_and_watched(compose):
    eventually(lambda: all(compose.containers()[s]["Health"] == "healthy" for s in STAGES))
    with httpx.Client(base_url="http://127.0.0.1:9090", trust_env=False) as http:
        eventually(lambda: Prometheus(http).value("sum(up)") == len(STAGES))
        assert http.get("/api/v1/rules").json()["data"]["groups"]
    assert not re.findall(rb'.*"level": "error".*', compose("logs", *STAGES))


def test_killed_workers_start_again_on_their_volumes(compose):
    compose("kill", "build", "execute")
    waiting = compose.submit("factor", "int main() { return 1; }", "c11-gcc")
    compose("start", "build", "execute")
    assert compose.result(waiting)["verdict"] == "runtime_error"


def test_stages_stop_cleanly_and_waiting_work_outlives_the_containers(compose):
    compose("stop", "execute")
    waiting = send_right_answer(compose)
    compose("stop")
    assert {compose.containers()[stage]["ExitCode"] for stage in STAGES} == {0}
    volumes = compose.volumes()
    compose("rm", "--force", "--volumes")
    assert len(volumes - compose.volumes()) == len(STAGES)  # Each had a /scratch of its own.
    compose("down")
    compose.up()
    assert compose.result(waiting)["verdict"] == "accepted"


def test_a_backup_restores_into_new_volumes(compose):
    judged = compose.result(send_right_answer(compose))
    backup = compose("exec", "-T", "ingest", "judgeline", "backup", "-")
    compose("down", "--volumes", "--timeout=0")
    compose("run", "--rm", "-T", "ingest", "sh", "-c", RESTORE, stdin=backup)
    compose.up()
    assert compose.status(judged["submission_id"]) == judged
    assert compose.result(send_right_answer(compose))["verdict"] == "accepted"
