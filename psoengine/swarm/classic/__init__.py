"""The textbook particle swarm, as parts that combine."""

from psoengine.errors import InputError
from psoengine.swarm.classic.strategy import ClassicSwarm
from psoengine.swarm.strategy import Problem, Strategy

_MOST_CELLS = 2_000_000  # the state holds three such arrays, and is saved with every result


def build(problem: Problem) -> Strategy:
    settings, dimensions = problem.settings, problem.space.dimensions
    if problem.objective_count > 1:
        field = settings.classic_changes[0] if settings.strategy == "auto" else "strategy"
        raise InputError("the classic swarm takes one objective, not several", f"swarm.{field}")
    if settings.size * dimensions > _MOST_CELLS:
        rule = f"with {dimensions:,} values in the space it can be at most {_MOST_CELLS // dimensions:,}"
        raise InputError(rule, "swarm.size")
    if settings.initialization == "around_start" and not problem.start_count:
        raise InputError("around_start needs at least one point in `start`", "swarm.initialization")
    return ClassicSwarm(problem)
