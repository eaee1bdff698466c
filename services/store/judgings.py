"""The stored form of a judging, which is one attempt at one phase of a submission, or a run.

`services.judging.states` says what each stage means, and holds every change to a judging.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field
from pymongo import IndexModel

from contracts.events import DecisionAction
from contracts.job_messages import Lane
from contracts.topology import NOTIFY_QUEUE, TIMED_QUEUE, Route, policy_queue, score_queue
from judgeline.model.base import KIB, Frozen, is_unset
from judgeline.model.files import Blob
from judgeline.model.outcome import Step
from judgeline.model.package import MAIN_PHASE
from judgeline.model.problem import Feedback
from judgeline.model.program import USUAL_ARCHITECTURE, Answers, Program, Runnable
from judgeline.model.result import Result, Status
from judgeline.runs.request import RunRequest
from services.store.decisions import Decision
from services.store.documents import Bson, Period, pages
from services.store.problems import Version
from services.store.rejudges import Selection
from services.store.submissions import Request, SubmissionRecord
from services.store.work import WorkRecord, WorkRecords

AdmittedEntry = Annotated[Program | Answers, Field(discriminator="kind")]
"""What policy has made of an upload, and what is then built."""
MAX_CARRIED_BYTES = 64 * KIB
"""A run's judging holds this much of its contents itself, and as much of its result.

That spares a small run every write and read of a blob.
"""


class Stage(StrEnum):
    POLICY = "policy"
    HELD_FOR_PROBLEM = "held_for_problem"
    HELD_FOR_MEMBER = "held_for_member"
    BUILD = "build"
    SCORE = "score"
    EXECUTE = "execute"
    NOTIFY = "notify"
    TIMED = "timed"
    SETTLED = "settled"


class VersionReference(Frozen):
    """The problem version that a judging keeps to."""

    version: int
    type: str
    package: Blob

    @classmethod
    def of(cls, version: Version) -> "VersionReference":
        return cls(version=version.version, type=version.type, package=version.package)

    def route(
        self,
        stage: Stage,
        lane: Lane,
        toolchains: tuple[str, ...],
        architecture: str = USUAL_ARCHITECTURE,
    ) -> Route:
        return Route(
            stage=stage,
            lane=lane,
            problem_type=self.type,
            toolchains=toolchains,
            architecture=architecture,
        )


class Slice(Frozen):
    number: int
    steps: tuple[Step, ...]


class ResultSummary(Frozen):
    result: Blob
    """The operator's view of the `Result`, as JSON. For a run it is the `RunResult`."""
    carried: bytes | None = Field(default=None, exclude_if=is_unset)
    """The content of `result`, if that is not among the stored blobs."""
    status: Status
    verdict: str | None
    score: float | None = None
    flagged_tests: int = 0
    feedback: Feedback
    at: datetime


class TestProgress(Frozen):
    """How many of a submission's tests have run."""

    completed_tests: int
    failed_tests: int
    total_tests: int
    at: datetime

    @property
    def share(self) -> float:
        return self.completed_tests / self.total_tests


class Arrival(Frozen):
    stage: Stage
    at: datetime


class Origin(Frozen):
    """The adapter through which a run came, such as the one for Judge0's API."""

    adapter: str
    language: str = ""
    """What the adapter's caller called the language."""
    fields_json: str = "null"
    """The adapter's own data."""
    callback_url: str | None = None
    """The adapter has checked that the platform may be called there when the run ends."""


class StoredRun(Frozen):
    id: str
    request: RunRequest
    carried: dict[str, bytes]
    """The contents that are not among the stored blobs, by their digests."""
    metadata_json: str
    origin: Origin | None = None
    attachments: dict[str, Blob] = Field(default_factory=dict)
    """More of the adapter's own data, by name."""


