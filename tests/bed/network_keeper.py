"""Hold a network namespace open, and carry TCP ports between its loopback and the machine's.

network.py runs this as root. It prints its process id, and then obeys lines such as `expose 2222` until
its input closes.
"""

import contextlib
import ctypes
import os
import socket
import subprocess
import sys
import threading

from relay import relay

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int) -> None:
    if getattr(LIBC, function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function} failed")


def enter(namespace: int) -> None:
    """Move the calling thread alone. A socket stays in the namespace in which it was made."""
    call("setns", namespace, CLONE_NEWNET)


def give_a_way_out(machine: int) -> None:
    """slirp4netns leads to Debian's archive and to PyPI, and lets nothing in. It ends with this process."""
    (await_ready, ready), (await_exit, _open_until_exit) = os.pipe(), os.pipe()
    options = ("--configure", "--mtu=65520", f"--ready-fd={ready}", f"--exit-fd={await_exit}")
    subprocess.Popen(
        ["slirp4netns", *options, "--disable-host-loopback", str(os.getpid()), "tap0"],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=(ready, await_exit),
        preexec_fn=lambda: enter(machine),  # noqa: PLW1509 (no thread has been started yet)
    )
    os.close(ready)
    if not os.read(await_ready, 1):
        sys.exit("slirp4netns did not start")


def forward(port: int, listen_in: int, connect_in: int) -> None:
    try:
        enter(listen_in)
        server = socket.create_server(("127.0.0.1", port))
        enter(connect_in)
    except OSError as error:
        print(error, flush=True)
        return
    print("done", flush=True)
    while True:
        threading.Thread(target=carry, args=(server.accept()[0], port), daemon=True).start()


def carry(client: socket.socket, port: int) -> None:
    with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        relay(client, server)


def main() -> None:
    machine = os.open("/proc/self/ns/net", os.O_RDONLY)
    call("unshare", CLONE_NEWNET)
    bed = os.open("/proc/self/ns/net", os.O_RDONLY)
    give_a_way_out(machine)
    print(os.getpid(), flush=True)
    directions = {"expose": (machine, bed), "admit": (bed, machine)}
    for order, port in map(str.split, sys.stdin):
        threading.Thread(target=forward, args=(int(port), *directions[order]), daemon=True).start()


if __name__ == "__main__":
    main()
