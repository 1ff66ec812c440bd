"""The CPU time of a guided ask as a study grows, and of saving the swarm: python -m benchmarks.ask_time"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from psoengine import Swarm

PARAMETERS = 30
WINDOW = 100  # long enough to hold its share of kernel refits


def main():
    space = {f"x{index}": {"type": "float", "low": -5, "high": 5} for index in range(PARAMETERS)}
    optimum = np.random.default_rng(0).uniform(-4, 4, PARAMETERS)
    swarm = Swarm(space, 2000 + WINDOW, costly=True)
    asks, saves = [], []
    for _ in range(swarm.budget):
        started = time.process_time()
        trial = swarm.ask()
        asks.append(time.process_time() - started)
        shifted = np.array(list(trial.params.values())) - optimum
        swarm.tell(trial, np.sum(shifted**2 - 10 * np.cos(2 * np.pi * shifted)))
        started = time.process_time()
        state = swarm.state()
        saves.append((time.process_time() - started, len(state)))
    for results in (200, 2000):
        ask = np.mean(asks[results : results + WINDOW])
        save, size = np.mean(saves[results : results + WINDOW], axis=0)
        print(
            f"{results:,} results: ask {ask * 1e3:.2f} ms, state {size / 1e3:.0f} kB in {save * 1e3:.2f} ms"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
