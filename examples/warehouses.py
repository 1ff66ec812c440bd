"""Allocating customers to warehouses. Going over capacity is a metric, which the study constrains."""

import math
import random


class Allocation:
    """A made-up region, whose warehouses together hold a tenth more than its customers need."""

    def __init__(self, seed, warehouses=4, customers=30):
        draw = random.Random(seed)
        places = [(draw.uniform(0, 100), draw.uniform(0, 100)) for _ in range(warehouses + customers)]
        self.demands = [draw.randint(5, 30) for _ in range(customers)]
        self.costs = [
            [demand * math.dist(customer, site) for site in places[:warehouses]]
            for customer, demand in zip(places[warehouses:], self.demands, strict=True)
        ]
        self.capacities = [math.ceil(1.1 * sum(self.demands) / warehouses)] * warehouses

    def cost(self, params):
        total, room = 0.0, list(self.capacities)
        for customer, warehouse in enumerate(params["warehouse"]):
            total += self.costs[customer][warehouse]
            room[warehouse] -= self.demands[customer]
        return {"value": total, "overload": sum(-left for left in room if left < 0)}


cost = Allocation(seed=0).cost
