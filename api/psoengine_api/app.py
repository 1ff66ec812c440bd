"""The FastAPI application."""

import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning

from psoengine_api.access import AccessMiddleware
from psoengine_api.admission import Admission
from psoengine_api.dashboard import serving
from psoengine_api.insights.weighing import Weigher
from psoengine_api.metrics import Metrics, TimingMiddleware
from psoengine_api.openapi import document_api
from psoengine_api.problems import explain_errors
from psoengine_api.routes import datasets, insights, live, operations, studies, trials, worker
from psoengine_api.service import Service
from psoengine_api.watch import Watch

# Most of these only wait their turn at a study. With few, one busy study would take them all.
_REQUEST_THREADS = 1_000


def create_app(service: Service) -> FastAPI:
    dispatcher = None
    if service.settings.broker_url:
        from psoengine_api.dispatch import Dispatcher  # only a server with a broker pays for Celery

        dispatcher = Dispatcher(service.settings.broker_url, service.roster, service.keeper)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = _REQUEST_THREADS
        with service.sweeping(), service.running(dispatcher.run) if dispatcher else nullcontext():
            yield

    # FastAPI hides this false alarm about its own aliases, but not from models that are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="psoengine",
        version=version("psoengine"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    app.state.admission = Admission(service.desk)
    app.state.watch = Watch(service.studies)
    app.state.weigher = Weigher()
    app.state.open_waits = 0
    app.state.metrics = Metrics(service, dispatcher)
    # Routes are tried in order, so the busiest come first.
    for module in (worker, live, studies, trials, insights, datasets, operations):
        app.include_router(module.router, prefix="/api/v1")
    app.include_router(operations.root)
    app.include_router(serving.router)
    explain_errors(app)
    document_api(app)
    app.add_middleware(AccessMiddleware, settings=service.settings, tokens=service.tokens)
    app.add_middleware(TimingMiddleware, metrics=app.state.metrics)
    return app
