"""Names for the arrays that this package passes around."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Rows = NDArray[Any]
"""Positions of rows in a table."""
