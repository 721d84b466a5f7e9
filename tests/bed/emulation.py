"""Run arm64 programs through qemu-user-static, for as long as a bed needs it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .cache import locked
from .shell import AS_ROOT, run

BINFMT = Path("/proc/sys/fs/binfmt_misc")
DEBIANS_RULE = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")


@contextmanager
def arm64() -> Iterator[None]:
    """Debian's own rule, under a name of this bed's. It ignores setuid, so only root can use sudo there."""
    name = f"gpulab-bed-{uuid.uuid4().hex[:8]}"
    with locked("binfmt"):
        if not (BINFMT / "register").exists():
            run(*AS_ROOT, "mount", "-t", "binfmt_misc", "binfmt_misc", BINFMT)
    rule = DEBIANS_RULE.read_text().strip().replace(":qemu-aarch64:", f":{name}:")
    run(*AS_ROOT, "tee", BINFMT / "register", stdin=rule)
    try:
        yield
    finally:
        run(*AS_ROOT, "tee", BINFMT / name, stdin="-1")
