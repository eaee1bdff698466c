"""`config.yml` says which type of problem it describes, and each type has a loader."""

from collections.abc import Callable, Mapping
from typing import Any

from judgeline.errors import PackageError
from judgeline.formats.algojudge.load import load_output_only, load_standard_io
from judgeline.formats.marathon.load import load_marathon
from judgeline.formats.root import PackageRoot
from judgeline.formats.settings import CONFIG, read_yaml
from judgeline.model.package import Package
from judgeline.toolchains.catalog import Catalog

TYPES: dict[str, Callable[[PackageRoot, Mapping[str, Any], Catalog], Package]] = {
    "standard-io@1": load_standard_io,
    "output-only@1": load_output_only,
    "marathon@1": load_marathon,
}


def load_config(root: PackageRoot, catalog: Catalog) -> Package:
    document = read_yaml(root, CONFIG)
    name = document.get("type")
    if name is None and "format" in document and "version" in document:
        name = f"{document['format']}@{document['version']}"
    if not isinstance(name, str) or name not in TYPES:
        cause = "is missing" if name is None else f"{repr(name)[:100]} is unknown"
        raise PackageError(CONFIG, f"type {cause}; the choices are {', '.join(TYPES)}")
    return TYPES[name](root, document, catalog)
