"""The built-in estimators: their classes, default spaces, and settings worth trying first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from psoengine.spec.plain import Params

Definitions = dict[str, dict[str, Any]]
Style = Literal["scaled", "trees"]

UNSEEDED = (
    "sklearn.svm.SVR",
    "sklearn.neighbors.KNeighborsClassifier",
    "sklearn.neighbors.KNeighborsRegressor",
)
"""The classes that take no `random_state`."""


@dataclass(frozen=True)
class Shape:
    """The size of what one fit sees."""

    rows: int
    columns: int
    classes: int
    """0 for regression."""


@dataclass(frozen=True)
class Family:
    classifier: str
    regressor: str
    preprocessing: Style
    space: Callable[[Shape], Definitions]
    starts: Callable[[Shape], list[Params]]
    """Likeliest to win first. A setting that one leaves out takes the estimator's default."""
    most_rows: float = float("inf")
    """Beyond this `auto` leaves the family out: too slow for what it is likely to give."""
    scales_target: bool = False
    presets: Params = field(default_factory=dict)
    """Settings that hold unless the study gives others."""
    rate: str | None = None
    """The step size of a family that learns in `max_iter` rounds."""

    def path(self, classes: int) -> str:
        return self.classifier if classes else self.regressor


def _floats(low: float, high: float, log: bool = True) -> dict[str, Any]:
    return {"type": "float", "low": low, "high": high, "log": log}


def _ints(low: int, high: int, log: bool = True) -> dict[str, Any]:
    return {"type": "int", "low": low, "high": high, "log": log}


def _choices(*choices: Any) -> dict[str, Any]:
    return {"type": "categorical", "choices": list(choices)}


def _within(low: int, value: float, high: int) -> int:
    return int(min(max(value, low), high))


def _mlp_space(shape: Shape) -> Definitions:
    # Bounds follow the rows, so that no fit takes more than some tens of thousands of steps.
    smallest_batch = _within(32, shape.rows / 100, 512)
    return {
        "layers": _ints(1, 3, log=False),
        "width": _ints(8, 128 if shape.rows < 2_000 else 256),
        "activation": _choices("relu", "tanh"),
        "learning_rate_init": _floats(3e-4, 3e-2),
        "alpha": _floats(1e-5, 10),
        "batch_size": _ints(smallest_batch, max(256, 4 * smallest_batch)),
        "max_iter": _ints(_within(3, 1e5 / shape.rows, 10), _within(30, 1.5e6 / shape.rows, 300)),
    }


def _mlp_starts(shape: Shape) -> list[Params]:
    # The penalty is divided by the batch's size, not the table's, so a larger table needs a smaller one.
    clean = {"layers": 2, "width": 128, "learning_rate_init": 3e-3, "alpha": 30 / shape.rows}
    noisy = {"layers": 1, "width": 64, "learning_rate_init": 3e-3, "alpha": 1_000 / shape.rows}
    epochs = _within(5, 4e5 / shape.rows, 100)
    starts = [{**start, "batch_size": 128, "max_iter": epochs} for start in (noisy, clean)]
    return starts[::-1] if shape.classes > 6 or not shape.classes else starts


def _boosting_space(shape: Shape) -> Definitions:
    return {
        "learning_rate": _floats(0.02, 0.4),
        "max_iter": _ints(20, 300 if shape.rows < 2_000 else 600),
        "max_leaf_nodes": _ints(3, _within(31, shape.rows / 40, 255)),
        "min_samples_leaf": _ints(2, _within(20, shape.rows / 10, 200)),
        "l2_regularization": _floats(1e-3, 30),
        "max_features": _floats(0.1, 1, log=False),
    }


def _boosting_starts(shape: Shape) -> list[Params]:
    leaves = _within(4, shape.rows**0.5 / 4, 63)
    modest = {"max_iter": 60, "max_leaf_nodes": leaves, "l2_regularization": 1.0, "max_features": 0.4}
    long = {"max_iter": 250, "max_leaf_nodes": 2 * leaves, "min_samples_leaf": 10, "max_features": 0.3}
    # A long fit to a large table could take all of a short study. The guide gets there if there is time.
    is_large = shape.rows * (shape.classes if shape.classes > 2 else 1) > 100_000
    return [modest, {}] if is_large else [modest, {**modest, **long}, {}]


def _forest_space(shape: Shape) -> Definitions:
    return {
        "max_features": _floats(0.1, 1, log=False),
        "min_samples_leaf": _ints(1, _within(2, shape.rows / 20, 50)),
    }


def _leaf(shape: Shape) -> int:
    # Tiny leaves give a class no chance at all now and then, which log loss punishes without limit.
    return 4 if shape.classes else 2


def _forest_starts(shape: Shape) -> list[Params]:
    return [{"max_features": 0.3 if shape.classes else 0.5, "min_samples_leaf": _leaf(shape)}]


def _svm_space(shape: Shape) -> Definitions:
    space = {"C": _floats(0.03, 300), "gamma": _floats(0.01 / shape.columns, 10 / shape.columns)}
    return space if shape.classes else {**space, "epsilon": _floats(0.01, 0.5)}


def _knn_space(shape: Shape) -> Definitions:
    return {
        "n_neighbors": _ints(1, _within(1, shape.rows / 2, 100)),
        "weights": _choices("uniform", "distance"),
        "p": _choices(1, 2),
    }


FAMILIES = {
    "linear": Family(
        "sklearn.linear_model.LogisticRegression",
        "sklearn.linear_model.Ridge",
        "scaled",
        lambda shape: {"C": _floats(1e-3, 1e3)} if shape.classes else {"alpha": _floats(1e-3, 1e4)},
        lambda shape: [{"C": 0.3, "alpha": 3.0}],
    ),
    "gradient_boosting": Family(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "sklearn.ensemble.HistGradientBoostingRegressor",
        "trees",
        _boosting_space,
        _boosting_starts,
        # Its own validation split would ignore groups and time, and `max_iter` is searched instead.
        presets={"early_stopping": False},
        rate="learning_rate",
    ),
    "mlp": Family(
        "sklearn.neural_network.MLPClassifier",
        "sklearn.neural_network.MLPRegressor",
        "scaled",
        _mlp_space,
        _mlp_starts,
        rate="learning_rate_init",
        scales_target=True,
    ),
    "extra_trees": Family(
        "sklearn.ensemble.ExtraTreesClassifier",
        "sklearn.ensemble.ExtraTreesRegressor",
        "trees",
        _forest_space,
        lambda shape: [{"max_features": 0.6 if shape.classes else 0.8, "min_samples_leaf": _leaf(shape)}],
        most_rows=30_000,
    ),
    "random_forest": Family(
        "sklearn.ensemble.RandomForestClassifier",
        "sklearn.ensemble.RandomForestRegressor",
        "trees",
        _forest_space,
        _forest_starts,
        most_rows=10_000,
    ),
    "svm": Family(
        "sklearn.svm.SVC",
        "sklearn.svm.SVR",
        "scaled",
        _svm_space,
        lambda shape: [{"C": 3.0, "gamma": 0.5 / shape.columns}],
        most_rows=3_000,
        scales_target=True,
    ),
    "knn": Family(
        "sklearn.neighbors.KNeighborsClassifier",
        "sklearn.neighbors.KNeighborsRegressor",
        "scaled",
        _knn_space,
        lambda shape: [{"n_neighbors": 20, "weights": "distance", "p": 1}],
        most_rows=5_000,
    ),
}
