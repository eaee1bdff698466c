import json
import random
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

from contracts.topology import NOTIFY_QUEUE, RUNS_QUEUE
from services.store.blobs import INLINE_BYTES
from tests.support.background_jobs import squares
from tests.support.contest import Contest, scoring
from tests.support.erasing import await_erasure, erase, order_erasure, rejudged_verdict, whole_feed
from tests.support.pipeline import ADD, new_id, submission, sums
from tests.support.traces import traces
from tests.support.up import eventually

WORKERS_DISKS = {"policy/blobs", "build/blobs", "execute/blobs", "cache/builds", "cache/programs"}


def new_marker():
    return f"m{uuid.uuid4().hex[:11]}"


def square_in_c(text):
    """The text is in the source, the compiler's log and the binary."""
    return (
        f'#include <stdio.h>\n#warning {text}\nconst char *volatile text = "{text}";\n'
        'int main() { long n; scanf("%ld", &n); printf("%ld", n * n); }\n'
    )


def judged(pipeline, problem_id, source=ADD, **fields):
    submission_id = pipeline.submit(problem_id, source, **fields)
    assert "result" in pipeline.platform.ending(submission_id)
    return submission_id


def await_traces(pipeline, marker, places):
    eventually(lambda: not places - traces(pipeline, marker))


def test_an_erased_member_is_nowhere_and_another_with_the_same_source_is_unharmed(pipeline):
    http, marker, shared = pipeline.http, new_marker(), square_in_c(new_marker())
    member = {"id": f"school/{marker}", "handle": marker, "email": f"{marker}@example.org"}
    theirs = {"member": member, "metadata": {"note": marker}}
    problem_id = pipeline.add_problem(squares("[1, 2, 4]") | {"languages": ["c"]})
    in_c = {"language": "c11-gcc"}
    own = judged(pipeline, problem_id, square_in_c(marker), submission_id=marker, **in_c | theirs)
    judged(pipeline, problem_id, shared, **in_c | theirs)
    twin = judged(pipeline, problem_id, shared, **in_c, member={"id": "bo", "email": "b@o.example"})
    judged(pipeline, problem_id, shared, mode="custom", stdin=f"4 {marker}", **in_c | theirs)
    http.post(f"/v1/submissions/{own}/analysis").raise_for_status()
    pipeline.platform.event("analysis.finished", submission_id=own)
    declined = {"submission_id": "none", "member_id": member["id"]}
    pipeline.platform.publish(declined, "analysis.requested")
    pipeline.platform.event("analysis.finished", **declined)
    conflicting = submission(problem_id, f"// {marker}", submission_id=twin, **theirs)
    assert http.post("/v1/submissions", json=conflicting).status_code == 409
    large = submission(problem_id, marker + "." * INLINE_BYTES, mode="turbo", **theirs)
    pipeline.platform.publish_all([large, f"{{oops, member: {member['id']}".encode(), b"{other"])
    eventually(lambda: len(pipeline.platform.events("submission.refused")) == 3)
    token = pipeline.client_as("member", member["id"], problem_id, email=member["email"])

    contest = Contest(pipeline)
    contest.post("phases/open/open")
    entry = pipeline.submit(contest.id, f"{scoring(8)}# {marker}", member=member)
    for each in (entry, contest.submit("bo", scoring(4)), contest.submit("cy", scoring(2))):
        contest.result(each)
    for action in ("disqualify", "reinstate"):
        order = {"reason": f"{marker} is suspected", "by": "jury"}
        http.post(f"/v1/submissions/{entry}/{action}", json=order).raise_for_status()
    contest.post("phases/review/open")
    contest.await_emails("system_test_results", 3)
    contest.settle()
    assert contest.standings("system") == [(member["id"], 100, 1), ("bo", 50, 2), ("cy", 25, 3)]
    collections = {"submissions", "judgings", "slices", "builds", "studies", "blobs", "feed"}
    collections |= {"large_blobs.chunks", "outbox", "tokens", "contests", "leaderboards"}
    await_traces(pipeline, marker, collections | WORKERS_DISKS | {"mail"})
    feed = whole_feed(http)
    emails = [
        path for path in (pipeline.folder / "mail").iterdir() if marker not in path.read_text()
    ]

    platform = pipeline.client_as("platform")
    erasure = order_erasure(platform, "member", member["id"])
    for path in (own, f"{own}/source", f"{own}/attempts", entry):
        assert http.get(f"/v1/submissions/{path}").status_code == 404
    assert marker not in http.get("/v1/submissions").text + str(contest.standings())
    assert token.get("/v1/submissions").status_code == 401
    assert platform.delete(f"/v1/members/{member['id']}").status_code == 404
    await_erasure(platform, erasure)

    assert traces(pipeline, marker) == traces(pipeline, entry) == set()
    assert platform.delete(f"/v1/members/{member['id']}").status_code == 404
    contest.settle()
    for phase in ("provisional", "system"):
        assert contest.standings(phase) == [("bo", 100, 1), ("cy", 50, 2)]
    kept = whole_feed(http)
    others = {n: e for n, e in feed.items() if e["event"].get("member_id") in ("bo", "cy")}
    assert others and others.items() <= kept.items()
    assert emails and all(path.exists() for path in emails)
    (set_aside,) = http.get("/v1/set-aside").json()["messages"]
    assert http.get(f"/v1/set-aside/{set_aside['id']}/body").content == b"{other"
    assert shared in http.get(f"/v1/submissions/{twin}/source").text
    assert rejudged_verdict(pipeline, twin) == "accepted"


