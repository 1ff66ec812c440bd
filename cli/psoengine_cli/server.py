"""Runs the API on uvicorn, with local slots beside it if asked."""

import gc
import signal
import socket
import sys
from contextlib import ExitStack
from types import FrameType

import uvicorn

from psoengine.errors import InputError
from psoengine.settings import Settings
from psoengine_api.access import admin_token
from psoengine_api.app import create_app
from psoengine_api.service import Service
from psoengine_worker.crew import GRACE_SECONDS, Crew, Options

_KEEP_ALIVE_SECONDS = 75  # longer than clients keep a connection, so that they are the ones to close it


def run_server(settings: Settings, host: str, port: int, local: Options | None) -> None:
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        service = stack.enter_context(Service(settings))
        app = create_app(service)
        crew = stack.enter_context(Crew(service.desk, local)) if local else None

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                app.state.watch.closing = True
                if crew:
                    crew.link.stop(GRACE_SECONDS)
                super().handle_exit(sig, frame)

        # uvicorn raises the signal again when it is done, which must not cut the clean-up short.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: None)
        if crew:
            crew.work_locally(service.desk.wait_for_work)
        _announce(settings, host, listener.getsockname()[1], local)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        # Stalls that a poll would feel: the collector walking every object every few seconds, and a thread
        # keeping the interpreter for its default 5 ms each time that the poll wants it back.
        gc.freeze()
        gc.set_threshold(10_000, 10, 50)
        sys.setswitchinterval(0.0005)
        Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}; choose another --port") from None


def _announce(settings: Settings, host: str, port: int, local: Options | None) -> None:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    token = admin_token(settings)
    settings.url_file.write_text(url)
    # Output that is not a terminal ends up in a log, which must hold no token.
    link = (
        f"{url}/#token={token}"
        if sys.stdout.isatty()
        else f"{url}/ (`psoengine dashboard` prints a link that signs in)"
    )
    slots = [f"{local.slots} local slots"] if local else []
    slots += ["Celery workers"] if settings.broker_url else []
    print(
        f"Dashboard: {link}\nHome:      {settings.home}\nTrials:    {' and '.join(slots) or 'no workers'}",
        flush=True,
    )
