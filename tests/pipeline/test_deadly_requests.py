"""A platform's message that kills ingest again and again is still answered."""

from contracts.topology import ANALYSES_QUEUE, INGEST_QUEUE, MAX_DELIVERIES, TRIALS_QUEUE
from tests.support.pipeline import running_pipeline, submission
from tests.support.up import eventually


def kill_ingest_with(platform, queue):
    """The queue's one message."""
    for _ in range(MAX_DELIVERIES):
        eventually(lambda: platform.take_and_die(queue))


def test_each_is_kept_and_refused_unless_it_had_been_accepted(servers, tmp_path):
    with running_pipeline(servers, tmp_path, ["ingest"]) as pipeline:
        platform, accepted, new = pipeline.platform, submission("sums"), submission("sums")
        pipeline.http.post("/v1/submissions", json=accepted).raise_for_status()

        def deliver_for_the_last_time(requests):
            pipeline["ingest"].stop()
            for queue, body in requests.items():
                platform.send_to_queue(queue, body)
                kill_ingest_with(platform, queue)
            pipeline.start("ingest")

        deliver_for_the_last_time({INGEST_QUEUE: accepted})
        eventually(lambda: pipeline.database.set_aside.count_documents({}) == 1)
        deliver_for_the_last_time(
            {
                INGEST_QUEUE: new,
                TRIALS_QUEUE: {"trial_id": "deadly", "problem_id": "sums"},
                ANALYSES_QUEUE: {"submission_id": "deadly"},
            }
        )
        refusal = platform.event("submission.refused", submission_id=new["submission_id"])
        assert "delivered 12 times" in refusal["reason"]
        assert platform.events("submission.refused") == [refusal]
        for kind in ("trial", "analysis"):
            assert platform.event(f"{kind}.finished")["result"]["cause"] == "worker_lost"
        assert pipeline.database.set_aside.count_documents({}) == 4
