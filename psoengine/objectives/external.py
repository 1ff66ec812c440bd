"""No worker evaluates an external study: its caller asks for trials and tells their results."""

from psoengine.errors import InputError
from psoengine.objectives.base import Objective, Setup


def build(setup: Setup) -> Objective:
    raise InputError("an external study runs on no worker: ask for its trials and tell their results")
