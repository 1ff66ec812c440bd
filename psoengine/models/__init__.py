"""From a table to a fitted, honestly assessed model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psoengine.models.prediction import predict_table

__all__ = ["predict_table"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the light modules here do not wait for pandas and scikit-learn.
    if name != "predict_table":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from psoengine.models.prediction import predict_table

    return predict_table
