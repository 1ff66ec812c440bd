"""Hyperparameter tuning with a guided particle swarm."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psoengine.client import Client
    from psoengine.optimize import minimize
    from psoengine.search_cv import SwarmSearchCV
    from psoengine.swarm import Swarm

__all__ = ["Client", "Swarm", "SwarmSearchCV", "minimize"]

# Loaded on first use, so that a client does not wait for scikit-learn.
_MODULES = {"Client": "client", "Swarm": "swarm", "SwarmSearchCV": "search_cv", "minimize": "optimize"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
