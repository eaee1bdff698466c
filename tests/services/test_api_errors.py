"""What the API tells a newcomer who gets a request wrong."""

import httpx
import pytest
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from services.store.platforms import PlatformSettings
from services.web.api.app import api_app
from services.web.api.errors import explanation


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"quotas": {"problem": 1}}, "quotas.problem: unknown key"),
        ({"callback_hosts": "example.org"}, "callback_hosts: must be a list"),
        ({"callback_hosts": ["*"]}, "callback_hosts.0: must be a host"),
        ({"webhooks": {"secret": "short"}}, "webhooks.secret: String should have at least 16 char"),
    ],
)
def test_a_mistake_is_described_in_the_words_of_json(settings, sentence):
    with pytest.raises(ValidationError) as raised:
        PlatformSettings(**settings)
    mistakes = [each | {"loc": ("body", *each["loc"])} for each in raised.value.errors()]
    status, detail = explanation(RequestValidationError(mistakes))
    assert (status, detail[: len(sentence)]) == (422, sentence)


async def test_a_judge0_client_that_lacks_the_prefix_is_told_of_it():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(api_app())) as client:
        reply = await client.post("http://judge/submissions", json={})
    assert (reply.status_code, "/judge0" in reply.json()["detail"]) == (404, True)
