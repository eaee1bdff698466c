"""The groups of a platform's settings. A setting that is None has its default."""

import base64
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, HttpUrl, PlainSerializer

from contracts.emails import Address, EmailKind
from judgeline.model.base import Frozen

WebhookTopic = Literal[
    "submission.judged",
    "submission.failed",
    "submission.decided",
    "leaderboard.updated",
    "run.finished",
    "trial.finished",
    "analysis.finished",
    "external.action.email",
]
HIDDEN = "*" * 16
_BASE64_PREFIX = "whsec_"


def webhook_key(secret: str) -> bytes:
    """Standard Webhooks' library would read any text as base64, and skip its mistakes."""
    if not secret.startswith(_BASE64_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(_BASE64_PREFIX)
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise ValueError(f"what follows {_BASE64_PREFIX} is not base64") from None


def _has_a_key(secret: str) -> str:
    webhook_key(secret)
    return secret


def _is_not_the_mask(secret: str) -> str:
    if secret == HIDDEN:
        raise ValueError("is what is shown in place of a secret; leave it out to keep the secret")
    return secret


def _plain_url(text: str) -> str:
    try:
        url = HttpUrl(text)
    except ValueError:
        raise ValueError("must be a URL that starts with http:// or https://") from None
    if url.username or url.password:
        raise ValueError("must hold no user or password, since it is shown with the settings")
    return str(url)


_Text = Annotated[str, Field(min_length=1, max_length=2000)]
_Url = Annotated[_Text, AfterValidator(_plain_url)]
_T = TypeVar("_T", bound=str)
# The store dumps Python objects, and so gets the secret. Every reply is JSON, and so does not.
_Secret = Annotated[
    _T, AfterValidator(_is_not_the_mask), PlainSerializer(lambda _: HIDDEN, str, "json")
]
_LongText = Annotated[_Text, Field(min_length=16)]
_Limit = Annotated[int, Field(ge=0, le=2**53)]


class Quotas(Frozen):
    """There is no limit by default. Lowering one removes nothing."""

    submissions_per_minute: _Limit | None = None
    unfinished_submissions: _Limit | None = None
    runs_per_minute: _Limit | None = None
    unfinished_runs: _Limit | None = None
    problems: _Limit | None = None
    stored_bytes: _Limit | None = Field(
        default=None, description="Of packages, sources, builds and results together."
    )


class WebhookSettings(Frozen):
    urls: tuple[_Url, ...] | None = Field(default=None, max_length=20)
    secret: Annotated[_Secret[_LongText], AfterValidator(_has_a_key)] | None = Field(
        default=None, repr=False, description="Signs each call. It is never shown again."
    )
    events: tuple[WebhookTopic, ...] | None = None


class MemberApiSettings(Frozen):
    url: _Url
    token_url: _Url
    client_id: _Text
    client_secret: _Secret[_Text] = Field(repr=False, description="It is never shown again.")
    audience: _Text | None = None


class MailSettings(Frozen):
    emails: tuple[EmailKind, ...] | None = Field(default=None, description="The kinds to send.")
    sender: Annotated[Address, Field(max_length=320)] | None = None
    reply_to: Annotated[Address, Field(max_length=320)] | None = None
    template_ids: dict[EmailKind, _Text] | None = None
    challenge_url: _Text | None = Field(
        default=None, description="The link for a package without a `url`. `{id}` is the problem's."
    )
    member_api: MemberApiSettings | None = Field(
        default=None, description="Is asked for the address of a member who submitted without one."
    )
