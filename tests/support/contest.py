"""A marathon in a pipeline, whose solutions say what they want to score."""

from tests.support.marathon import config, phase
from tests.support.pipeline import new_id
from tests.support.up import eventually

PROVISIONAL_SEED, SYSTEM_SEED = "4815162342100", "7310582946013377400"
TESTER = """
import subprocess, sys
command, seed = (sys.argv[sys.argv.index(flag) + 1] for flag in ("-exec", "-seed"))
print("The seed is", seed)
answer = subprocess.run(command.split(), input=seed[-1], text=True, stdout=subprocess.PIPE).stdout
print("Score =", {score})
"""
HONEST = "answer.strip() or -1"


def scoring(*scores):
    """A solution that scores these on each phase's first seeds."""
    return f"print({[str(score) for score in scores]}[int(input())])\n"


class Contest:
    """One seed in each phase, unless `settings` say otherwise."""

    def __init__(self, pipeline, problem_id=None, **settings):
        self.pipeline = pipeline
        self.id = problem_id or new_id("marathon")
        self.url = f"/v1/problems/{self.id}"
        self.settings = {
            "name": "Say a number",
            "example": phase(0),
            "provisional": phase(PROVISIONAL_SEED),
            "system": phase(SYSTEM_SEED, phaseId="review"),
        } | settings
        self.add_version()

    def add_version(self, score=HONEST, prelude="", **settings):
        folder = self.pipeline.folder / new_id("package")
        folder.mkdir()
        (folder / "tester.py").write_text(prelude + TESTER.format(score=score))
        (folder / "config.yml").write_text(config(**self.settings | settings))
        self.pipeline.add_problem(folder, self.id)

    def post(self, path):
        reply = self.pipeline.http.post(f"{self.url}/{path}")
        assert reply.is_success, reply.text
        return reply.json()

    def get(self, path):
        reply = self.pipeline.http.get(f"{self.url}/{path}")
        assert reply.is_success, reply.text
        return reply.json()

    def rejudge(self, **order):
        """Returns its changes, once all that follows from it is done."""
        http = self.pipeline.http
        made = http.post("/v1/rejudges", json={"problem_id": self.id, **order}).json()
        url = f"/v1/rejudges/{made['rejudge_id']}"
        eventually(lambda: http.get(url).json()["done"])
        self.settle()
        return http.get(f"{url}/changes").json()["changes"]

    def address(self, member):
        return f"{member}@{self.id}.example"

    def submit(self, member, source, **fields):
        given = {
            "member": {"id": member, "email": self.address(member)},
            "language": None,
            "file_name": "solution.py",
        }
        return self.pipeline.submit(self.id, source, **given | fields)

    def result(self, submission_id, phase_name="provisional", **fields):
        return self.pipeline.platform.ending(submission_id, phase=phase_name, **fields)["result"]

    def standings(self, phase_name="provisional"):
        entries = self.get(f"leaderboards/{phase_name}")["entries"]
        return [(entry["member_id"], entry["score"], entry["place"]) for entry in entries]

    def settle(self):
        """Waits until all that has been stored is judged, rescored and published."""
        database, mine = self.pipeline.database, {"problem_id": self.id}
        eventually(
            lambda: (
                not database.judgings.count_documents(mine | {"stage": {"$ne": "settled"}})
                and self.get("leaderboards/system")["up_to_date"]
                and not database.outbox.count_documents(mine | {"state": "pending"})
            )
        )

    def emails(self, template):
        """The `data` of each such email event, with its recipient as `to`."""
        payloads = [e["payload"] for e in self.pipeline.platform.events("external.action.email")]
        return [
            payload["data"] | {"to": payload["recipients"][0]}
            for payload in payloads
            if payload["data"]["challengeId"] == self.id
            and payload["sendgrid_template_id"] == template
        ]

    def await_emails(self, template, count):
        self.pipeline.platform.wait_until(lambda: len(self.emails(template)) >= count)
        return self.emails(template)
