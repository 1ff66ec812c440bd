"""Prometheus metrics. Those about work are read from the database, so every server gives the same."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from psoengine_api.service import Service

if TYPE_CHECKING:
    from psoengine_api.dispatch import Dispatcher


class Metrics(Collector):
    def __init__(self, service: Service, dispatcher: "Dispatcher | None") -> None:
        self._service = service
        self._dispatcher = dispatcher
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "psoengine_request_seconds", "Time to answer", ["operation", "status"], registry=self._registry
        )

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        service = self._service
        trials: Counter[tuple[str, ...]] = Counter()
        # A queue with nothing waiting shows 0, so that an autoscaler can scale down on it.
        waiting: Counter[tuple[str, ...]] = Counter({("default",): 0})
        slots: Counter[tuple[str, ...]] = Counter()
        for queue, counts in service.studies.counts_by_queue():
            trials.update({(queue, state): count for state, count in counts.items()})
            waiting[queue,] += 0
        for demand in service.roster.work():
            waiting[demand.queue,] += demand.claimable
        for worker in service.roster.alive():
            slots.update({(queue,): worker.slots for queue in worker.queues})
        states: dict[tuple[str, ...], int] = {
            (state,): count for state, count in service.studies.count_by_state()
        }
        yield _gauge("waiting_trials", "Trials that could start now", ["queue"], waiting)
        yield _gauge("worker_slots", "Slots of live workers", ["queue"], slots)
        yield _gauge("trials", "Trials of all stored studies", ["queue", "state"], trials)
        yield _gauge("studies", "Stored studies", ["state"], states)
        if self._dispatcher:
            yield _gauge(
                "dispatch_up", "1 while tasks can be published", [], {(): not self._dispatcher.fault}
            )


def _gauge(
    name: str, text: str, labels: list[str], values: Mapping[tuple[str, ...], int]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"psoengine_{name}", text, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family


class TimingMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._requests = metrics.requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", "other")
                self._requests.labels(operation, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, timed_send)
