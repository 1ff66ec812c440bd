"""Job-shop scheduling. Each item of the order gives one job its next turn, so every order is a schedule."""

import random


class JobShop:
    """Each job is a list of (machine, duration), one for every machine."""

    def __init__(self, jobs):
        self.jobs = jobs

    def makespan(self, params):
        machines = len(self.jobs[0])
        turns = [iter(job) for job in self.jobs]
        ready = [0] * len(self.jobs)
        booked = [[] for _ in range(machines)]
        for item in params["order"]:
            job = item // machines
            machine, duration = next(turns[job])
            # Take the machine's earliest gap that is long enough.
            start, place = ready[job], 0
            for begins, ends in booked[machine]:
                if start + duration <= begins:
                    break
                start, place = max(start, ends), place + 1
            ready[job] = start + duration
            booked[machine].insert(place, (start, ready[job]))
        return max(ready)


draw = random.Random(0)
made_up = [[(machine, draw.randint(1, 10)) for machine in draw.sample(range(6), 6)] for _ in range(6)]
makespan = JobShop(made_up).makespan
