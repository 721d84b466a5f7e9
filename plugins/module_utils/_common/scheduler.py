"""Check that a scheduler's command, such as ``srun --nodelist=node1``, runs its jobs on this very host."""

from typing import Dict, Optional, Sequence

from . import commands
from .files import read_text

BOOT_ID = "/proc/sys/kernel/random/boot_id"


def boot_id() -> str:
    return read_text(BOOT_ID).strip()


def obstacle(prefix: Sequence[str], timeout: int, environment: Dict[str, str], folder: str) -> Optional[str]:
    """Run a trial job behind ``prefix``, and say why it did not run here. None means that it did."""
    if not prefix:
        return None
    output = commands.run([*prefix, "cat", BOOT_ID], timeout, environment, folder)
    if output.status != 0:
        return f"{prefix[0]}: {output.problem}"
    return None if boot_id() in output.stdout else f"{prefix[0]} runs its command on another host"
