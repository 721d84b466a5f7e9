"""The network namespace that a bed's containers and chroots share.

They cannot use the machine's own, as the real nsys listens on every address while it records.
"""

import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

from .shell import AS_ROOT, BedError, free_port

KEEPER = Path(__file__).with_name("network_keeper.py")


class Network(ExitStack):
    def __init__(self, log: Path) -> None:
        super().__init__()
        self._log = log
        self._one_order_at_a_time = threading.Lock()

    def __enter__(self) -> "Network":
        argv, pipe = [*AS_ROOT, sys.executable, "-B", "-E", "-S", KEEPER], subprocess.PIPE
        with self._log.open("w") as log:
            keeper = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=log, text=True)
        self._keeper = self.enter_context(keeper)
        process = keeper.stdout.readline().strip()
        if not process:
            raise BedError(f"the bed's network did not start\n{self._log.read_text()}")
        self.namespace = f"/proc/{process}/ns/net"
        self.podman_option = f"--network=ns:{self.namespace}"
        return self

    def exposed_port(self) -> int:
        """Return a new port of the bed's loopback, which the machine reaches at the same address."""
        port = free_port()
        self._order(f"expose {port}")
        return port

    def admit(self, port: int) -> None:
        """Let the hosts reach a port of the machine's loopback, at the same address."""
        self._order(f"admit {port}")

    def _order(self, line: str) -> None:
        with self._one_order_at_a_time:
            print(line, file=self._keeper.stdin, flush=True)
            answer = self._keeper.stdout.readline()
        if answer != "done\n":
            raise BedError(f"the bed's network could not {line}: {answer}{self._log.read_text()}")
