import json

import pytest

from judgeline.toolchains import installation
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.workshop import Workshop


@pytest.fixture
def gcc_folder(catalog):
    return installation.install(catalog.get("c11-gcc").environment)


@pytest.fixture
def workshop_with(sandbox, blobs, tmp_path):
    """A workshop for an operator's file with these sections. All share one build cache."""

    def make(**sections):
        file = tmp_path / "toolchains.yaml"
        file.write_text(json.dumps(sections, default=str))
        return Workshop(sandbox, Catalog.load(file), blobs, tmp_path / "workshop")

    return make
