"""Everything that must be true afterwards. Each check yields what it finds wrong."""

import json
from collections import defaultdict

from judgeline.ranking.standings import as_ordinal
from judgeline.sandbox.system import own_cgroups
from tests.chaos.workload import SEEDS_OF_PHASE, TRIAL, standings
from tests.support.processes import with_start_ticks

EMAIL = "external.action.email"


def unfinished(site):
    for each in site.stored("judgings").find({"stage": {"$ne": "settled"}}, ["stage", "queue"]):
        yield f"stuck: {each['_id']} at {each['stage']}, on {each['queue']}"
    for each in site.stored("outbox").find({"state": {"$ne": "sent"}}, ["state", "error"]):
        yield f"stuck: delivery {each['_id']} is {each['state']}: {each['error']}"
    for each in site.stored("rejudges").find({"all_ordered": False}):
        yield f"stuck: rejudge {each['_id']}"


def missing(site):
    """What the outside has still not heard."""
    endings, phases = _endings(site), _phases(site)
    for entry in site.entries:
        for phase in phases[entry.id]:
            if not (attempts := endings.get((entry.id, phase))):
                yield f"lost: no result for {entry.id}, phase {phase}"
            elif entry.event["problem_id"] == "sums" and _newest(attempts)["problem_version"] == 1:
                yield f"lost: the rejudge of {entry.id}"
    finished = {event["run_id"] for event in site.platform.events("run.finished")}
    for run_id in {run.id for run in site.runs} - finished:
        yield f"lost: no result for the run {run_id}"
    if site.marathon and not site.platform.events("trial.finished", **TRIAL):
        yield "lost: the trial"
    due, got = _emails_due(site), _emails(site)
    for key in due - got.keys():
        yield f"lost: the email {key}"
    if (count := len({mail["Message-ID"] for _, mail in site.mails})) < len(got):
        yield f"lost: {len(got) - count} emails never reached the mail server"
    if (
        site.marathon
        and not site.ask("GET", f"{site.marathon.url}/leaderboards/system")["up_to_date"]
    ):
        yield "stuck: the leaderboards are not up to date"
    heard = {body.get("event_id") for _, body in site.platform.heard}
    for event_id in heard - {None} - _feed(site):
        yield f"lost: the feed lacks {event_id}"


def wrong_results(site):
    by_id, phases = {entry.id: entry for entry in site.entries}, _phases(site)
    for (submission_id, phase), attempts in _endings(site).items():
        if not (entry := by_id.get(submission_id)):
            yield f"wrong: a result for {submission_id}, which this platform never sent"
            continue
        if phase not in phases[entry.id]:
            yield f"wrong: {entry.id} was judged in phase {phase}"
        if entry.event["problem_id"] != "sums" and attempts.keys() != {1}:
            yield f"wrong: {entry.id} has the attempts {sorted(attempts)}"
        for attempt, result in attempts.items():
            name = f"{entry.id}/{phase}/{attempt}"
            if result["status"] != "judged":
                yield f"failure: {name}: {result['cause']}: {result['detail']}"
            elif entry.scores:
                got = _seed_scores(site, name)
                if got != entry.scores[: SEEDS_OF_PHASE[phase]]:
                    yield f"wrong: {name} scored {got}, not {entry.scores}"
            elif result["verdict"] != (right := entry.verdict_on(result["problem_version"])):
                yield f"wrong: {name} got {result['verdict']}, not {right}: {result['detail']}"
    for event in site.platform.events("trial.finished"):
        if event["result"]["status"] != "done":
            yield f"failure: the trial: {event['result']}"
    for each in site.stored("set_aside").find():
        yield f"failure: a message for {each['queue']} was set aside: {each['reason']}"


def wrong_runs(site):
    """The event, the reply to a request that waited, and the stored run must all agree."""
    told = defaultdict(list)
    for each in (*site.platform.events("run.finished"), *site.answered_runs):
        told[each["run_id"]].append(each)
    for run in site.runs:
        stored = site.ask("GET", f"/v1/runs/{run.id}")
        got = stored["verdict"], [test["stdout"] for test in stored["tests"]]
        if got != (run.verdict, run.outputs):
            yield f"wrong: the run {run.id} gave {got}, not {run.verdict}: {stored['detail']}"
        if any(not stored.items() <= each.items() for each in told[run.id]):
            yield f"twice: different results for the run {run.id}"


