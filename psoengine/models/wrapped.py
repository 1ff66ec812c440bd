"""Estimators as a study fits them, where scikit-learn's class alone is not enough. `/best` names these.

Each takes the arguments of the class that it wraps.
"""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from psoengine.models.learner import calibrated


def scaled_mlp_regressor(**settings: Any) -> Any:
    return TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())


def scaled_svr(**settings: Any) -> Any:
    return TransformedTargetRegressor(SVR(**settings), transformer=StandardScaler())


def calibrated_svc(**settings: Any) -> Any:
    return calibrated(SVC(**settings))