class Judging(WorkRecord):
    submission_id: str
    """It is empty for a run, as `problem_id` is."""
    phase: str = MAIN_PHASE
    attempt: int = 1
    problem_id: str
    member_id: str = ""
    lane: Lane
    submitted_at: datetime
    request: Request | None = None
    run: StoredRun | None = Field(default=None, exclude_if=is_unset)
    """A run has this in place of a request."""
    timing_run: int | None = None
    """A judging with neither may time a jury solution. This is that solution's index."""
    jury_check: int | None = None
    """Or it checks a new version's own programs. This is the index of that check."""
    rejudge_id: str | None = None
    preview: bool = False
    """A rejudge's dry run of the attempt that it names. It is never published, ranked or mailed."""

    stage: Stage = Stage.POLICY
    pin: VersionReference | None = None
    """The problem version that judges it, which policy or a rejudge chooses."""
    toolchains: tuple[str, ...] = ()
    """The toolchains that the submission and the jury's programs need."""
    entry: AdmittedEntry | None = None
    runnable: Runnable | None = None
    early_result: Result | None = None
    """A result that needs no more tests. Score turns it into the `ending`."""
    open_slices: tuple[Slice, ...] = ()
    slice_count: int = 0
    started_at: datetime | None = None
    """When its first test started. A judging that ends within a moment of that never records it."""
    progress: TestProgress | None = None
    """This holds only what its participant may see, but for a marathon's hold."""
    ending: ResultSummary | None = None
    """The summary of its result, once score has stored that."""
    timeline: tuple[Arrival, ...] = ()
    """When it first reached each stage."""
    decisions: tuple[Decision, ...] = ()
    """An operator's settlements of it, and their undoing."""

    @classmethod
    def of(
        cls, submission: SubmissionRecord, *, phase: str, attempt: int, lane: Lane, at: datetime
    ) -> "Judging":
        return cls(
            id=f"{submission.id}/{phase}/{attempt}",
            submission_id=submission.id,
            phase=phase,
            attempt=attempt,
            problem_id=submission.problem_id,
            member_id=submission.member.id,
            lane=lane,
            submitted_at=submission.submitted_at,
            ordered_at=at,
            request=submission.request,
        )

    def in_phase(self, phase: str) -> "Judging":
        """Returns the same attempt at another phase. It is for a judging that is not yet stored."""
        attempt_name = self.id.rpartition("/")[2]
        return self.replace(id=f"{self.submission_id}/{phase}/{attempt_name}", phase=phase)

    @property
    def is_editor_run(self) -> bool:
        return self.request is not None and self.request.is_editor_run

    @property
    def is_disposable(self) -> bool:
        """Whether it is a preview, a run or an editor's run, which retention removes in time."""
        return self.preview or self.run is not None or self.is_editor_run

    @property
    def carried(self) -> dict[str, bytes]:
        return self.run.carried if self.run else {}

    @property
    def status(self) -> Status | None:
        """How it has ended, or is about to end once score has stored its early result."""
        result = self.ending or self.early_result
        return result.status if result else None

    @property
    def has_verdict(self) -> bool:
        return self.ending is not None and self.ending.status is Status.JUDGED

    @property
    def is_settled(self) -> bool:
        """Whether an operator has settled it. This has nothing to do with `Stage.SETTLED`."""
        return bool(self.decisions) and self.decisions[-1].action is DecisionAction.SETTLED

    @property
    def route(self) -> Route | None:
        """While it waits for a build or execute worker, this says what that worker must offer."""
        if self.pin and self.stage in (Stage.BUILD, Stage.EXECUTE):
            built_on = self.runnable.architecture if self.runnable else USUAL_ARCHITECTURE
            return self.pin.route(self.stage, self.lane, self.toolchains, built_on)
        return None

    @property
    def queue(self) -> str | None:
        """The queue that must hold a message for the judging to go on, if there is one."""
        if route := self.route:
            return route.queue
        return {
            Stage.POLICY: policy_queue(self.lane),
            Stage.SCORE: score_queue(self.lane),
            Stage.NOTIFY: NOTIFY_QUEUE,
            Stage.TIMED: TIMED_QUEUE,
        }.get(self.stage)

    def derived_fields(self) -> Bson:
        return {"queue": self.queue}