def wrong_standings(site):
    if not site.marathon:
        return
    for phase in ("provisional", "system"):
        board = site.ask("GET", f"{site.marathon.url}/leaderboards/{phase}")["entries"]
        got = {
            e["member_id"]: (e["submission_id"], round(e["score"], 6), e["place"]) for e in board
        }
        if got != (right := standings(site.entries, phase)):
            yield f"leaderboard: {phase} is {got}, not {right}"
    emails = _emails(site)
    for submission_id, score, place in standings(site.entries, "system").values():
        for email in emails.get(("system_test_results", submission_id, None), ()):
            data = email["payload"]["data"]
            if (round(data["finalSystemScore"], 6), data["placement"]) != (
                score,
                as_ordinal(place),
            ):
                yield f"leaderboard: the final email says {data}, not {score} and place {place}"


def differing_repeats(site):
    """A repeat is allowed, if it is the same. An event is a repeat by its id or by its subject."""
    events = defaultdict(list)
    for key, body in site.platform.heard:
        if "event_id" in body:
            events[body["event_id"]].append(body)
        if key not in ("submission.progress", EMAIL):
            subject = (
                "submission_id",
                "problem_id",
                "trial_id",
                "run_id",
                "phase",
                "attempt",
                "revision",
            )
            events["result" in body, *map(body.get, subject)].append(body)
    emails, mails = _emails(site), _mails(site)
    for name, groups in (("events", events), ("emails", emails), ("mails", mails)):
        for subject, copies in groups.items():
            if any(copy != copies[0] for copy in copies):
                yield f"twice: different {name} for {subject}"
    for key in emails.keys() - _emails_due(site):
        yield f"twice: an email that was not due: {key}"
    if len(mails) > len(emails):
        yield f"twice: {len(mails)} mails for {len(emails)} emails"


def complaints(installation):
    """An outage must not be taken for a failure."""
    for site in installation.sites:
        yield from (f"answer: {said}" for said in site.server_errors)
    for process in installation.stages:
        for line in process.log.splitlines():
            if '"internal_error"' in line or "a periodic task failed" in line:
                said = json.loads(line)
                yield f"tries: {process.folder.name}: {said['event']}: {said.get('exception', '')}"


def leftovers(installation, processes_seen):
    """Once the stages have stopped."""
    for pid, _ in with_start_ticks(pid for pid, _ in processes_seen) & processes_seen:
        yield f"left: process {pid}"
    for parent in set(own_cgroups().values()):
        for near in {parent, parent.parent}:
            for cgroup in near.glob(f"judgeline-{installation.name}*"):
                yield f"left: {cgroup}"
    for process in installation.stages:
        for path in process.folder.iterdir():
            yield f"left: {path}"


def _phases(site):
    """Only a member's latest entry to the marathon gets the system tests."""
    latest, names = {e.member: e for e in site.entries if e.scores}, list(SEEDS_OF_PHASE)
    return {
        entry.id: names[: 3 if latest[entry.member] is entry else 2] if entry.scores else ["main"]
        for entry in site.entries
    }


def _endings(site):
    endings, platform = defaultdict(dict), site.platform
    for event in platform.events("submission.judged") + platform.events("submission.failed"):
        endings[event["submission_id"], event["phase"]][event["attempt"]] = event["result"]
    return endings


def _newest(attempts):
    return attempts[max(attempts)]


def _seed_scores(site, judging_id):
    """A secret seed's score is in no event."""
    blob = site.stored("judgings").find_one(judging_id)["ending"]["result"]
    tests = json.loads(site.stored("blobs").find_one(blob["sha256"])["data"])["tests"]
    return tuple(test["score"] for test in tests)


def _emails(site):
    emails = defaultdict(list)
    for email in site.platform.events(EMAIL):
        kind, data = email["payload"]["sendgrid_template_id"], email["payload"]["data"]
        emails[kind, data["submissionId"], data.get("attempt")].append(email)
    return emails


def _emails_due(site):
    due = {("scoring_complete", entry.id, None) for entry in site.entries if entry.scores}
    for each in standings(site.entries, "system").values() if site.marathon else ():
        due.add(("system_test_results", each[0], None))
    for (submission_id, phase), attempts in _endings(site).items():
        if phase == "main":
            due |= {("verdict", submission_id, attempt) for attempt in attempts}
    return due


def _mails(site):
    mails = defaultdict(list)
    for recipients, message in site.mails:
        mails[message["Message-ID"]].append((recipients, message.as_bytes()))
    return mails


def _feed(site):
    ids, page = set(), {"next": 0, "latest": 1}
    while page["next"] < page["latest"]:
        page = site.ask("GET", "/v1/events", params={"after": page["next"], "limit": 1000})
        ids |= {entry["event_id"] for entry in page["events"]}
    return ids
