"""A stage that starts while another is still making a queue."""

import aio_pika

from contracts import topology
from tests.support.pipeline import running_pipeline
from tests.support.up import eventually


async def test_a_queue_that_has_not_started_is_awaited_without_a_traceback(own_servers, tmp_path):
    env, queue = {"JUDGELINE_RETRY_DELAYS_MS": "50"}, topology.retry_queue(50)
    with running_pipeline(own_servers, tmp_path, stages=(), env=env) as pipeline:
        url = pipeline.env["JUDGELINE_AMQP_URL"]
        async with await aio_pika.connect(url) as connection:
            channel = await connection.channel()
            await channel.declare_queue(
                queue, durable=True, arguments=dict(topology.retry_arguments(50))
            )
        with own_servers.replica_stopped(queue, url.rpartition("/")[2]):
            stage = pipeline.launch("policy")
            eventually(lambda: "noproc" in stage.log)
        stage.wait_until_ready()
        assert "waiting out an outage" in stage.log
        assert "Traceback" not in stage.log
        assert '"level": "error"' not in stage.log
