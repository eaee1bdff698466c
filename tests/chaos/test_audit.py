"""The audit notices each kind of fault, in a made-up site that is otherwise in order."""

import os
from collections import defaultdict
from types import SimpleNamespace

import pytest

from tests.chaos import audit
from tests.chaos.workload import Entry, Run
from tests.support.platform import Platform
from tests.support.processes import with_start_ticks

CHECKS = (
    *(audit.unfinished, audit.missing, audit.wrong_results),
    *(audit.wrong_runs, audit.differing_repeats),
)
ACCEPTED = {"status": "judged", "verdict": "accepted", "problem_version": 1, "detail": ""}
WRONG = ACCEPTED | {"verdict": "wrong_answer"}
FAILED = {"status": "infrastructure_failure", "cause": "worker_lost", "detail": ""}
RUN = {"run_id": "r", "verdict": "accepted", "tests": [{"stdout": "1"}], "detail": ""}


class Mail(dict):
    def as_bytes(self):
        return b""


class Site:
    marathon = None

    def __init__(self):
        event = {"submission_id": "s", "problem_id": "distinct"}
        self.entries = [Entry(event, ("amqp",), "accepted")]
        self.runs = [Run({"run_id": "r", "tests": [{"stdin": "1"}]}, ("amqp",), "accepted")]
        self.judged = event | {"event_id": "a", "phase": "main", "attempt": 1, "result": ACCEPTED}
        self.finished, self.stored_run, self.answered_runs = RUN | {"event_id": "b"}, dict(RUN), []
        data = {"submissionId": "s", "attempt": 1}
        self.heard = [
            *[("submission.judged", self.judged)] * 2,
            ("run.finished", self.finished),
            (audit.EMAIL, {"payload": {"sendgrid_template_id": "verdict", "data": data}}),
        ]
        self.mails, self.feed = [(["ann"], Mail({"Message-ID": "m"}))], ["a", "b"]
        self.found = defaultdict(list)
        self.platform = self

    events = Platform.events

    def stored(self, collection):
        return SimpleNamespace(find=lambda *_: self.found[collection])

    def ask(self, _method, path, **_):
        page = {"next": 1, "latest": 1, "events": [{"event_id": each} for each in self.feed]}
        return page if path == "/v1/events" else self.stored_run

    def hear_first(self, routing_key, body):
        self.heard.insert(0, (routing_key, body))


HARMS = {
    "stuck: s at build": lambda site: site.found["judgings"].append(
        {"_id": "s", "stage": "build", "queue": "q"}
    ),
    "lost: no result for s": lambda site: site.judged.update(phase="other"),
    "lost: no result for the run": lambda site: site.finished.update(run_id="other"),
    "lost: the email": lambda site: site.heard.pop(),
    "lost: 1 emails never reached": lambda site: site.mails.clear(),
    "lost: the feed lacks b": lambda site: site.feed.pop(),
    "wrong: s/main/1 got wrong_answer": lambda site: site.judged.update(result=WRONG),
    "wrong: the run r": lambda site: site.stored_run.update(tests=[{"stdout": "2"}]),
    "failure: s/main/1": lambda site: site.judged.update(result=FAILED),
    "failure: a message for q was set aside": lambda site: site.found["set_aside"].append(
        {"queue": "q", "reason": ""}
    ),
    "twice: different events for (True, 's'": lambda site: site.hear_first(
        "submission.failed", site.judged | {"event_id": "c", "result": FAILED}
    ),
    "twice: different events for a": lambda site: site.finished.update(event_id="a"),
    "twice: different results for the run": lambda site: site.answered_runs.append(
        RUN | {"verdict": "runtime_error"}
    ),
    "twice: 2 mails": lambda site: site.mails.append((["ann"], Mail({"Message-ID": "n"}))),
}


def findings_in(site):
    return [finding for check in CHECKS for finding in check(site)]


@pytest.mark.parametrize("finding", HARMS)
def test_it_finds_nothing_before_the_harm_and_names_it_afterwards(finding):
    site = Site()
    assert findings_in(site) == []
    HARMS[finding](site)
    assert any(each.startswith(finding) for each in findings_in(site))


def test_it_finds_a_process_that_is_left_but_not_a_later_one_with_the_same_id():
    installation = SimpleNamespace(name="made_up", stages=[])
    ((pid, ticks),) = seen = with_start_ticks([os.getpid()])
    assert list(audit.leftovers(installation, seen)) == [f"left: process {pid}"]
    assert list(audit.leftovers(installation, {(pid, ticks - 1)})) == []
