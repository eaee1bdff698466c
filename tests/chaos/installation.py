"""Servers and stages that exist to be harmed, and the outside world that watches them."""

import contextlib
import json
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import httpx
from bson import json_util
from pymongo.errors import PyMongoError

from judgeline.errors import HostError
from services.local import mongodb, rabbitmq
from tests.chaos.cluster import Cluster
from tests.chaos.sites import Site
from tests.chaos.wires import Wire, url_of_all
from tests.support.outside import MailServer
from tests.support.pipeline import Pipeline, new_id
from tests.support.up import PATIENCE_SECONDS, eventually

SETTINGS = {
    # All tries are over in less time than any outage lasts, so an outage must not spend them.
    "JUDGELINE_RETRY_DELAYS_MS": "50,100,200",
    "JUDGELINE_LEASE_SECONDS": "3",
    "JUDGELINE_EMAILS": "verdict,scoring_complete,system_test_results",
    "JUDGELINE_WORK_FOLDER": "",
    # No seed here searches by the clock, and the faults load every core.
    "JUDGELINE_SEED_LOSS_PERCENT": "100000",
}
_START_SECONDS = 180
_REPEATED_SHARE = 0.15
_LATEST_REPEAT_SECONDS = 8


class Installation:
    def __init__(self, folder, servers, cleanup, seed):
        self.name = new_id("chaos").replace("-", "_")
        self.servers = servers
        self.is_clustered = isinstance(servers, Cluster)
        self.mail = MailServer()
        self.mail.start()
        cleanup.callback(self.mail.stop)
        if self.is_clustered:
            self._amqp_urls, mongo_url = [each.url for each in servers.brokers], servers.mongo_url
        else:
            self._amqp_urls, mongo_url = [rabbitmq.url(servers.folder)], mongodb.url(servers.folder)
        env = SETTINGS | {"JUDGELINE_SMTP_URL": f"smtp://127.0.0.1:{self.mail.port}"}
        self.pipeline = Pipeline(self._amqp_urls[0], mongo_url, folder, env)
        self.echo = Echo(self.pipeline.platform, seed)
        self.wires = {
            "rabbitmq": [Wire(url, self.echo.hear) for url in self._amqp_urls],
            # A replica set tells its clients its members' own addresses.
            "mongodb": [] if self.is_clustered else [Wire(mongo_url)],
        }
        for wire in chain(*self.wires.values()):
            cleanup.callback(wire.close)
        cleanup.callback(self.pipeline.close)
        cleanup.callback(self.echo.stop)
        self.stages = self.pipeline.processes
        self.sites = []
        self._http = cleanup.enter_context(httpx.Client(timeout=15, trust_env=False))

    def start(self, stages, command):
        """Each copy has a temporary folder of its own, as in a container."""
        pipeline, (to_broker, to_database) = self.pipeline, self.wires.values()
        mongo_url = self.servers.stages_mongo_url if self.is_clustered else to_database[0].url
        env = {
            "JUDGELINE_AMQP_URL": url_of_all([wire.url for wire in to_broker]),
            "JUDGELINE_MONGO_URL": mongo_url,
            "JUDGELINE_WORKER_NAME": self.name,
        }
        for stage in stages:
            folder = pipeline.folder / f"{stage}{len(self.stages)}"
            folder.mkdir()
            pipeline.launch(stage, env | {"TMPDIR": str(folder)}, command)
        for process in self.stages:
            eventually(process.is_ready, _START_SECONDS, pause_seconds=0.3)
        pipeline.http = pipeline.client(pipeline.token)
        # In a cluster, the two platforms use different nodes.
        pipeline.env["JUDGELINE_AMQP_URL"] = self._amqp_urls[-1]
        shop = pipeline.add_platform("shop", mail={"emails": ["verdict"]})
        self.sites = [Site(self, view, self._http) for view in (pipeline, shop)]

    def await_report_of(self, server_name):
        """Waits until some stage says that it is not ready for lack of that server."""

        def is_reported():
            for process in self.stages:
                with contextlib.suppress(httpx.TransportError):
                    # The timeout is short because the stage may be paused.
                    reply = self._http.get(f"{process.url}/readyz", timeout=1)
                    if reply.is_server_error and server_name in reply.text:
                        return True
            return False

        eventually(is_reported, pause_seconds=0.5)

    def keep_evidence(self):
        """Writes down what is in no log and no server's folder."""
        folder = self.pipeline.folder
        for site in self.sites:
            lines = (json.dumps(each) + "\n" for each in list(site.platform.heard))
            (folder / f"events-{site.name}.jsonl").write_text("".join(lines))
            with contextlib.suppress(PyMongoError):
                left = site.stored("judgings").find({"stage": {"$ne": "settled"}})
                (folder / f"unfinished-{site.name}.json").write_text(json_util.dumps(left))
        for broker in self.servers.brokers if self.is_clustered else ():
            with contextlib.suppress(HostError):
                state = {"replicas": broker.queues(), "counts": broker.counts()}
                (folder / f"queues-{broker}.json").write_text(json.dumps(state, indent=1))

    def stop_stages(self):
        """Returns each one's exit status."""
        for process in self.stages:
            process.send(signal.SIGTERM)
        return {
            process.folder.name: process.process.wait(PATIENCE_SECONDS) for process in self.stages
        }


class Echo:
    """Sends some of the stages' own messages again: half at once, and half long after."""

    def __init__(self, platform, seed):
        self.count = 0
        self._platform = platform
        self._dice = random.Random(f"{seed} echo")
        self._stopped = threading.Event()
        self._pool = ThreadPoolExecutor(64)

    def hear(self, exchange, queue, body):
        if not exchange and self._dice.random() < _REPEATED_SHARE and not self._stopped.is_set():
            delay_seconds = self._dice.choice([0, self._dice.uniform(0, _LATEST_REPEAT_SECONDS)])
            self._pool.submit(self._repeat, queue, body, time.monotonic() + delay_seconds)

    def stop(self):
        self._stopped.set()
        self._pool.shutdown(wait=False)

    def _repeat(self, queue, body, due):
        self._stopped.wait(due - time.monotonic())
        self._platform.send_to_queue(queue, body)
        self.count += 1


@contextlib.contextmanager
def running_installation(servers, folder, stages, command, seed):
    with contextlib.ExitStack() as cleanup:
        installation = Installation(folder, servers, cleanup, seed)
        try:
            installation.start(stages, command)
            yield installation
        except BaseException:
            installation.keep_evidence()
            raise
