"""Signed, expiring stand-ins for a token, which open the console and nothing else.

A pass names its token's id, so revoking the token ends it. Any copy of ingest can check one.
"""

import hmac
import time
from dataclasses import dataclass
from typing import Literal

Purpose = Literal["link", "session"]
LIFETIME_SECONDS: dict[Purpose, int] = {"link": 3600, "session": 12 * 3600}
OPERATOR = "operator"
"""Stands for the configured token, whose id is a hash of it."""


@dataclass(frozen=True)
class Passes:
    operator_token: str

    @property
    def cookie_name(self) -> str:
        """Browsers share cookies among a host's ports, where several pipelines may run."""
        return f"judgeline_{self._sign('cookie', '')[:8]}"

    def issue(self, purpose: Purpose, holder: str) -> str:
        claim = f"{holder}.{int(time.time()) + LIFETIME_SECONDS[purpose]}"
        return f"{claim}.{self._sign(purpose, claim)}"

    def holder_of(self, purpose: Purpose, shown: str) -> str | None:
        claim, _, signature = shown.rpartition(".")
        if not hmac.compare_digest(signature.encode(), self._sign(purpose, claim).encode()):
            return None
        holder, _, expiry = claim.partition(".")
        return holder if time.time() < int(expiry) else None

    def form_key(self, session: str) -> str:
        """Another site's page can post with the cookie, but cannot know this."""
        return self._sign("form", session)

    def _sign(self, purpose: str, text: str) -> str:
        message = f"console {purpose} {text}".encode()
        return hmac.digest(self.operator_token.encode(), message, "sha256").hex()[:32]


def operators_link(base_url: str, operator_token: str) -> str:
    """A browser sends no server what follows the `#`."""
    return f"{base_url}/console/sign-in#{Passes(operator_token).issue('link', OPERATOR)}"
