"""Copy bytes between sockets. As a script in a container: `relay.py PORT UNIX_SOCKET`."""

import contextlib
import select
import socket
import socketserver
import sys


def relay(one: socket.socket, other: socket.socket) -> None:
    """Return when either side closes."""
    peers = {one: other, other: one}
    with contextlib.suppress(ConnectionError):
        while True:
            for source in select.select(list(peers), [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                peers[source].sendall(data)


class _ToUnixSocket(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with socket.socket(socket.AF_UNIX) as upstream:
            upstream.connect(sys.argv[2])
            relay(self.request, upstream)


if __name__ == "__main__":
    socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), _ToUnixSocket).serve_forever()
