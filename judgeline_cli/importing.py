"""Importing a command's code quickly."""

import gc
import importlib
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Hides a module's lasting objects from the collector.

    Walking them again and again costs a quarter of a stage's start, and most of its exit.
    """
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()
