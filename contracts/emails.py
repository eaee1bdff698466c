"""`external.action.email`, in the envelope that Topcoder's bus uses."""

from datetime import datetime
from enum import StrEnum
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue

EMAIL_TOPIC = "external.action.email"


class EmailKind(StrEnum):
    SCORING_COMPLETE = "scoring_complete"
    SYSTEM_TEST_RESULTS = "system_test_results"
    VERDICT = "verdict"


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class EmailPayload(_Wire):
    sender: str = Field(alias="from")
    reply_to: str = Field(alias="replyTo")
    recipients: tuple[str, ...]
    data: dict[str, JsonValue]
    sendgrid_template_id: str
    version: str = "v3"


class ExternalEmail(_Wire):
    """Send this email. A repeat has the same content, and the same AMQP message id."""

    routing_key: ClassVar[str] = EMAIL_TOPIC

    topic: str = EMAIL_TOPIC
    originator: str = "judgeline"
    timestamp: datetime
    mime_type: str = Field(default="application/json", alias="mime-type")
    payload: EmailPayload
