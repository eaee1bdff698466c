"""One platform's side of a chaos run: what it sends, how it sends it, and what it can see."""

import contextlib
import random
import time

import httpx

from contracts.topology import DEFAULT_PLATFORM

_PATIENCE_SECONDS = 300


class Site:
    def __init__(self, installation, pipeline, http):
        self.pipeline, self.platform = pipeline, pipeline.platform
        self.name = self.platform.name
        self.entries, self.runs, self.marathon = [], [], None
        self.probes = []
        """The entries that are sent to see whether anything is judged during a fault."""
        self.answered_runs = []
        """The results that requests have waited for."""
        self.server_errors = []
        self._installation, self._http = installation, http
        self._ended_ids, self._heard_count = set(), 0

    @property
    def mail_domain(self):
        return f"{self.name}.chaos.example"

    @property
    def mails(self):
        received = list(self._installation.mail.received)
        return [(to, mail) for to, mail in received if to[0].endswith(f"@{self.mail_domain}")]

    def count_ended(self):
        """Reads only the events that are new, so one thread alone may call it."""
        new = self.platform.heard[self._heard_count :]
        self._heard_count += len(new)
        self._ended_ids.update(body.get("submission_id") for _, body in new if "result" in body)
        return len(self._ended_ids)

    def stored(self, collection):
        prefix = "" if self.name == DEFAULT_PLATFORM else f"platform.{self.name}."
        return self.pipeline.database[prefix + collection]

    def send(self, item, way):
        """`item` is an entry or a run."""
        if way == "amqp":
            self.publish(item.event, item.routing_key)
        elif "run_id" not in item.event:
            self.ask("POST", "/v1/submissions", json=item.event)
        else:
            run = self.ask("POST", "/v1/runs", json=item.event, params={"wait": 2})
            if run["state"] == "done":
                self.answered_runs.append(run)

    def ask(self, method, path, params=None, **options):
        """As a platform does: any copy of ingest, until one answers."""
        copies = [process for process in self._installation.stages if process.stage == "ingest"]
        options["headers"] = {"Authorization": f"Bearer {self.pipeline.token}"}
        options["params"] = {"platform": self.name, **(params or {})}
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                reply = self._http.request(method, random.choice(copies).url + path, **options)
                if reply.is_success:
                    return reply.json()
                said = f"{method} {path}: {reply.status_code} {reply.text}"
                assert reply.is_server_error, said
                if reply.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                    self.server_errors.append(said)
            time.sleep(0.3)
        raise AssertionError(f"{method} {path}: no answer")

    def publish(self, event, routing_key):
        """As a platform does: until the broker confirms."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(Exception):
                return self.platform.publish(event, routing_key)
            time.sleep(0.3)
        raise AssertionError(f"the broker never confirmed {event}")
