"""What is sent, and what must come of it. No expected value is asked of the judge."""

import base64
import io
import json
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tests.support.contest import PROVISIONAL_SEED, SYSTEM_SEED, Contest, scoring
from tests.support.marathon import phase
from tests.support.pipeline import ADD, EXAMPLES, new_id, sums

TOOLCHAINS = ("python3", "python3.12", "c11-gcc", "cpp20-gcc")
TRIAL = {"trial_id": "trial", "problem_id": "guess"}
SEEDS_OF_PHASE = {"example": 1, "provisional": 2, "system": 3}
_CORRECTED = sums(4, time_limit_ms=300)
_MISTAKEN = _CORRECTED | {"tests": [*_CORRECTED["tests"][:3], {"input": "4 4", "expected": "16"}]}
_LANGUAGES = {"py": "python3", "c": "c11-gcc", "cpp": "cpp20-gcc"}
_MARATHON_SHARE = 0.1
_MEMBERS = 25


def _file(path):
    language = _LANGUAGES[path.rpartition(".")[2]]
    return {"language": language, "source": (EXAMPLES / path).read_text()}


def _python(source):
    return {"language": "python3", "source": source}


def _answers(folder):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted((EXAMPLES / folder).iterdir()):
            archive.write(path, path.name)
    return {"source_base64": base64.b64encode(packed.getvalue()).decode()}


# How often, problem, content, verdict.
_KINDS = [
    (8, "sums", _python(ADD), "accepted"),
    (3, "sums", _python("print(2)"), "wrong_answer"),
    (1, "sums", _python("while True: pass"), "time_limit_exceeded"),
    # More than a pipe holds, so it cannot finish while its worker is paused.
    (4, "sums", _python(f"import time\ntime.sleep(0.05)\n{ADD}print(' ' * 200_000)"), "accepted"),
    (8, "distinct", _file("distinct/solutions/right.py"), "accepted"),
    (4, "distinct", _file("distinct/solutions/wrong.py"), "wrong_answer"),
    (4, "distinct", _file("distinct/solutions/crash.py"), "runtime_error"),
    (6, "factor", _file("factor/solutions/right.cpp"), "accepted"),
    (3, "factor", _file("factor/solutions/typo.c"), "compilation_error"),
    (3, "factor", _file("factor/solutions/forbidden.py"), "policy_violation"),
    (4, "guess", _file("guess/solutions/right.py"), "accepted"),
    (3, "guess", _file("guess/solutions/wrong.py"), "wrong_answer"),
    (3, "queens", _answers("queens/solutions/right"), "accepted"),
    (2, "queens", _answers("queens/solutions/wrong"), "wrong_answer"),
    (6, "staircase", _file("staircase/submissions/accepted/formula.c"), "accepted"),
    (3, "staircase", _file("staircase/submissions/wrong_answer/overflow.c"), "wrong_answer"),
]

_PLAIN_PROBLEMS = ("sums", "distinct")
_ECHO_IN_C = (
    "#include <stdio.h>\nint main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); }"
)
# How often, content, verdict. Each program that builds writes its input.
_RUN_KINDS = [
    (6, _python("print(input())"), "accepted"),
    (2, _python("print(input(), flush=True)\nraise SystemExit(3)"), "runtime_error"),
    (3, {"language": "c11-gcc", "source": _ECHO_IN_C}, "accepted"),
    (1, {"language": "c11-gcc", "source": "int main("}, "compilation_error"),
]


@dataclass(frozen=True)
class Run:
    routing_key = "run.requested"
    event: dict
    ways: tuple
    verdict: str

    @property
    def id(self):
        return self.event["run_id"]

    @property
    def outputs(self):
        tests = [] if self.verdict == "compilation_error" else self.event["tests"]
        return [test["stdin"] for test in tests]


@dataclass(frozen=True)
class Entry:
    routing_key = "submission.received"
    event: dict
    ways: tuple
    """"amqp" or "http", once for each time that it is sent."""
    verdict: str | None = None
    scores: tuple = ()
    """Instead of a verdict: a marathon solution's, on each phase's first seeds."""

    @property
    def id(self):
        return self.event["submission_id"]

    @property
    def member(self):
        return self.event["member"]["id"]

    def verdict_on(self, version):
        is_wronged = (self.event["problem_id"], version, self.verdict) == ("sums", 1, "accepted")
        return "wrong_answer" if is_wronged else self.verdict


def add_plain_problems(pipeline):
    pipeline.add_problem(_MISTAKEN, "sums")
    pipeline.add_problem(EXAMPLES / "distinct/problem.json", "distinct")


