"""Bring a marathon up to date with all that has happened to it. Messages only say when to look."""

import asyncio
import time
from dataclasses import dataclass, field

from contracts.job_messages import RescoreMessage
from services.judging.flow import JudgingFlow
from services.judging.results import decision_message
from services.marathon.blockers import note_drained
from services.marathon.emails import issue, write_final_results, write_scoring_complete
from services.marathon.leaderboards import LeaderboardBuilder
from services.marathon.marathons import Marathons
from services.marathon.phases import open_until, switches_of
from services.messaging.bus import Bus
from services.messaging.delivery import Delivery
from services.store import in_flight
from services.store.documents import now
from services.store.marathons import SYSTEM_PHASE, MarathonRecord, MarathonRules, PhaseRules
from services.store.store import Store
from services.telemetry import metrics

_LONGEST_REST_SECONDS = 1


@dataclass(frozen=True)
class RescoreHandler:
    store: Store
    bus: Bus
    flow: JudgingFlow
    marathons: Marathons
    boards: LeaderboardBuilder
    _busy: set[str] = field(default_factory=set)
    _asked_for: set[str] = field(default_factory=set)

    async def __call__(self, delivery: Delivery[RescoreMessage]) -> None:
        problem_id = delivery.message.problem_id
        self._asked_for.add(problem_id)
        if problem_id in self._busy:
            return
        self._busy.add(problem_id)
        try:
            while problem_id in self._asked_for:
                self._asked_for.remove(problem_id)
                in_flight.begin_anew()
                began = time.monotonic()
                await self.rescore(problem_id)
                # In a burst, this lets one pass take many results.
                await asyncio.sleep(min(time.monotonic() - began, _LONGEST_REST_SECONDS))
        finally:
            self._busy.remove(problem_id)

    async def sweep(self) -> None:
        while not (due := await self.store.marathons.due()):
            metrics.set_part(metrics.MARATHONS_DUE, self.store.platform, 0)
            await self.store.marathons.wait_for_due()
        metrics.set_part(metrics.MARATHONS_DUE, self.store.platform, len(due))
        for problem_id in set(due) - self._busy:
            await self.marathons.wake_rescore(problem_id)

    async def rescore(self, problem_id: str) -> None:
        marathon = await self.store.marathons.of(problem_id)
        if marathon.rescored >= marathon.changes:
            return
        for decision in marathon.decisions[marathon.decisions_published :]:
            if decision.submission_id:  # An erased decision leaves a blank.
                await self.store.outbox.insert_once(decision_message(decision, problem_id))
        if rules := await self.marathons.rules(problem_id):
            if marathon.entries_changed:
                await self._entry_phases(marathon, rules)
            if system := rules.phase(SYSTEM_PHASE):
                await self._system_phase(marathon, rules, system)
        await self.store.marathons.record_rescored(marathon)
        metrics.RESCORINGS.inc()

    async def _entry_phases(self, marathon: MarathonRecord, rules: MarathonRules) -> None:
        names = [phase.name for phase in rules.phases if phase.name != SYSTEM_PHASE]
        if fields := [(await self.boards.refresh(marathon.id, name))[0] for name in names]:
            await write_scoring_complete(self.store, marathon.id, rules, fields)

    async def _system_phase(
        self, marathon: MarathonRecord, rules: MarathonRules, system: PhaseRules
    ) -> None:
        store, marathons, moment = self.store, self.marathons, now()
        if to_come := [each.at for each in switches_of(system, marathon) if each.at > moment]:
            await store.marathons.wake_by(marathon.id, to_come[0])
        if open_until(system, marathon, moment) is None:
            return
        await note_drained(store, self.bus, marathon)
        if marathon.entries_changed:
            roster = await marathons.roster(marathon, rules)
            for judging in await marathons.order_system_tests(marathon.id, roster):
                await self.flow.dispatch(judging)
        _, board = await self.boards.refresh(marathon.id, SYSTEM_PHASE)
        if marathon.mailing:
            await issue(store, marathon.id, rules, marathon.mailing)
        if board and board.entries:
            await write_final_results(store, marathons, marathon, rules, board)