class Judgings(WorkRecords[Judging]):
    name = "judgings"
    document = Judging
    indexes = (
        IndexModel([("submission_id", 1)]),
        IndexModel([("problem_id", 1), ("submission_id", 1)]),
        IndexModel([("problem_id", 1), ("phase", 1)]),
        IndexModel(
            [("ending.status", 1), ("submission_id", 1)],
            partialFilterExpression={"ending.status": Status.INFRASTRUCTURE_FAILURE},
        ),
        IndexModel(
            [("rejudge_id", 1), ("_id", 1)], partialFilterExpression={"rejudge_id": {"$gt": ""}}
        ),
    )

    async def of_submission(self, submission_id: str) -> list[Judging]:
        """Returns every attempt at every phase, but no preview."""
        return await self._find({"submission_id": submission_id, "preview": False})

    async def of_submissions(self, ids: Iterable[str]) -> list[Judging]:
        return await self._find({"submission_id": {"$in": list(ids)}, "preview": False})

    async def completed_since(self, moment: datetime | None) -> AsyncIterator[Judging]:
        """Yields no preview. It reads every judging."""
        query: Bson = {"stage": Stage.SETTLED, "preview": False}
        async for found in self._raw.find(query | Period(moment).query("timeline.at")):
            yield self._read(found)

    async def at_execute(self, ids: Iterable[str]) -> dict[str, datetime]:
        """Returns the `ordered_at` of each of those judgings whose tests are being run."""
        queries = ({"_id": {"$in": page}, "stage": Stage.EXECUTE} for page in pages(ids))
        return {
            found["_id"]: found["ordered_at"]
            for query in queries
            async for found in self._raw.find(query, ["ordered_at"])
        }

    async def record_start(self, judging_id: str, at: datetime) -> None:
        """This is no transition, so it keeps the revision, and makes no handler try again."""
        unstarted = {"_id": judging_id, "stage": Stage.EXECUTE, "started_at": None}
        await self._raw.update_one(unstarted, {"$set": {"started_at": at}})

    async def record_progress(self, judging_id: str, progress: TestProgress) -> bool:
        """Returns False if the judging has ended, or has already come as far. No transition."""
        behind = {"progress.completed_tests": {"$not": {"$gte": progress.completed_tests}}}
        written = await self._raw.update_one(
            {"_id": judging_id, "stage": Stage.EXECUTE} | behind,
            {"$set": {"progress": progress.model_dump()}},
        )
        return bool(written.matched_count)

    async def change_marks(self, submission_ids: Iterable[str]) -> dict[str, set[str]]:
        """Returns a value for each submission that changes whenever one of its judgings does."""
        fields = ["submission_id", "revision", "started_at", "progress.completed_tests"]
        marks = defaultdict(set)
        found = self._raw.find({"submission_id": {"$in": list(submission_ids)}}, fields)
        for each in await found.to_list(None):
            marks[each["submission_id"]].add(repr(each))
        return marks

    async def submission_ids(self, selection: Selection, *, after: str, limit: int) -> list[str]:
        """Returns, in order, the ids of the submissions that have a judging in the selection."""
        ids = {} if selection.submission_id is None else {"$eq": selection.submission_id}
        query: Bson = {"submission_id": ids | {"$gt": after}}
        if selection.problem_id is not None:
            query["problem_id"] = selection.problem_id
        if selection.failures_only:
            query["ending.status"] = Status.INFRASTRUCTURE_FAILURE
        found = self._raw.find(query, ["submission_id"], sort=[("submission_id", 1)], limit=limit)
        return list(dict.fromkeys([each["submission_id"] async for each in found]))

    async def of_rejudge(self, rejudge_id: str, *, after: str, limit: int) -> list[Judging]:
        query = {"rejudge_id": rejudge_id, "_id": {"$gt": after}}
        return await self._find(query, sort=[("_id", 1)], limit=limit)

    async def unfinished_of_rejudge(self, rejudge_id: str, *, limit: int) -> list[Judging]:
        """It leaves out the judgings that are already being cancelled."""
        going_on = {"ending": None, "early_result.status": {"$ne": Status.CANCELLED}}
        return await self._find({"rejudge_id": rejudge_id} | going_on, limit=limit)

    async def count_of_rejudge(self, rejudge_id: str, stage: Stage | None = None) -> int:
        at_stage = {"stage": stage} if stage else {}
        return await self._raw.count_documents({"rejudge_id": rejudge_id, **at_stage})
