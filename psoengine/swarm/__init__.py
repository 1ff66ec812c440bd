"""The ask/tell engine: numpy and scipy, no I/O, no clock."""

from psoengine.swarm.records import Best, Result, Trial, Verdict
from psoengine.swarm.swarm import Swarm

__all__ = ["Best", "Result", "Swarm", "Trial", "Verdict"]
