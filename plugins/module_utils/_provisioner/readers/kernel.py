"""The kernel settings and confinement that decide whether a user may sample and attach."""

import re

from ..._common.files import read_number, read_text
from ..types.machine import KernelSettings
from . import sysctl


def describe() -> KernelSettings:
    status = dict(re.findall(r"^(\w+):\s*(\S+)", read_text("/proc/self/status"), re.MULTILINE))
    return {
        "perf_event_paranoid": sysctl.describe("kernel.perf_event_paranoid"),
        "ptrace_scope": sysctl.describe("kernel.yama.ptrace_scope"),
        "kptr_restrict": read_number(sysctl.proc_path("kernel.kptr_restrict")),
        "seccomp": status.get("Seccomp", "0") != "0",
        "capability_bound": status.get("CapBnd"),
    }
