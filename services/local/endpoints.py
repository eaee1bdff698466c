"""`endpoints.json`: how to reach a running `up`."""

from pydantic import BaseModel

ENDPOINTS_FILE = "endpoints.json"


class Endpoints(BaseModel):
    amqp_url: str
    mongo_url: str
    http_url: str
    token: str
    metrics_urls: dict[str, str]
    pids: dict[str, int]
