"""References to content. The bytes live in a `BlobFolder`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from judgeline.model.base import Frozen, Numerous


def _stays_inside(name: str) -> str:
    if "\0" in name or any(part in ("", ".", "..") for part in name.split("/")):
        raise ValueError(f"{name!r} is not a plain relative path")
    return name


RelativePath = Annotated[str, AfterValidator(_stays_inside)]


def names_clash(name: str, other: str) -> bool:
    """Return whether two files with these names cannot stand in one folder."""
    return name == other or name.startswith(f"{other}/") or other.startswith(f"{name}/")


class Blob(Numerous):
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    size_bytes: int = Field(ge=0)


class File(Frozen):
    name: RelativePath
    blob: Blob
    executable: bool = False
