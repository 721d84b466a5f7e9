"""Run arm64 programs on this machine, through qemu-user-static."""

from pathlib import Path

from .cache import locked
from .shell import AS_ROOT, run

BINFMT = Path("/proc/sys/fs/binfmt_misc")
DEBIANS_RULE = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")
RULE_NAME = "gpulab-bed-aarch64"


def enable_arm64() -> None:
    """Register Debian's rule plus the C flag, without which sudo is not setuid. It lasts until a reboot."""
    with locked("binfmt"):
        if not (BINFMT / "register").exists():
            run(*AS_ROOT, "mount", "-t", "binfmt_misc", "binfmt_misc", BINFMT)
        if not (BINFMT / RULE_NAME).exists():
            rule = DEBIANS_RULE.read_text().strip().replace(":qemu-aarch64:", f":{RULE_NAME}:")
            run(*AS_ROOT, "tee", BINFMT / "register", stdin=f"{rule}C")
