"""One run: send and harm at once, wait for the pipeline to recover by itself, and audit.

The seed fixes the submissions and the faults. How they interleave is up to the machine.
"""

import contextlib
import math
import random
import sys
import threading
import time
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pymongo.errors import PyMongoError

from contracts.job_messages import Lane
from contracts.topology import policy_queue
from services.stages import STAGES
from tests.chaos import audit, faults, workload
from tests.chaos.installation import running_installation
from tests.support.processes import family_of, with_start_ticks
from tests.support.up import JUDGELINE

_ENTRIES_FOR_A_FAULT = 16
_ENTRIES_FOR_A_RUN = 5
_FAULTS_AT_ONCE = 3
_STUCK_SECONDS = 120
_LATE_MESSAGES_SECONDS = 2


@dataclass(frozen=True)
class Plan:
    seed: int
    size: int
    full: bool = True
    """Two copies of every stage, and more and longer faults."""
    without: str | None = None
    """A guard to take out."""


def run(plan, servers, folder, say=print):
    """Returns what it found wrong. `servers` must be new, and nobody else's."""
    stages = [*STAGES, *(STAGES if plan.full else ["execute"])]
    command = (JUDGELINE,)
    if plan.without:
        command = (sys.executable, Path(__file__).with_name("without_guard.py"), plan.without)
    with running_installation(servers, folder, stages, command, plan.seed) as installation:
        return _Run(plan, installation, say).go()


