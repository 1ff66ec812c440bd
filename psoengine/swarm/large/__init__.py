"""The swarm for cheap objectives and large budgets."""

from psoengine.swarm.decomposition import DecompositionSwarm
from psoengine.swarm.large.strategy import LargeSwarm
from psoengine.swarm.strategy import Problem, Strategy


def build(problem: Problem) -> Strategy:
    return DecompositionSwarm(problem) if problem.objective_count > 1 else LargeSwarm(problem)
