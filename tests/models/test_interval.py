"""The test score's interval holds the true score about as often as it says."""

import numpy as np
import pytest

from psoengine.models import interval
from psoengine.models.scoring import Scorer


def test_few_groups_are_covered(monkeypatch):
    monkeypatch.setattr(interval, "_MOST_RESAMPLES", 100)
    generator, groups, covered = np.random.default_rng(0), np.arange(40) // 10, 0
    for seed in range(100):
        errors = 0.8 * generator.normal(size=4)[groups] + 0.6 * generator.normal(size=40)
        low, high = interval.interval(
            Scorer("neg_root_mean_squared_error", 0), errors, 0 * errors, groups, seed
        )
        covered += low <= -1 <= high <= 0
    assert covered >= 88


@pytest.mark.parametrize("name", ["recall", "roc_auc", "accuracy"])
def test_a_few_faultless_positives_prove_little(monkeypatch, name):
    monkeypatch.setattr(interval, "_MOST_RESAMPLES", 100)
    y = np.repeat([1, 0], [4, 26])
    response = np.linspace(1, -1, 30) if name == "roc_auc" else y
    low, high = interval.interval(Scorer(name, 2), y, response, np.arange(30), 0)
    assert 0.3 < low < 0.95 and high == 1


def test_many_rows_give_the_usual_width():
    y = np.arange(1000) % 2
    predicted = np.where(np.arange(1000) < 200, 1 - y, y)
    assert interval.interval(Scorer("accuracy", 2), y, predicted, np.arange(1000), 0) == pytest.approx(
        (0.775, 0.825), abs=0.005
    )
