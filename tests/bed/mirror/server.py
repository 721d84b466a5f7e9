"""A web server for a folder, with a request log and the troubles of a real mirror."""

import base64
import functools
import re
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Conduct:
    """A test can change these at any time. `missing` and `stalling` are patterns for paths."""

    login: str | None = None  # user:password
    missing: str | None = None
    stalling: str | None = None
    stalls_midway: bool = False


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, *args, log: Path, conduct: Conduct, **kwargs) -> None:
        self._log, self._conduct = log, conduct
        super().__init__(*args, **kwargs)

    def send_head(self):
        login, missing, stalling, stalls_midway = vars(self._conduct).values()
        if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if missing and re.search(missing, self.path):
            return self.send_error(404)
        if stalling and re.search(stalling, self.path):
            self.log_request(0)
            if stalls_midway:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n" + bytes(1000))
            self.close_connection = True
            self.rfile.read()  # Until the client gives up.
            return None
        # A test can publish twice within the one second that this header resolves.
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def log_request(self, code="-", size="-") -> None:
        with self._log.open("a") as log:
            print(int(code), self.path, file=log)

    def log_error(self, *_) -> None:
        """The request log has the status."""


def web_server(folder: Path, log: Path, conduct: Conduct | None = None) -> ThreadingHTTPServer:
    handler = functools.partial(_Handler, directory=folder, log=log, conduct=conduct or Conduct())
    return ThreadingHTTPServer(("127.0.0.1", 0), handler)


@contextmanager
def serving(server: socketserver.BaseServer) -> Iterator[None]:
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
