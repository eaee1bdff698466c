"""The states of a judging, and every transition between them.

    AtPolicy     -> Held           hold_for_problem, hold_for_member
                 -> AtBuild        admit
                 -> Built          admit, when its programs have all been built before
                 -> EndingEarly    decide
    Held, AtPolicy
                 -> AtPolicy       back_to_policy
    AtBuild      -> Built          built
                 -> AtExecute      built, for a run
    Built        -> AtExecute      run_slices, which AtExecute repeats as its slices end. The first
                                   is usually stored in one change with `admit` or `built`
    Built, AtExecute, EndingEarly
                 -> AtNotify       finish, for a submission or a run
                 -> AtTimed        finish, for a run of the jury's own programs
                 -> Complete       finish, for a preview
    AtNotify, AtTimed
                 -> Complete       complete
    Complete     -> AtNotify       publish_again
    any state    -> EndingEarly    end_early, undo_settlement
                 -> AtNotify       record_decision

The stored `Judging` is flat, so most of its fields are optional. Each state is a subclass that
requires the fields which exist by then, and `as_state` chooses the subclass. A transition only
computes the change. `JudgingFlow.move` stores it, and sends the message that the new state needs.
"""

from datetime import datetime
from typing import TypedDict, Unpack

from contracts.topology import Route
from judgeline.model.program import Runnable
from judgeline.model.result import Result
from services.store.decisions import Decision
from services.store.documents import now
from services.store.judgings import (
    AdmittedEntry,
    Arrival,
    Judging,
    ResultSummary,
    Slice,
    Stage,
    TestProgress,
    VersionReference,
)
from services.store.submissions import Request
from services.store.work import RecordChange

Transition = RecordChange[Judging]


class AtPolicy(Judging):
    """It waits for admission control and for its problem's source rules."""

    request: Request

    def hold_for_problem(self) -> Transition:
        return _to(Stage.HELD_FOR_PROBLEM, self)

    def hold_for_member(self) -> Transition:
        return _to(Stage.HELD_FOR_MEMBER, self)

    def admit(
        self,
        version: VersionReference,
        entry: AdmittedEntry,
        toolchains: tuple[str, ...],
        runnable: Runnable | None,
    ) -> Transition:
        stage = Stage.SCORE if runnable else Stage.BUILD
        return _to(stage, self, pin=version, entry=entry, toolchains=toolchains, runnable=runnable)

    def decide(self, version: VersionReference, result: Result) -> Transition:
        """The result needs no build: the source was rejected, or the problem has no tests."""
        return _to(Stage.SCORE, self, pin=version, early_result=result)


class Held(Judging):
    """It waits outside any queue, until admission control releases it."""


class AtBuild(Judging):
    """It waits for a builder. A run starts here, and so do the jury's own programs."""

    stage: Stage = Stage.BUILD
    pin: VersionReference
    entry: AdmittedEntry

    def built(self, runnable: Runnable) -> Transition:
        if self.run is None:
            return _to(Stage.SCORE, self, runnable=runnable)
        # A run needs every test, so there is nothing to plan until a slice has run out of time.
        whole = Slice(number=0, steps=tuple(range(1, len(self.run.request.tests) + 1)))
        return _to(Stage.EXECUTE, self, runnable=runnable, open_slices=(whole,), slice_count=1)


class _Scored(Judging):
    def finish(self, summary: ResultSummary) -> Transition:
        is_published = self.request or self.run
        stage = Stage.SETTLED if self.preview else Stage.NOTIFY if is_published else Stage.TIMED
        return _to(stage, self, ending=summary, early_result=None, open_slices=())


class EndingEarly(_Scored):
    """It has a result that needed no tests, and waits for score to store that."""

    early_result: Result


class Built(_Scored):
    """It waits for score to plan its first slices, unless `SlicePlanner` has gone straight on."""

    pin: VersionReference
    runnable: Runnable

    @property
    def execute_route(self) -> Route:
        return self.pin.route(Stage.EXECUTE, self.lane, self.toolchains, self.runnable.architecture)

    def run_slices(
        self,
        kept: tuple[Slice, ...],
        new: tuple[Slice, ...],
        progress: TestProgress | None,
        started_at: datetime | None = None,
    ) -> Transition:
        return _to(
            Stage.EXECUTE,
            self,
            open_slices=kept + new,
            slice_count=self.slice_count + len(new),
            progress=progress or self.progress,
            started_at=self.started_at or started_at,
        )