class _Run:
    def __init__(self, plan, installation, say):
        dice = random.Random(plan.seed)
        self._installation, self._say = installation, say
        self._sites = self._main, shop = installation.sites
        for site in self._sites:
            workload.add_plain_problems(site.pipeline)
        self._main.marathon = workload.add_other_problems(self._main.pipeline)
        in_shop = plan.size // 4
        for site, size in ((self._main, plan.size - in_shop), (shop, in_shop)):
            site.entries = workload.draw_entries(dice, size, site)
            site.runs = workload.draw_runs(dice, max(4, size // _ENTRIES_FOR_A_RUN), site)
        self._size = plan.size
        # Beyond a thousand submissions, each fault meets a larger batch.
        count = min(plan.size // _ENTRIES_FOR_A_FAULT, 2 * math.isqrt(plan.size))
        self._faults = faults.deal(dice, installation, count, gentle_too=plan.full)
        self._longest_turn_seconds = 15 if plan.full else 1.5
        self._began = time.monotonic()
        self._harm = faults.Harm(installation, self._note)
        self._errors = []

    def go(self):
        installation = self._installation
        self._send_and_harm()
        self._main.entries += self._main.probes
        self._note("All is sent, and every fault is over")
        if not (outstanding := self._await_recovery()):
            self._repeat_late()
            outstanding = self._await_recovery()
        self._note(f"{len(outstanding)} things are outstanding. The audit begins")
        found = [
            *outstanding,
            *self._found_by(audit.wrong_results, audit.wrong_runs),
            *self._found_by(audit.wrong_standings, audit.differing_repeats),
            *self._harm.findings,
            *self._errors,
        ]
        if found:
            installation.keep_evidence()
        seen = self._harm.processes_seen
        for process in installation.stages:
            seen.update(with_start_ticks(family_of(process.wait_until_ready().process.pid)))
        statuses = installation.stop_stages()
        found += [f"exit: {name} left with {status}" for name, status in statuses.items() if status]
        self._summarise()
        return [*found, *audit.complaints(installation), *audit.leftovers(installation, seen)]

    def _send_and_harm(self):
        turns, room = len(self._faults), threading.Semaphore(_FAULTS_AT_ONCE)
        in_hand = defaultdict(threading.Lock)
        errands = {
            turns // 4: self._order_trial,
            turns // 2: self._correct_and_rejudge,
            turns * 4 // 5: self._start_system_tests,
        }
        size = self._size

        def strike(fault):
            try:
                self._harm.do(fault)
            finally:
                in_hand[fault.target].release()
                room.release()

        with ThreadPoolExecutor(16) as senders, ThreadPoolExecutor(_FAULTS_AT_ONCE + 3) as others:
            for turn, fault in enumerate(self._faults):
                room.acquire()
                # Each fault meets a new batch on its way, so the batch waits until it can strike.
                in_hand[fault.target].acquire()
                self._await_progress(size * (turn - 3) // turns - len(self._sites))
                for sending in self._batch(turn):
                    senders.submit(self._noting_errors, *sending)
                if errand := errands.get(turn):
                    others.submit(self._noting_errors, errand)
                time.sleep(fault.seconds % 0.5)
                self._note(f"{self._count_ended():5} of {size} judged; {fault}")
                others.submit(strike, fault)

    def _noting_errors(self, action, *arguments):
        try:
            action(*arguments)
        except Exception:
            self._errors.append(f"sending: {traceback.format_exc()}")
            self._note(self._errors[-1])

    def _batch(self, turn):
        """Yields this turn's share of all that each platform sends."""
        turns = len(self._faults)
        for site in self._sites:
            for items in (site.entries, site.runs):
                for item in items[len(items) * turn // turns : len(items) * (turn + 1) // turns]:
                    yield from ((site.send, item, way) for way in item.ways)

    def _order_trial(self):
        self._main.publish(workload.TRIAL, "trial.requested")
        self._main.ask("POST", "/v1/trials", json=workload.TRIAL)

    def _correct_and_rejudge(self):
        for site in self._sites:
            workload.correct_and_rejudge(site)

    def _start_system_tests(self):
        """Once the whole field is stored, so that it is known whose submission is the latest."""
        site = self._main
        for entry in site.entries:
            if entry.scores:
                site.send(entry, "http")
        for switch in ("open/close", "review/open"):
            site.ask("POST", f"{site.marathon.url}/phases/{switch}")

    def _found_by(self, *checks):
        return [
            f"{finding} ({site.name})"
            for site in self._sites
            for check in checks
            for finding in check(site)
        ]

    def _count_ended(self):
        return sum(site.count_ended() for site in self._sites)

    def _await_progress(self, count):
        """So that the faults last as long as the work does, on a machine of any speed."""
        deadline = time.monotonic() + self._longest_turn_seconds
        while self._count_ended() < count and time.monotonic() < deadline:
            time.sleep(0.2)

    def _await_recovery(self):
        """Returns what is still outstanding once nothing has changed for a long time."""
        installation, before, changed_at = self._installation, None, time.monotonic()
        while time.monotonic() < changed_at + _STUCK_SECONDS:
            with contextlib.suppress(PyMongoError):
                if not (left := set(self._found_by(audit.unfinished))):
                    installation.echo.stop()
                    left = set(self._found_by(audit.missing))
                if not left:
                    return []
                if left != before:
                    before, changed_at = left, time.monotonic()
            time.sleep(1)
        return sorted(before)

    def _repeat_late(self):
        """Copies that come when all has ended, which only the guards keep from a second result."""
        for site in self._sites:
            plain = [entry for entry in site.entries if not entry.scores]
            for item in (*plain[::8], *site.runs[::8]):
                site.send(item, "http")
            for entry in plain[4::8]:
                message = {"judging_id": f"{entry.id}/main/1"}
                site.platform.send_to_queue(policy_queue(Lane.LIVE), message)
        time.sleep(_LATE_MESSAGES_SECONDS)

    def _summarise(self):
        installation = self._installation
        resent = sum(len(item.ways) - 1 for s in self._sites for item in (*s.entries, *s.runs))
        logs = "".join(process.log for process in installation.stages)
        self._note(
            f"{self._size} submissions and {sum(len(site.runs) for site in self._sites)} runs "
            f"on {len(self._sites)} platforms, {len(self._faults)} faults, "
            f"{resent} incoming and {installation.echo.count} internal duplicates, "
            f"{sum(len(site.platform.heard) for site in self._sites)} events, "
            f"{len(installation.mail.received)} mails, {logs.count('sending again')} swept, "
            f"{logs.count('trying again later')} tries spent, "
            f"{logs.count('replacing a queue')} dead queues replaced"
        )
        self._say("\n".join(self._harm.summary()))

    def _note(self, text):
        """The time of day is in UTC, as in the stages' logs."""
        clock = time.strftime("%H:%M:%S", time.gmtime())
        self._say(f"{clock} {time.monotonic() - self._began:6.1f} s  {text}")
