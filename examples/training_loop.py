"""A training loop on scikit-learn's digits. Only the lines that mention `trial` are there for the tuner."""

import pickle

from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

EPOCHS = 30

# A worker imports this module once, so the data is loaded once.
images, digits = load_digits(return_X_y=True)
x, x_valid, y, y_valid = train_test_split(images / 16, digits, stratify=digits, random_state=0)


def train(params, trial):
    if trial.checkpoint:
        model = pickle.loads(trial.checkpoint)
    else:
        model = MLPClassifier(
            [params["width"]],
            learning_rate_init=params["learning_rate"],
            alpha=params["l2"],
            batch_size=params["batch_size"],
            random_state=0,
        )
    for epoch in range(trial.step, EPOCHS):
        model.partial_fit(x, y, classes=range(10))
        trial.report(validation_loss(model))
        if epoch % 10 == 9:
            trial.save_checkpoint(pickle.dumps(model))
    return validation_loss(model)


def validation_loss(model):
    return log_loss(y_valid, model.predict_proba(x_valid))
