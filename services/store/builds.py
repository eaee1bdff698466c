"""Finished builds by the key of their content, so that no two workers repeat one."""

from judgeline.model.program import Executable
from services.store.documents import Collection, Document


class Build(Document):
    executable: Executable


class Builds(Collection[Build]):
    name = "builds"
    document = Build