def test_workers_that_were_down_purge_their_disks_when_they_return(pipeline):
    marker, problem_id = new_marker(), pipeline.add_problem(sums(1))
    member = {"id": new_id("member"), "email": "ann@example.org"}
    other, second = (judged(pipeline, problem_id, member=member) for _ in range(2))
    judged(pipeline, problem_id, f"{ADD}# {marker}", submission_id=marker, member=member)
    await_traces(pipeline, marker, WORKERS_DISKS | {"mail"})
    away = [pipeline[stage] for stage in ("build", "execute", "notify", "score")]
    for process in away:
        process.stop()
    rounds = pipeline["score"].log.count("erasure_ids")
    erasure = order_erasure(pipeline.http, "submission", marker)
    waiting_too = order_erasure(pipeline.http, "submission", second)
    # A copy of score that had claimed the order has died.
    pipeline.database.erasures.update_one(
        {"_id": erasure["erasure_id"]}, {"$set": {"claimed_by": "score-that-died"}}
    )
    away.pop().start().wait_until_ready()
    await_erasure(pipeline.http, erasure)
    both = {erasure["erasure_id"], waiting_too["erasure_id"]}
    lines = eventually(
        lambda: re.findall(r'"erasure_ids": (\[.*?\])', pipeline["score"].log)[rounds:]
    )
    assert [set(json.loads(ids)) for ids in lines] == [both]
    assert traces(pipeline, marker) == WORKERS_DISKS - {"policy/blobs"} | {"mail"}
    for process in away:
        process.start()
    eventually(lambda: not traces(pipeline, marker))
    assert rejudged_verdict(pipeline, other) == "accepted"


def test_a_submission_that_is_erased_while_it_runs_stops_and_its_id_is_free(pipeline):
    marker, submission_id, member = new_marker(), new_id("again"), {"id": new_id("member")}
    problem_id = pipeline.add_problem(sums(1), time_limit_ms=10_000)
    same = {"submission_id": submission_id, "member": member}
    pipeline.submit(problem_id, f"import time; time.sleep(99) # {marker}", **same)
    eventually(lambda: pipeline.status(submission_id).get("state") == "running")
    with ThreadPoolExecutor() as threads:
        address = f"/v1/submissions/{submission_id}?wait=50"
        waiting = threads.submit(pipeline.client_as("platform").get, address)
        erasures = [order_erasure(pipeline.http, "submission", submission_id)]
        assert waiting.result().status_code == 404
    pipeline.platform.send_to_queue(NOTIFY_QUEUE, {"judging_id": f"{submission_id}/main/1"})
    for source, verdict in ((f"print(1) # {marker}", "wrong_answer"), (ADD, "accepted")):
        pipeline.submit(problem_id, source, **same)
        pipeline.platform.wait_until(
            lambda verdict=verdict: any(
                event["result"]["verdict"] == verdict
                for event in pipeline.platform.events("submission.judged", member_id=member["id"])
            )
        )
        if verdict != "accepted":
            erasures.append(order_erasure(pipeline.http, "submission", submission_id))
    for erasure in erasures:
        await_erasure(pipeline.http, erasure)
    assert traces(pipeline, marker) == set()
    assert pipeline.status(submission_id)["verdict"] == "accepted"
    # A platform drops an event whose id it has seen, and so does the feed.
    events = pipeline.platform.events("submission.judged", submission_id=submission_id)
    assert len({event["event_id"] for event in events}) == 2
    eventually(lambda: events[1] in [each["event"] for each in whole_feed(pipeline.http).values()])