class AtExecute(Built):
    """Workers run its open slices. After each, score plans more or finishes it."""


class _Finished(Judging):
    ending: ResultSummary

    def complete(self) -> Transition:
        return _to(Stage.SETTLED, self)


class AtNotify(_Finished):
    """Its result is stored, and waits to be published."""


class AtTimed(_Finished):
    """It ran the jury's programs, and its problem version has yet to take the result."""

    pin: VersionReference


class Complete(Judging):
    """Nothing is left to do. The stored name of this stage is `settled`."""


_STATES: dict[Stage, type[Judging]] = {
    Stage.POLICY: AtPolicy,
    Stage.HELD_FOR_PROBLEM: Held,
    Stage.HELD_FOR_MEMBER: Held,
    Stage.BUILD: AtBuild,
    Stage.SCORE: Built,
    Stage.EXECUTE: AtExecute,
    Stage.NOTIFY: AtNotify,
    Stage.TIMED: AtTimed,
    Stage.SETTLED: Complete,
}


def as_state(judging: Judging) -> Judging:
    """Returns the same judging as an instance of its state's class."""
    ends_early = judging.stage is Stage.SCORE and judging.early_result
    return (EndingEarly if ends_early else _STATES[judging.stage]).model_validate(dict(judging))


def back_to_policy(judging: Judging) -> Transition:
    """Admission control releases a held judging, or a rejudge discards a check that is running."""
    return _to(Stage.POLICY, judging)


def end_early(judging: Judging, result: Result) -> Transition:
    """A judging that has no result yet fails to build, is cancelled, or meets a failure of ours."""
    return _to(Stage.SCORE, judging, early_result=result)


def record_decision(judging: Judging, decision: Decision) -> Transition:
    """An operator settles its flagged seeds, or undoes that. Its result stays as it is."""
    return _to(Stage.NOTIFY, judging, decisions=(*judging.decisions, decision))


def publish_again(judging: Judging) -> Transition:
    """A restore finds that the judging's event had not reached the feed."""
    unpublished = tuple(each for each in judging.timeline if each.stage is not Stage.SETTLED)
    return RecordChange(judging, _with(judging, stage=Stage.NOTIFY, timeline=unpublished))


def undo_settlement(judging: Judging, decision: Decision, failure: Result) -> Transition:
    """The attempt by which an operator settled a failure gets that failure as its result."""
    decisions = (*judging.decisions, decision)
    return _to(Stage.SCORE, judging, decisions=decisions, ending=None, early_result=failure)


def starting_with_result(new: Judging, result: Result, *decisions: Decision) -> Judging:
    """A new judging starts as `EndingEarly` when it is skipped, or when an operator settles it."""
    return _with(new, stage=Stage.SCORE, early_result=result, decisions=decisions)


class _Fields(TypedDict, total=False):
    """These are all the fields that change once a judging is stored."""

    stage: Stage
    timeline: tuple[Arrival, ...]
    pin: VersionReference
    entry: AdmittedEntry
    toolchains: tuple[str, ...]
    runnable: Runnable | None
    early_result: Result | None
    open_slices: tuple[Slice, ...]
    slice_count: int
    started_at: datetime | None
    progress: TestProgress | None
    ending: ResultSummary | None
    decisions: tuple[Decision, ...]


def _to(stage: Stage, judging: Judging, /, **fields: Unpack[_Fields]) -> Transition:
    fields["stage"] = stage
    if all(arrival.stage is not stage for arrival in judging.timeline):
        fields["timeline"] = (*judging.timeline, Arrival(stage=stage, at=now()))
    return RecordChange(judging, _with(judging, **fields))


def _with(judging: Judging, /, **fields: Unpack[_Fields]) -> Judging:
    return Judging.model_validate({**dict(judging), **fields})
