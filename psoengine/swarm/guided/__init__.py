"""The swarm for costly trials: a particle imagines many moves, and a guide picks the one to pay for."""

from psoengine.swarm.guided.strategy import GuidedSwarm as build

__all__ = ["build"]