def test_a_frozen_workers_outcome_does_not_judge_a_later_submission_with_the_id(pipeline):
    marker, problem_id = new_marker(), pipeline.add_problem(sums(1), time_limit_ms=10_000)
    submission_id = pipeline.submit(problem_id, f"import time; time.sleep(4) # {marker}")
    eventually(lambda: pipeline.status(submission_id).get("state") == "running")
    pipeline["execute"].pause()
    try:
        erase(pipeline.http, "submission", submission_id)
        pipeline.submit(problem_id, submission_id=submission_id)
        at_execute = {"submission_id": submission_id, "stage": "execute"}
        eventually(lambda: pipeline.database.judgings.find_one(at_execute))
    finally:
        pipeline["execute"].resume()
    assert pipeline.status(submission_id, wait=50)["verdict"] == "accepted"
    eventually(lambda: not traces(pipeline, marker))


def test_members_who_are_erased_in_a_flood_leave_nothing_and_harm_nobody(pipeline):
    """Their submissions stand at every stage, and others send the same sources meanwhile."""
    marker, problem_id = new_marker(), pipeline.add_problem(sums(2))
    sources = [f"{ADD}# {new_marker()}" for _ in range(4)]
    members = [{"id": f"{marker}-{n}", "email": f"{marker}@example.org"} for n in range(6)]
    chance, erasures, others = random.Random(17), [], []

    def post(source, member):
        event = submission(problem_id, source, member=member)
        pipeline.http.post("/v1/submissions", json=event).raise_for_status()
        return event["submission_id"]

    for member in members:
        for source in chance.choices([*sources, f"{ADD}# {marker}"], k=4):
            post(source, member)
        erasures.append(order_erasure(pipeline.http, "member", member["id"]))
    for source in sources:
        others.append(post(source, {"id": new_id("member"), "email": "bo@example.org"}))
        pipeline.platform.ending(others[-1])
    for erasure in erasures:
        await_erasure(pipeline.http, erasure)
    assert traces(pipeline, marker) == set()
    for submission_id, source in zip(others, sources, strict=True):
        assert pipeline.http.get(f"/v1/submissions/{submission_id}/source").text == source


def test_an_erased_problem_takes_its_submissions_along_and_its_id_starts_afresh(pipeline):
    http, marker, problem_id = pipeline.http, new_marker(), new_id("reused")
    common = {"input": f"1 1{' ' * 77}\n", "expected": "2"}
    neighbour = judged(pipeline, pipeline.add_problem({"tests": [common]}))
    contest = Contest(pipeline, problem_id, name=marker)
    contest.add_version(prelude=f"# {marker}\n")
    contest.post("phases/open/open")
    contest.result(entry := contest.submit("ann", f"{scoring(1)}# {marker}"))
    contest.await_emails("scoring_complete", 1)
    secret = {"input": marker, "expected": marker}
    pipeline.add_problem({"tests": [secret, common]}, problem_id)
    judged(pipeline, problem_id)
    only_this = pipeline.client_as("member", "ann", problems=[problem_id])
    also_others = pipeline.client_as("member", "ann", problems=[problem_id, "another"])
    await_traces(pipeline, marker, {"versions", "blobs", "feed", "mail", *WORKERS_DISKS})

    erasure = order_erasure(pipeline.client_as("author"), "problem", problem_id)
    for path in (
        contest.url,
        f"{contest.url}/leaderboards/provisional",
        f"/v1/submissions/{entry}",
    ):
        assert http.get(path).status_code == 404
    assert http.delete(contest.url).status_code == 404
    assert pipeline.put_problem(sums(1), problem_id).json()["version"] == 1
    result = pipeline.judge(problem_id)
    assert (result["verdict"], result["problem_version"]) == ("accepted", 1)
    assert only_this.get(contest.url).status_code == 401
    assert also_others.get(contest.url).status_code == 404
    await_erasure(http, erasure)
    assert traces(pipeline, marker) == traces(pipeline, entry) == set()
    assert rejudged_verdict(pipeline, neighbour) == "accepted"

    pipeline.database.paces.insert_one({"_id": problem_id})  # A real one's id is a hash.
    done = pipeline.run("erase", "problem", problem_id, "--wait", "--json")
    assert json.loads(done.stdout)["state"] == "done", done.stderr
    assert traces(pipeline, problem_id) == set()


