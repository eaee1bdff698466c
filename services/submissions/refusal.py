"""Why a submission is not taken."""

from pydantic import ValidationError

from judgeline.model.base import cause_of


class Refusal(Exception):
    def __init__(self, field: str | None, reason: str) -> None:
        super().__init__(f"{field}: {reason}" if field else reason)
        self.field = field

    @classmethod
    def of(cls, error: ValidationError) -> "Refusal":
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][:2]))[:200]
        return cls(field or None, cause_of(first))


class Conflict(Refusal):
    """The request clashes with what is stored, as when its id is taken by other content."""


class TooLarge(Refusal):
    def __init__(self, field: str | None, max_bytes: int, setting: str) -> None:
        super().__init__(field, f"The content is over the limit of {max_bytes} bytes ({setting}).")


class OverQuota(Refusal):
    def __init__(self, quota: str, limit: int, retry_seconds: int | None = None) -> None:
        super().__init__(None, f"This is over the platform's quota of {limit} (quotas.{quota}).")
        self.quota = quota
        self.retry_seconds = retry_seconds
        """It is None if waiting alone makes no room."""
