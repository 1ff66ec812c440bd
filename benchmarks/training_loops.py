"""Real training loops that are quick enough to repeat. Each yields its validation score after every step."""

from functools import cache, partial

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split


def _range(kind, low, high, log=True):
    return {"type": kind, "low": low, "high": high, "log": log}


@cache
def _rows(name):
    x, y = {
        "digits": lambda: datasets.load_digits(return_X_y=True),
        "friedman": lambda: datasets.make_friedman1(1600, noise=1, random_state=0),
        "clusters": lambda: datasets.make_classification(
            1600, 30, n_informative=10, n_classes=4, flip_y=0.05, random_state=0
        ),
    }[name]()
    x = ((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)).clip(-5, 5).astype(np.float32)
    y = (y - y.mean()) / y.std() if name == "friedman" else y
    return train_test_split(x, y, test_size=0.5, random_state=0)


def _softmax(signals):
    shares = np.exp(signals - signals.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def perceptron(rows, score, params, epochs=30, anneal=False):
    """One hidden layer of rectifiers, by stochastic gradient descent with momentum."""
    x, x_valid, y, y_valid = _rows(rows)
    link = (lambda signals: signals) if score == "squared" else _softmax
    goals = (y[:, None] if score == "squared" else np.eye(y.max() + 1)[y]).astype(np.float32)
    draw, width, size = np.random.default_rng(0), params["width"], params["batch_size"]
    shapes = [(x.shape[1], width), (width, goals.shape[1])]
    first, second = (draw.normal(0, params["spread"] / a**0.5, (a, b)).astype(np.float32) for a, b in shapes)
    weights = [first, second, np.zeros(width, np.float32), np.zeros(goals.shape[1], np.float32)]
    speeds = [np.zeros_like(each) for each in weights]

    def forward(inputs):
        hidden = np.maximum(inputs @ weights[0] + weights[2], 0)
        return hidden, link(hidden @ weights[1] + weights[3])

    for epoch in range(epochs):
        rate = params["rate"] * (1 - epoch / epochs if anneal else 1)
        with np.errstate(all="ignore"):
            for batch in np.array_split(draw.permutation(len(x)), len(x) // size):
                hidden, outputs = forward(x[batch])
                late = (outputs - goals[batch]) / len(batch)
                early = (late @ weights[1].T) * (hidden > 0)
                slopes = [x[batch].T @ early, hidden.T @ late, early.sum(axis=0), late.sum(axis=0)]
                for each, speed, slope in zip(weights, speeds, slopes, strict=True):
                    speed *= params["momentum"]
                    speed -= rate * (slope + params["l2"] * each)
                    each += speed
            outputs = forward(x_valid)[1]
            if score == "squared":
                result = np.mean((outputs[:, 0] - y_valid) ** 2)
            elif score == "log":
                result = -np.log(outputs[np.arange(len(y_valid)), y_valid] + 1e-9).mean()
            else:
                result = np.mean(outputs.argmax(axis=1) != y_valid)
        yield float(result)


def boosting(rows, params, rounds=60):
    import lightgbm

    x, x_valid, y, y_valid = _rows(rows)
    y, y_valid, loss = (y, y_valid, "l2") if rows == "friedman" else (y % 2, y_valid % 2, "binary")
    settings = {
        "objective": loss,
        "verbose": -1,
        "num_threads": 1,
        "max_bin": 31,
        "force_col_wise": True,
        **params,
    }
    train = lightgbm.Dataset(x, y, params=settings)
    booster = lightgbm.Booster(settings, train)
    booster.add_valid(train.create_valid(x_valid, y_valid, params=settings), "valid")
    for _ in range(rounds):
        booster.update()
        yield booster.eval_valid()[0][2]


_PERCEPTRON = {
    "rate": _range("float", 1e-4, 1),
    "momentum": _range("float", 0, 0.99, log=False),
    "l2": _range("float", 1e-6, 0.1),
    "spread": _range("float", 0.03, 3),
    "width": _range("int", 8, 128),
    "batch_size": _range("int", 32, 256),
}
_BOOSTING = {
    "learning_rate": _range("float", 0.005, 1),
    "num_leaves": _range("int", 2, 64),
    "min_data_in_leaf": _range("int", 1, 100),
    "lambda_l2": _range("float", 1e-3, 100),
    "feature_fraction": _range("float", 0.2, 1, log=False),
}

LOOPS = {
    "digits-log-loss": (_PERCEPTRON, partial(perceptron, "digits", "log")),
    "clusters-error-annealed": (_PERCEPTRON, partial(perceptron, "clusters", "error", anneal=True)),
    "friedman-boosting": (_BOOSTING, partial(boosting, "friedman")),
    "friedman-squared-error": (_PERCEPTRON, partial(perceptron, "friedman", "squared", epochs=50)),
    "clusters-log-loss-annealed": (_PERCEPTRON, partial(perceptron, "clusters", "log", anneal=True)),
    "digits-boosting": (_BOOSTING, partial(boosting, "digits")),
}
"""The stopping rule was chosen on the first three."""
