"""Clean up after the bed even when its process is killed, as by a time limit."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .shell import AS_ROOT


@contextmanager
def run_at_end(*argv: str | Path) -> Iterator[None]:
    """Run a command when the block ends or this process dies. Either closes the input that it waits on."""
    waiting = ["sh", "-c", 'read -r _; "$@"', "sh", *argv]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0):
        yield


@contextmanager
def scratch_folder(*, remove_as_root: bool = False) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="bed-"))
    sudo = AS_ROOT if remove_as_root else ()
    with run_at_end(*sudo, "rm", "-rf", "--one-file-system", folder):
        yield folder
