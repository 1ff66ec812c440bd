"""Spaces and a loop that the swarm's tests share."""

from collections import deque

MIXED = {
    "rate": {"type": "float", "low": 1e-5, "high": 0.1, "log": True},
    "units": {"type": "int", "low": 4, "high": 512, "log": True},
    "solver": {"type": "categorical", "choices": ["adam", "sgd", None, [1, 2]]},
    "momentum": {"type": "float", "low": 0, "high": 0.9, "step": 0.1, "when": "solver == 'sgd'"},
    "flags": {"type": "binary", "size": 2},
    "order": {"type": "permutation", "size": 4},
    "shares": {"type": "simplex", "size": 3},
}


def mixed_loss(params):
    return params["rate"] + params["shares"][0] + params["order"][0] - params.get("momentum", 0)


def box(names, low=0, high=1, kind="float"):
    return {name: {"type": kind, "low": low, "high": high} for name in names}


def drive(swarm, objective, in_flight=1):
    """Run a swarm to its end, and return the params of its trials."""
    flying, history = deque(), []
    while True:
        flying.extend(swarm.ask_many(in_flight - len(flying)))
        if not flying:
            return history
        trial = flying.popleft()
        history.append(trial.params)
        swarm.tell(trial, objective(trial.params))
