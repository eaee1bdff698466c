"""Where a run stands, and its result."""

from typing import NamedTuple

from pydantic_core import from_json

from contracts.runs import RunStatus
from judgeline.runs.result import RunResult
from services.judging.results import result_json
from services.store.judgings import Judging, StoredRun
from services.store.store import Store
from services.submissions.status import state_of, waiting_for


class Run(NamedTuple):
    status: RunStatus
    stored: StoredRun


async def read_run(store: Store, judging: Judging) -> Run:
    run, ending, result = judging.run, judging.ending, RunResult()
    assert run is not None
    if ending:
        body = await result_json(store.blobs, ending)
        result = RunResult.model_validate_json(body, extra="ignore")
    status = RunStatus(
        **dict(result),
        run_id=run.id,
        state=state_of(judging),
        waiting_for=await waiting_for(store, judging, operator=False),
        language=run.request.program.language,
        metadata=from_json(run.metadata_json),
        created_at=judging.ordered_at,
        finished_at=ending.at if ending else None,
    )
    return Run(status, run)
