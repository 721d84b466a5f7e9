"""Built things, kept outside the work tree under a hash of their recipe."""

import fcntl
import hashlib
import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .shell import AS_ROOT, run

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpulab-profiling-bed"


def digest(*recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep out other threads and processes that want the same thing."""
    ROOT.mkdir(parents=True, exist_ok=True)
    with (ROOT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    print(f"bed: built {name} in {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)


def cached(name: str, build: Callable[..., None], *inputs: object) -> Path:
    """Return the folder that `build(folder, *inputs)` filled, running it only once.

    The recipe is the inputs and the source of the builder's module. The build is
    done in place, since Python environments cannot be moved.
    """
    folder = ROOT / f"{name}-{digest(Path(inspect.getfile(build)).read_text(), *inputs)}"
    finished = ROOT / f"{folder.name}.done"
    with locked(folder.name):
        if not finished.exists():
            run(*AS_ROOT, "rm", "-rf", folder)
            folder.mkdir()
            with timed(name):
                build(folder, *inputs)
            finished.touch()
    return folder