def test_a_published_source_is_gone_at_once_and_a_reused_id_repeats_no_event_id(pipeline):
    problem_id, entry, heard = new_id("again"), new_id("entry"), pipeline.platform.heard

    def hold_a_marathon():
        """Returns the topics of its emails and leaderboards' events, by their ids."""
        heard.clear()
        contest = Contest(pipeline, problem_id)
        contest.post("phases/open/open")
        contest.result(contest.submit("ann", scoring(1), submission_id=entry))
        contest.post("phases/review/open")
        for kind in ("scoring_complete", "system_test_results"):
            contest.await_emails(kind, 1)
        contest.post("results/publish")
        contest.settle()
        outbox = pipeline.database.outbox.find({"problem_id": problem_id})
        return {message["event_id"]: message["topic"] for message in outbox}

    first = hold_a_marathon()
    rival, source = pipeline.client_as("member", "bo"), f"/v1/submissions/{entry}/source"
    assert rival.get(source).is_success
    order_erasure(pipeline.http, "submission", entry)
    assert rival.get(source).status_code == pipeline.http.get(source).status_code == 404
    assert pipeline.http.post("/v1/rejudges", json={"submission_id": entry}).status_code == 404
    order_erasure(pipeline.http, "problem", problem_id)
    second = hold_a_marathon()
    assert "leaderboard.updated" in second.values() and first.keys().isdisjoint(second)


def test_a_refused_run_outlasts_a_problem_whose_id_is_a_word_of_its_code(pipeline):
    problem_id = pipeline.add_problem(sums(1))
    pipeline.platform.publish({"run_id": "r", "source": f"# {problem_id}"}, "run.requested")
    pipeline.platform.event("run.refused", run_id="r")
    erase(pipeline.http, "problem", problem_id)
    assert pipeline.database.set_aside.find_one_and_delete({"queue": RUNS_QUEUE})


def test_a_member_stays_disqualified_when_the_submission_it_was_done_through_is_erased(pipeline):
    contest = Contest(pipeline)
    contest.post("phases/open/open")
    first, second, _ = ids = [contest.submit(name, scoring(1)) for name in ("ann", "ann", "bo")]
    list(map(contest.result, ids))
    order = {"reason": "two accounts", "by": "jury"}
    disqualifying = order | {"whole_member": True}
    pipeline.http.post(f"/v1/submissions/{first}/disqualify", json=disqualifying).raise_for_status()
    erase(pipeline.http, "submission", first)
    contest.settle()
    assert (traces(pipeline, first), contest.standings()) == (set(), [("bo", 100, 1)])
    pipeline.http.post(f"/v1/submissions/{second}/reinstate", json=order).raise_for_status()
    pipeline.platform.event("submission.decided", submission_id=second, action="reinstated")
    eventually(lambda: len(contest.standings()) == 2)


