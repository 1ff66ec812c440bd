"""The language of conditions, constraints and formulas: a small allowed grammar that never reaches `eval`."""

from psoengine.space.expression.expression import Expression

__all__ = ["Expression"]
