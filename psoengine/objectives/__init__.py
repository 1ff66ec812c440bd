"""One module per objective kind, named after it; `base` says what each offers."""

from importlib import import_module
from types import ModuleType


def module_for(kind: str) -> ModuleType:
    """Import a kind on first use, so that a formula's worker never loads scikit-learn."""
    return import_module(f"{__name__}.{kind}")