def test_only_those_who_may_erase_can(pipeline):
    problem_id, member_id = pipeline.add_problem(sums(1)), new_id("member")
    submission_id = judged(pipeline, problem_id, member={"id": member_id})
    paths = [f"members/{member_id}", f"submissions/{submission_id}", f"problems/{problem_id}"]
    member, author = pipeline.client_as("member", member_id), pipeline.client_as("author")
    for client, refused in ((member, paths), (author, paths[:2])):
        assert {client.delete(f"/v1/{path}").status_code for path in refused} == {403}
    assert pipeline.client_as("platform").delete("/v1/platforms/default").status_code == 403
    assert pipeline.http.delete("/v1/platforms/default").status_code == 409
    for kind in ("member", "submission", "problem", "platform"):
        assert pipeline.http.delete(f"/v1/{kind}s/unknown").status_code == 404
    assert pipeline.http.delete("/v1/members/").status_code == 422
    assert pipeline.run("erase", "member", "un/known").returncode == 2
    assert pipeline.status(submission_id)["verdict"] == "accepted"


def names_in_broker(servers, pipeline, prefix):
    """The queues and exchanges whose names begin so."""
    host = pipeline.env["JUDGELINE_AMQP_URL"].rpartition("/")[2]
    listed = pipeline.folder / "names"
    servers.in_broker(
        f'Queues = rabbit_amqqueue:list_names(<<"{host}">>), '
        f'Exchanges = [element(2, X) || X <- rabbit_exchange:list(<<"{host}">>)], '
        f'file:write_file("{listed}", [[element(4, R), 10] || R <- Queues ++ Exchanges])'
    )
    return [name for name in listed.read_text().split() if name.startswith(prefix)]


def test_a_platform_erases_what_is_old_and_can_itself_be_erased(servers, pipeline):
    name, old, marker, shared = new_id("p"), new_marker(), new_marker(), f"{ADD}# {new_marker()}"
    second = pipeline.add_platform(name, mail={"emails": ["verdict"]})
    prefix = f"judgeline.platform.{name}."
    twin = judged(pipeline, pipeline.add_problem(sums(1)), shared)
    problem_id, paused = second.add_problem(sums(1, name=marker)), second.add_problem(sums(1))
    second.http.post(f"/v1/problems/{paused}/pause").raise_for_status()
    waiting = second.submit(paused)
    expired = judged(
        second, problem_id, f"{ADD}# {old}", member={"id": old, "email": f"{old}@example.org"}
    )
    await_traces(pipeline, old, {f"platform.{name}.feed", f"mail/{name}", *WORKERS_DISKS})
    submissions = pipeline.database[f"platform.{name}.submissions"]
    two_days_ago = {"$subtract": ["$received_at", 2 * 24 * 3600 * 1000]}
    submissions.update_many({}, [{"$set": {"received_at": two_days_ago}}])
    member = {"id": marker, "email": f"{marker}@example.org"}
    young = judged(second, problem_id, f"{ADD}# {marker}", member=member)
    judged(second, problem_id, shared)
    settings = {"keep_submissions_days": 1}
    pipeline.http.patch(f"/v1/platforms/{name}", json=settings).raise_for_status()
    eventually(lambda: second.http.get(f"/v1/submissions/{expired}").status_code == 404)
    eventually(lambda: not traces(pipeline, old))
    assert [second.status(each)["state"] for each in (young, waiting)] == ["done", "queued"]

    token = second.client_as("member", marker)
    await_traces(
        pipeline, marker, {f"platform.{name}.blobs", f"mail/{name}", "tokens", *WORKERS_DISKS}
    )
    assert names_in_broker(servers, pipeline, prefix)
    erasure = order_erasure(pipeline.http, "platform", name)
    assert pipeline.http.get(f"/v1/platforms/{name}").status_code == 404
    assert second.http.get("/v1/problems").status_code == 404
    assert token.get("/v1/problems").status_code == 401
    await_erasure(pipeline.http, erasure)
    assert rejudged_verdict(pipeline, twin) == "accepted"
    assert traces(pipeline, marker) == set()
    assert traces(pipeline, name) == {"barrier"}
    assert not (pipeline.folder / "mail" / name).exists()
    assert names_in_broker(servers, pipeline, prefix) == []

    again = pipeline.add_platform(name)
    assert again.http.get("/v1/problems").json()["problems"] == []
    assert token.get("/v1/problems").status_code == 401
    event = submission(again.add_problem(sums(1), problem_id), submission_id=young)
    again.http.post("/v1/submissions", json=event).raise_for_status()
    assert again.status(young, wait=50)["verdict"] == "accepted"
