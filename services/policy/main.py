"""Wires the policy stage."""

import sys

from contracts.job_messages import Lane
from contracts.topology import policy_queue
from judgeline.cores.pool import CorePool
from judgeline.policy.dictionary import Dictionary
from services.judging.known_builds import KnownBuilds
from services.judging.states import AtPolicy
from services.judging.turns import MAX_LOOKAHEAD, Turns
from services.policy.admitting import Admitter
from services.policy.handler import PolicyHandler
from services.runtime.process import Process
from services.runtime.slots import Slots
from services.runtime.tenants import Tenant
from services.store.judgings import Stage
from services.wiring import Components

_SCANS_AT_ONCE = 2
_SWITCH_SECONDS = 0.0005
"""While a thread scans a small source, the event loop waits this long at each of its steps."""


async def start(process: Process) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    dictionary = Dictionary.load(process.judge_settings.policy_file)
    admitter = Admitter(process.catalog, process.blob_disk.folder, dictionary)
    process.cleanup.callback(admitter.close)
    slots = Slots(Stage.POLICY, CorePool(range(_SCANS_AT_ONCE), _SCANS_AT_ONCE))
    process.lifecycle.on_stop.append(slots.close)

    async def wire(tenant: Tenant) -> None:
        store, parts = tenant.store, Components(process, tenant)
        turns, builds = Turns(tenant, process.id, slots), KnownBuilds(store, process.catalog)
        flow, cache = parts.flow, parts.blob_cache
        handler = PolicyHandler(
            store,
            flow,
            parts.admission,
            parts.problems,
            cache,
            admitter,
            turns,
            builds,
            parts.planner,
        )
        for lane, for_others in ((Lane.LIVE, 16), (Lane.BATCH, 4)):
            prefetch = min(process.settings.member_window, MAX_LOOKAHEAD) + for_others
            consumer = flow.consumer_for(handler, AtPolicy, prefetch=prefetch)
            await tenant.consumers.add(policy_queue(lane), consumer)

    await process.serve_platforms(wire)
