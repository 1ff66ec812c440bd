"""The Celery worker. Its pool is threads, since objectives run in evaluators that a slot can kill."""

import socket

from celery import Celery, signals

from psoengine.broker import TASK, celery_settings
from psoengine_worker.crew import GRACE_SECONDS, Crew

_TASK_SECONDS = 5.0


def create_app(broker_url: str, crew: Crew) -> Celery:
    app = Celery("psoengine")
    app.conf.update(celery_settings(broker_url), worker_redirect_stdouts=False)

    def work() -> None:
        crew.work_for(_TASK_SECONDS)

    app.task(name=TASK)(work)
    return app


def run(broker_url: str, crew: Crew) -> int:
    """Work until told to stop, and return the exit status."""
    app, info = create_app(broker_url, crew), crew.link.info
    signals.setup_logging.connect(lambda **_: None, weak=False)  # any receiver keeps our handlers in place
    signals.worker_shutting_down.connect(lambda **_: crew.link.stop(GRACE_SECONDS), weak=False)
    with crew:
        worker = app.Worker(
            hostname=f"psoengine-{info.id}@{socket.gethostname()}",
            pool="threads",
            concurrency=info.slots,
            queues=info.queues,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker.start()
    return int(worker.exitcode or 0)
