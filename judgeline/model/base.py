"""What every record shares."""

from typing import Self

from pydantic import BaseModel, ConfigDict

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: object) -> Self:
        """A validated copy. Unlike `model_copy`, it leaves cached properties behind."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self).model_validate(fields | changes)
