"""The quick paths give what scikit-learn's own fits give."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

from psoengine.models import boosting
from psoengine.models.perceptron import quick_adam


def problem(generator, classes):
    inputs = generator.normal(size=(150, 5)).astype(np.float32)
    signal = inputs[:, 0] * inputs[:, 1] + inputs[:, 2]
    return inputs, np.digitize(signal, [0] if classes == 2 else [-1, 0, 1]) if classes else signal


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(18))
def test_quick_adam_fits_the_same_weights(seed):
    generator, classes = np.random.default_rng(seed), (0, 2, 4)[seed % 3]
    inputs, y = problem(generator, classes)
    stock = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=generator.integers(1, 20, generator.integers(0, 4)).tolist(),
        activation=generator.choice(["relu", "tanh", "logistic", "identity"]),
        batch_size=("auto", 32, 149, 500)[seed % 4],
        alpha=10 ** generator.uniform(-5, 1),
        learning_rate_init=10 ** generator.uniform(-3, -1),
        max_iter=20,
        tol=0.01,
        n_iter_no_change=3,
        random_state=seed,
    )
    quick, epochs = clone(stock), []
    with quick_adam(quick, lambda done, planned: epochs.append(done)):
        quick.fit(inputs, y)
    stock.fit(inputs, y)
    assert len(epochs) == quick.n_iter_ == stock.n_iter_
    assert quick.loss_curve_ == pytest.approx(stock.loss_curve_, rel=1e-4)
    for ours, theirs in zip(quick.coefs_ + quick.intercepts_, stock.coefs_ + stock.intercepts_, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert "_fit_stochastic" not in vars(quick)


@pytest.mark.parametrize("seed", range(24))
def test_a_rehearsal_predicts_as_boosting_does(seed):
    generator, classes = np.random.default_rng(seed), (0, 2, 4)[seed % 3]
    inputs, y = problem(generator, classes)
    inputs = inputs.round(seed % 4)
    inputs[::5, seed % 2] = inputs[120::3, 2] = np.nan  # column 2 has gaps only among the scored rows
    stock = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        max_iter=8,
        learning_rate=generator.uniform(0.05, 1),
        max_leaf_nodes=(2, 5, 31, None)[generator.integers(4)],
        max_depth=(1, 3, None)[generator.integers(3)],
        min_samples_leaf=(1, 5, 20, 70)[generator.integers(4)],
        l2_regularization=float(generator.integers(2)),
        max_features=(0.3, 1.0)[generator.integers(2)],
        early_stopping=False,
        random_state=seed,
    )
    assert boosting.can_rehearse(stock, y[:120], classes)
    rehearsal = boosting.Rehearsal(stock, boosting.Binned(inputs[:120], inputs[120:]), y[:120])
    rehearsal.fit()
    stock.fit(inputs[:120], y[:120])
    for method in ("predict", "predict_proba", "decision_function")[: 3 if classes else 1]:
        np.testing.assert_allclose(
            rehearsal.respond([method]), getattr(stock, method)(inputs[120:]), atol=1e-12
        )


@pytest.mark.parametrize(
    "settings", [{"early_stopping": True}, {"class_weight": "balanced"}, {"max_bins": 16}]
)
def test_other_boosting_settings_take_the_stock_fit(settings):
    estimator = HistGradientBoostingClassifier(**{"early_stopping": False, **settings})
    assert not boosting.can_rehearse(estimator, np.array([0, 1]), 2)
