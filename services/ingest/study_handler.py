"""Requests for trials and analyses that come by AMQP. One that is refused is answered too."""

import codecs
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from contracts.events import event_id_of
from contracts.incoming import MAX_OBJECT_BYTES
from contracts.studies import AnalysisFinished, AnalysisRequested, TrialFinished, TrialRequested
from contracts.topology import TRIALS_QUEUE
from judgeline.analysis.complexity_report import ComplexityReport
from judgeline.analysis.trial_report import TrialReport
from judgeline.errors import InfrastructureError
from services.ingest.handler import as_id, legible
from services.ingest.json_limits import check_request
from services.ingest.refusal import Refusal
from services.ingest.study_orders import StudyOrders, StudyRefused
from services.runtime import metrics
from services.runtime.consuming import Delivery
from services.runtime.runtime import Runtime
from services.runtime.studies import StudyFlow


@dataclass(frozen=True)
class StudyRequestHandler:
    runtime: Runtime
    orders: StudyOrders

    async def __call__(self, delivery: Delivery) -> None:
        body = delivery.body.removeprefix(codecs.BOM_UTF8)
        try:
            check_request(body)
            if delivery.queue == TRIALS_QUEUE:
                study = await self.orders.trial(TrialRequested.model_validate_json(body))
            else:
                study = await self.orders.analysis(AnalysisRequested.model_validate_json(body))
        except ValidationError as error:
            await self._refuse(delivery, "unreadable_request", str(Refusal.of(error)))
        except Refusal as refusal:
            await self._refuse(delivery, "unreadable_request", str(refusal))
        except StudyRefused as refusal:
            await self._refuse(delivery, refusal.cause, str(refusal))
        else:
            if study.revision == 0 or study.ending:
                await StudyFlow(self.runtime).dispatch(study)

    async def give_up(self, delivery: Delivery, error: InfrastructureError) -> None:
        await self._refuse(delivery, error.cause, str(error))

    async def _refuse(self, delivery: Delivery, cause: str, detail: str) -> None:
        kept = await self.runtime.flow.set_aside(delivery.queue, delivery.body, detail)
        fields, is_trial = legible(delivery.body), delivery.queue == TRIALS_QUEUE
        key = (TrialFinished if is_trial else AnalysisFinished).routing_key
        envelope: dict[str, Any] = {"event_id": event_id_of(key, kept.id), "occurred_at": kept.at}
        metadata = fields.get("metadata")
        await self.runtime.bus.announce(
            TrialFinished(
                **envelope,
                trial_id=as_id(fields.get("trial_id")),
                problem_id=as_id(fields.get("problem_id")),
                metadata=metadata if len(to_json(metadata)) <= MAX_OBJECT_BYTES else None,
                result=TrialReport.refused(cause, detail),
            )
            if is_trial
            else AnalysisFinished(
                **envelope,
                submission_id=as_id(fields.get("submission_id")),
                member_id=as_id(fields.get("member_id")),
                result=ComplexityReport.refused(cause, detail),
            )
        )
        metrics.STUDIES.labels("trial" if is_trial else "analysis", "refused").inc()