def add_other_problems(pipeline):
    """Returns the marathon, open for submissions."""
    for name in ("factor", "guess", "queens"):
        pipeline.add_problem(EXAMPLES / name, name)
    pipeline.add_problem(EXAMPLES / "staircase", "staircase", time_limit_ms=1000)
    marathon = Contest(
        pipeline,
        provisional=phase(PROVISIONAL_SEED, SEEDS_OF_PHASE["provisional"]),
        system=phase(SYSTEM_SEED, SEEDS_OF_PHASE["system"], phaseId="review"),
        relativeScoringEnabled=True,
        scoreDirection="MAXIMIZE",
    )
    marathon.post("phases/open/open")
    return marathon


def correct_and_rejudge(site):
    body, params = json.dumps(_CORRECTED), {"file_name": "problem.json"}
    site.ask("PUT", "/v1/problems/sums", content=body, params=params)
    site.ask("POST", "/v1/rejudges", json={"problem_id": "sums"})


def probe(site):
    """Its member has nothing else under way, so it waits behind no backlog of theirs."""
    name = new_id("probe")
    member = {"id": name, "email": f"{name}@{site.mail_domain}"}
    event = {"submission_id": name, "problem_id": "distinct", "member": member}
    return Entry(event | _file("distinct/solutions/right.py"), ("http",), "accepted")


def _each_then_any(dice, kinds, count):
    """Every kind at least once, if there is room."""
    return (kinds + dice.choices(kinds, [kind[0] for kind in kinds], k=count))[:count]


def _draw_ways(dice):
    return tuple(dice.choices(("amqp", "http"), (2, 1), k=dice.choice((1, 1, 1, 2, 3))))


def draw_runs(dice, count, site):
    """Both platforms use the same ids, but an input names its platform."""
    runs = []
    for number, (_, content, verdict) in enumerate(_each_then_any(dice, _RUN_KINDS, count)):
        tests = [{"stdin": f"{site.name} {number} {n}\n"} for n in range(dice.choice((1, 1, 3)))]
        event = content | {"run_id": f"r{number}", "tests": tests}
        runs.append(Run(event, _draw_ways(dice), verdict))
    return runs


def draw_entries(dice, size, site):
    """A site without a marathon has only the plain problems. A marathon's come in the first 70%."""
    offered = [kind for kind in _KINDS if site.marathon or kind[1] in _PLAIN_PROBLEMS]
    kinds = iter(_each_then_any(dice, offered if site.marathon else offered[::-1], size))
    in_marathon = max(1, round(size * _MARATHON_SHARE)) if site.marathon else 0
    marathon = set(dice.sample(range(size * 7 // 10), in_marathon))
    entries, began = [], datetime.now(UTC)
    for number in range(size):
        member = f"member{dice.randrange(_MEMBERS)}"
        event = {
            "submission_id": f"s{number}",
            "member": {"id": member, "email": f"{member}@{site.mail_domain}"},
            "submitted_at": (began + timedelta(milliseconds=number)).isoformat(),
        }
        ways = _draw_ways(dice)
        if number in marathon:
            scores = tuple(dice.choice((-1, *range(1, 12))) for _ in range(3))
            content = {"file_name": "solution.py", "source": scoring(*scores)}
            entries.append(
                Entry(event | content | {"problem_id": site.marathon.id}, ways, None, scores)
            )
            continue
        _, problem_id, content, verdict = next(kinds)
        if "source" in content and dice.random() < 0.3:
            # So that it is built, and not found in the cache.
            blank_lines = "".join(" " * int(digit) + "\n" for digit in str(number))
            content = content | {"source": f"{content['source']}\n{blank_lines}"}
        entries.append(Entry(event | content | {"problem_id": problem_id}, ways, verdict))
    return entries


def standings(entries, phase_name):
    """`{member: (submission, score, place)}`, worked out plainly."""
    latest = {entry.member: entry for entry in entries if entry.scores}
    seeds = range(SEEDS_OF_PHASE[phase_name])
    bests = [max(entry.scores[seed] for entry in latest.values()) for seed in seeds]
    scores = {}
    for member, entry in latest.items():
        points = [
            100 * entry.scores[seed] / bests[seed] for seed in seeds if entry.scores[seed] > 0
        ]
        scores[member] = round(sum(points) / len(seeds), 6) if points else -1
    return {
        member: (latest[member].id, score, 1 + sum(other > score for other in scores.values()))
        for member, score in scores.items()
    }
