"""Describe the operating system: distribution, package manager, architectures, glibc and ELF loaders."""

import os
import platform
import re
import time
from pathlib import Path
from typing import Dict, Match, Optional, Sequence, Set, Tuple

from ..._common import commands, elf
from ..._common.files import ROOT, read_text
from ..._common.scheduler import boot_id
from ..types.machine import Distribution, Loader, PackageManager, System

SHELL_PIECE = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^'"\\]"""
# Where each architecture's ABI puts its loader, and so where Nsight's GUI looks for it.
LOADER_PATHS = {
    "x86_64": "/lib64/ld-linux-x86-64.so.2",
    "i386": "/lib/ld-linux.so.2",
    "aarch64": "/lib/ld-linux-aarch64.so.1",
    "armhf": "/lib/ld-linux-armhf.so.3",
    "ppc64le": "/lib64/ld64.so.2",
}
# Any of these may be installed as a mere tool, so the distribution's family says which is in charge.
PACKAGE_MANAGERS: Sequence[Tuple[PackageManager, str, Set[str]]] = (
    ("apt", "apt-get", {"debian", "ubuntu"}),
    ("zypper", "zypper", {"suse", "sles", "opensuse"}),
    ("dnf", "dnf", {"rhel", "centos", "fedora"}),
    ("rpm", "rpm", {"rhel", "centos", "fedora", "azurelinux", "mariner"}),
)


def parse_os_release(text: str) -> Dict[str, str]:
    """Read the variables as a shell does, which shlex does not. An unclosed quote spoils one line only."""
    lines = (
        re.fullmatch(rf"\s*(\w+)=((?:{SHELL_PIECE})*?)(?:\s+#.*|\s*)", line) for line in text.splitlines()
    )
    return {line.group(1): re.sub(SHELL_PIECE, _unquoted, line.group(2)) for line in lines if line}


def _unquoted(piece: Match[str]) -> str:
    text = piece.group()
    if text.startswith('"'):
        return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
    return text[1:-1] if text.startswith("'") else text[-1]


def distribution(root: Path = ROOT) -> Distribution:
    fields = parse_os_release(read_text(root / "etc/os-release") or read_text(root / "usr/lib/os-release"))
    return {
        "id": fields.get("ID", "linux").lower(),
        "like": fields.get("ID_LIKE", "").lower().split(),
        "name": fields.get("PRETTY_NAME") or fields.get("NAME", "Linux"),
        "version": fields.get("VERSION_ID", ""),
        "codename": fields.get("VERSION_CODENAME", ""),
        "ubuntu_codename": fields.get("UBUNTU_CODENAME", ""),
        "debian_version": read_text(root / "etc/debian_version").strip(),
    }


def package_manager() -> Optional[PackageManager]:
    found = distribution()
    family = {found["id"], *found["like"]}
    for name, program, members in PACKAGE_MANAGERS:
        path = commands.find(program) if family & members else None
        # Another program may answer to dnf's name, and not take its options.
        if path and os.path.basename(os.path.realpath(path)) not in ("dnf5", "tdnf"):
            return name
    return None


def userland() -> elf.Elf:
    return elf.identify("/bin/sh") or elf.Elf("unknown", 0)


def system() -> System:
    # uname(2) tells a 32-bit personality what it wants to hear; this file (Linux 6.1) does not.
    kernel_arch = read_text("/proc/sys/kernel/arch").strip() or os.uname().machine
    return {
        "kernel": {
            "release": os.uname().release,
            "arch": kernel_arch,
            "bits": 64 if "64" in kernel_arch or kernel_arch in ("s390x", "armv8l") else 32,
        },
        "userland": {"arch": userland().arch, "bits": userland().bits},
        "glibc": _glibc(),
        "python": platform.python_version(),
        "package_manager": package_manager(),
        "boot_id": boot_id(),
        "time": int(time.time()),
        "privileged": os.geteuid() == 0,
        "read_only": bool(os.statvfs("/etc").f_flag & os.ST_RDONLY),
    }


def _glibc() -> Optional[str]:
    try:
        return str(os.confstr("CS_GNU_LIBC_VERSION")).split()[-1]
    except (OSError, ValueError):
        return None  # another C library, such as musl


def loaders() -> Dict[str, Loader]:
    """Describe each architecture's loader. It is present only if the file really has that architecture."""
    found: Dict[str, Loader] = {}
    for arch, path in LOADER_PATHS.items():
        header = elf.identify(path)
        found[arch] = {
            "path": path,
            "present": header is not None and header.arch == arch,
            "path_taken": os.path.lexists(path),
        }
    return found
