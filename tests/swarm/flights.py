"""A loop with many trials in flight, told out of order, that may restart its swarm as it goes."""

import random

from psoengine.swarm import Result


def fly(make_swarm, objective, in_flight, restart_every=0):
    """The swarm at its end, and the params of its trials."""
    swarm, draw, flying, history, step = make_swarm(), random.Random(0), [], [], 0
    while True:
        asked = swarm.ask_many(in_flight - len(flying))
        history += [trial.params for trial in asked]
        if not (flying := flying + asked):
            return swarm, history
        draw.shuffle(flying)
        count, step = draw.randint(1, max(in_flight // 4, 1)), step + 1
        told, flying = flying[:count], flying[count:]
        swarm.tell_many([Result(trial.number, objective(trial.params)) for trial in told])
        if restart_every and step % restart_every == 0:
            state, swarm = swarm.state(), make_swarm()
            swarm.load(state)
            swarm.remember(history)
