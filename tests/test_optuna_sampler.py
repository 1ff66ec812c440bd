import math
import pickle
import statistics

import optuna
import pytest

from psoengine.optuna import SwarmSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def new_study(seed=0, **options):
    return optuna.create_study(sampler=SwarmSampler(seed), **options)


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 2) ** 2 + (trial.suggest_float("y `odd`", -5, 5) + 1) ** 2


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_finds_the_optimum(direction, sign):
    study = new_study(direction=direction)
    study.optimize(lambda trial: sign * bowl(trial), n_trials=35)
    assert abs(study.best_value) < 0.05


def test_same_seed_same_trials_and_the_budget_is_only_a_hint():
    runs = []
    for _ in range(2):
        study = optuna.create_study(sampler=SwarmSampler(3, budget=4))
        study.optimize(bowl, n_trials=14)
        runs.append([trial.params for trial in study.trials])
    assert runs[0] == runs[1]


def test_every_kind_of_distribution_keeps_its_type_and_range():
    def objective(trial):
        assert trial.suggest_int("stepped", 1, 10, step=3) in (1, 4, 7, 10)
        assert type(trial.suggest_int("logged", 1, 1000, log=True)) is int
        assert round(trial.suggest_float("grid", 0, 0.5, step=0.1), 9) in (0, 0.1, 0.2, 0.3, 0.4, 0.5)
        assert trial.suggest_categorical("choice", [None, "a", math.inf]) in (None, "a", math.inf)
        assert trial.suggest_float("constant", 2, 2) == 2
        assert trial.suggest_int("seed", 0, 2**63 - 1) >= 0
        rate = trial.suggest_float("rate", 1e-6, 1, log=True)
        assert 0 <= trial.suggest_float("below_rate", 0, rate) <= rate
        return rate

    study = new_study()
    study.optimize(objective, n_trials=20)
    assert study.best_value < 1e-4


def test_branches_are_learnt_so_that_few_trials_repeat():
    def objective(trial):
        if trial.suggest_categorical("model", ["flat", "tree"]) == "flat":
            return 0
        return trial.suggest_int("depth", 1, 30)

    study = new_study()
    study.optimize(objective, n_trials=20)
    assert len({str(trial.params) for trial in study.trials}) >= 18


def test_goes_on_when_the_space_is_used_up():
    study = new_study()
    study.optimize(lambda trial: trial.suggest_int("n", 0, 4), n_trials=8)
    assert sorted(trial.value for trial in study.trials[:5]) == [0, 1, 2, 3, 4]
    assert len(study.trials) == 8


def test_learns_from_trials_that_it_did_not_propose():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(bowl, n_trials=30)
    study.sampler = SwarmSampler(0)
    study.enqueue_trial({"x": -4.0})
    study.optimize(bowl, n_trials=5)
    study = pickle.loads(pickle.dumps(study))
    study.optimize(bowl, n_trials=5)
    assert study.trials[30].params["x"] == -4
    assert statistics.median(trial.value for trial in study.trials[31:]) < 1


@pytest.mark.parametrize("pruner", [optuna.pruners.MedianPruner(), optuna.pruners.HyperbandPruner(1, 4, 2)])
def test_failures_and_pruning(pruner):
    def objective(trial):
        loss = bowl(trial)
        if trial.params["x"] < -3:
            raise ArithmeticError
        for step in range(4):
            trial.report(loss + 3 - step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    study = new_study(pruner=pruner, study_name="pruned")
    study.optimize(objective, n_trials=35, catch=ArithmeticError)
    assert study.best_value < 0.5


def test_constraints():
    def objective(trial):
        x = trial.suggest_float("x", 0, 10)
        trial.set_constraint("at least 6", 6 - x)
        return x

    study = new_study()
    study.optimize(objective, n_trials=25)
    assert 6 <= study.best_value < 6.2


def test_several_objectives_on_threads():
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        return x + y, x - y

    study = new_study(directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=30, n_jobs=3)
    assert statistics.median(trial.params["y"] for trial in study.best_trials) < 0.1


def test_narrowed_bounds_may_close_a_branch():
    def objective(trial):
        layers = trial.suggest_int("layers", 1, 3 if trial.number < 8 else 2)
        return trial.suggest_float("x", 0, 1) + (trial.suggest_float("third", 0, 1) if layers == 3 else 0)

    study = new_study()
    study.enqueue_trial({"layers": 3})
    study.optimize(objective, 16)
    assert {trial.params["layers"] for trial in study.trials[8:]} <= {1, 2}
