"""Run arm64 programs through qemu-user-static, for as long as a bed needs it."""

import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .shell import AS_ROOT, BedError

DEBIANS_RULE = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")
# It runs in a mount namespace of its own, and keeps the rule until its input closes.
REGISTER = """
name=$1 rule=$2 folder=/proc/sys/fs/binfmt_misc
[ -e $folder/register ] || mount -t binfmt_misc binfmt_misc $folder
printf %s "$rule" >$folder/register
echo registered
read -r _ || true
echo -1 >"$folder/$name"
"""


@contextmanager
def arm64() -> Iterator[None]:
    """Debian's own rule, under a name of this bed's. It ignores setuid, so only root can use sudo there."""
    name = f"gpulab-bed-{uuid.uuid4().hex[:8]}"
    rule = DEBIANS_RULE.read_text().strip().replace(":qemu-aarch64:", f":{name}:")
    argv = [*AS_ROOT, "unshare", "--mount", "sh", "-ec", REGISTER, "sh", name, rule]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as keeper:
        if not keeper.stdout.readline():
            raise BedError("the binfmt rule for arm64 could not be registered")
        yield
