"""`endpoints.json`: how to reach a running `up`."""

from pydantic import BaseModel

ENDPOINTS_FILE = "endpoints.json"


class Endpoints(BaseModel):
    amqp_url: str
    platform_amqp_url: str
    """Of a user that can only submit and listen."""
    mongo_url: str
    http_url: str
    token: str
    metrics_urls: dict[str, str]
    pids: dict[str, int]
