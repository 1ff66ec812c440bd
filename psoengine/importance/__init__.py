"""How much each parameter moves the objective."""

from psoengine.importance.shares import Importance, parameter_importance

__all__ = ["Importance", "parameter_importance"]
