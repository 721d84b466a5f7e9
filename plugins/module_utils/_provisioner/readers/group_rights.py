"""Find what gives a group rights on this host. On most machines, nothing gives any to the group debug."""

import contextlib
import glob
import os
import re
from typing import List

from ..._common.files import read_text

# For each kind of file, how it names a group.
RULES = {
    r'GROUP\s*:?=\s*"{}"': ("/etc/udev/rules.d/*.rules",),
    r"%{}\s": ("/etc/sudoers", "/etc/sudoers.d/*"),
    r"@{}\s": ("/etc/security/limits.conf", "/etc/security/limits.d/*.conf"),
}
OWNED = ("/dev/nv*", "/dev/nvidia-caps/*", "/sys/kernel/debug", "/sys/kernel/tracing", "/opt/nvidia")


def granted_by(name: str, gid: int) -> List[str]:
    """List the rules that name the group, and the devices and folders that belong to it."""
    found = [
        path
        for mention, patterns in RULES.items()
        for pattern in patterns
        for path in glob.glob(pattern)
        if re.search(rf"(?m)^[^#\n]*{mention.format(re.escape(name))}", read_text(path))
    ]
    for path in (path for pattern in OWNED for path in glob.glob(pattern)):
        with contextlib.suppress(OSError):
            found += [path] if os.stat(path).st_gid == gid else []
    return sorted(found)
