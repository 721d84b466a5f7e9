"""An authenticating proxy that leads only to the mirror, also over HTTPS under a private CA."""

import base64
import http.client
import shutil
import socket
import socketserver
import ssl
from contextlib import ExitStack, closing
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

from . import relay
from .cache import cached
from .host import Host
from .mirror import MIRROR_NAME, Mirror
from .mirror.server import serving, web_server
from .shell import run

CREDENTIALS = "lab:proxy-secret"
PORT = 3128


class Proxy(ExitStack):
    """It listens on a unix socket, which a container without a network relays to its own loopback."""

    url = f"http://{CREDENTIALS}@127.0.0.1:{PORT}"
    mirror_url = f"https://{MIRROR_NAME}"
    container_boot = f"python3 /run/relay.py {PORT} /run/proxy.socket &"

    def __init__(self, mirror: Mirror, unix_socket: Path) -> None:
        super().__init__()
        self._mirror = mirror
        self._socket = unix_socket
        self.ca_certificate = cached("certificates", _issue_certificates, MIRROR_NAME) / "ca.crt"
        self.container_options = (
            f"--volume={relay.__file__}:/run/relay.py:ro",
            f"--volume={unix_socket}:/run/proxy.socket",
        )

    def __enter__(self) -> "Proxy":
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*(self.ca_certificate.with_name(name) for name in ("server.crt", "server.key")))
        https = web_server(self._mirror.root, self._mirror.log)
        https.socket = tls.wrap_socket(https.socket, server_side=True)
        self.enter_context(serving(https))
        self.enter_context(serving(_Server(self._socket, self._mirror.port, https.server_port)))
        return self

    def configure(self, host: Host) -> None:
        """Tell a host of the proxy and the CA, as its administrator would."""
        host.put("/usr/local/share/ca-certificates/lab.crt", self.ca_certificate)
        host.run("update-ca-certificates")
        schemes = ("http", "https")
        host.put("/etc/environment", "".join(f"{scheme}_proxy={self.url}\n" for scheme in schemes))
        apt_settings = "".join(f'Acquire::{scheme}::Proxy "{self.url}";\n' for scheme in schemes)
        host.put("/etc/apt/apt.conf.d/80proxy", apt_settings)


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path: Path, http_port: int, https_port: int) -> None:
        super().__init__(str(path), _Handler)
        self.http_port, self.https_port = http_port, https_port


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        if self._admits(self.path == f"{MIRROR_NAME}:443"):
            with socket.create_connection(("127.0.0.1", self.server.https_port)) as mirror:
                self._answer(HTTPStatus.OK, {})
                relay.relay(self.connection, mirror)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if self._admits(url.netloc == MIRROR_NAME):
            with closing(http.client.HTTPConnection("127.0.0.1", self.server.http_port)) as mirror:
                mirror.request("GET", url.path)
                response = mirror.getresponse()
                self._answer(response.status, {**response.headers, "Connection": "close"})
                shutil.copyfileobj(response, self.wfile)

    def _admits(self, is_for_mirror: bool) -> bool:
        if self.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(CREDENTIALS.encode()).decode()}":
            challenge = {"Proxy-Authenticate": 'Basic realm="lab"', "Content-Length": "0"}
            challenge["Connection"] = "close"  # or curl sends its password down this connection
            self._answer(HTTPStatus.PROXY_AUTHENTICATION_REQUIRED, challenge)
            return False
        if not is_for_mirror:
            self._answer(HTTPStatus.FORBIDDEN, {"Content-Length": "0"})
        return is_for_mirror

    def _answer(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_) -> None:
        """What gets through is in the mirror's log."""


def _issue_certificates(folder: Path, server_name: str) -> None:
    def issue(name: str, subject: str, *options: str) -> None:
        run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "3650"),
            *("-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", f"/CN={subject}", *options),
            cwd=folder,
        )

    issue("ca", "Test bed CA", "-addext", "keyUsage=critical,keyCertSign")
    issue(
        *("server", server_name, "-CA", "ca.crt", "-CAkey", "ca.key"),
        *("-addext", f"subjectAltName=DNS:{server_name}", "-addext", "basicConstraints=CA:FALSE"),
    )
