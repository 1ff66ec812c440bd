"""Parameter types, conditions, constraints and the expression language."""

from psoengine.space.space import Space

__all__ = ["Space"]
