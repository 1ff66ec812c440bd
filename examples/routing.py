"""Vehicle routing. The swarm orders the customers, and each order is cut into its best set of trips."""

import math
import random


class Routing:
    """A made-up town. The depot is the last place."""

    def __init__(self, seed, customers=12, capacity=20):
        draw = random.Random(seed)
        places = [(draw.uniform(0, 100), draw.uniform(0, 100)) for _ in range(customers)] + [(50, 50)]
        self.distances = [[math.dist(one, other) for other in places] for one in places]
        self.demands = [draw.randint(1, 9) for _ in range(customers)]
        self.capacity = capacity

    def distance(self, params):
        order, depot = params["order"], self.distances[-1]
        shortest = [0.0] + [math.inf] * len(order)  # to serve the first 0, 1, 2, ... customers
        for first in range(len(order)):
            load, driven, here = 0, shortest[first], depot
            for served, customer in enumerate(order[first:], first + 1):
                load += self.demands[customer]
                if load > self.capacity:
                    break
                driven, here = driven + here[customer], self.distances[customer]
                shortest[served] = min(shortest[served], driven + depot[customer])
        return shortest[-1]


distance = Routing(seed=0).distance
