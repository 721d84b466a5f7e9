"""Commands and ports on the machine that runs the tests."""

import os
import shlex
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
AS_ROOT = () if os.geteuid() == 0 else ("sudo",)


class BedError(RuntimeError):
    """The bed failed, as opposed to the collection under test."""


def run(*argv: str | Path, stdin: str = "", **options) -> str:
    """Return a command's output, or raise with all that it printed."""
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise BedError(f"{shlex.join(map(str, argv))} exited {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def tethered(argv: Sequence[str | Path], log: Path) -> Iterator[subprocess.Popen]:
    """Run a command that ends when its input closes, so that even a killed test leaves nothing running."""
    with (
        log.open("w") as output,
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=output, stderr=output) as process,
    ):
        yield process


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], object], what: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise BedError(f"waited {seconds} s for {what}")
        time.sleep(0.2)
