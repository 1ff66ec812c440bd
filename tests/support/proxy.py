"""A network between a worker and its server that a test can break."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.is_cut = False
        self.replies_to_lose = {}
        """How many more replies to lose, by a part of the request's path."""
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._port))
                doomed = threading.Event()
                for ends in ((near, far, doomed, True), (far, near, doomed, False)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, doomed, is_request):
        with suppress(OSError), source:
            while (data := source.recv(2**16)) and not self.is_cut and (is_request or not doomed.is_set()):
                for path, left in self.replies_to_lose.items():
                    if is_request and left and path.encode() in data.partition(b"\r\n")[0]:
                        self.replies_to_lose[path] -= 1
                        doomed.set()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
