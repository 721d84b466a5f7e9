"""A web server for a folder, with a request log."""

import functools
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, *args, log: Path, **kwargs) -> None:
        self._log = log
        super().__init__(*args, **kwargs)

    def send_head(self):
        # A test can publish twice within the one second that this header resolves.
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def log_request(self, code="-", size="-") -> None:
        with self._log.open("a") as log:
            print(int(code), self.path, file=log)

    def log_error(self, *_) -> None:
        """The request log has the status."""


def web_server(folder: Path, log: Path) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=folder, log=log))


@contextmanager
def serving(server: socketserver.BaseServer) -> Iterator[None]:
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
