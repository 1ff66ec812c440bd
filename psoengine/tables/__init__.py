"""From a user's file to a typed data frame."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psoengine.tables.builtin import builtin_table
    from psoengine.tables.frames import conform
    from psoengine.tables.reader import read_table
    from psoengine.tables.table import Column, Table, narrow

__all__ = ["Column", "Table", "builtin_table", "conform", "narrow", "read_table"]

# Loaded on first use, so that `export` and `limits` do not wait for pandas.
_MODULES = {"builtin_table": "builtin", "conform": "frames", "read_table": "reader"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'table')}"), name)
