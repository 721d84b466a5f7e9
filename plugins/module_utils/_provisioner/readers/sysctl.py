"""Read kernel settings: each one's value now, and the value that sysctl.d(5) gives it at the next boot."""

import fnmatch
import os
import re
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from ..._common.files import ROOT, read_number, read_text
from ..types.machine import Assignment, KernelSettings, Sysctl
from . import tuned

# /run is left out: the next boot starts with it empty.
FOLDERS = ("etc/sysctl.d", "usr/local/lib/sysctl.d", "usr/lib/sysctl.d", "lib/sysctl.d")
MAIN_FILE = "/etc/sysctl.conf"
SYSTEMD_SYSCTL = ("usr/lib/systemd/systemd-sysctl", "lib/systemd/systemd-sysctl")


def proc_path(name: str, root: Path = ROOT) -> Path:
    return root / "proc/sys" / _as_path(name)


def kernel_settings() -> KernelSettings:
    """Describe the settings, and this process's confinement, that decide who may sample and attach."""
    status = dict(re.findall(r"^(\w+):\s*(\S+)", read_text("/proc/self/status"), re.MULTILINE))
    return {
        "perf_event_paranoid": describe("kernel.perf_event_paranoid"),
        "ptrace_scope": describe("kernel.yama.ptrace_scope"),
        "kptr_restrict": read_number(proc_path("kernel.kptr_restrict")),
        "seccomp": status.get("Seccomp", "0") != "0",
        "capability_bound": status.get("CapBnd"),
    }


def describe(name: str, root: Path = ROOT) -> Sysctl:
    assignments = boot_assignments(name, root)
    appliers = (*SYSTEMD_SYSCTL, "etc/init.d/procps")
    return {
        "live": read_number(proc_path(name, root)),
        "next_boot": assignments[-1]["value"] if assignments else None,
        "assignments": assignments,
        "applied_at_boot": any(os.path.exists(root / path) for path in appliers),
    }


def boot_assignments(name: str, root: Path = ROOT) -> List[Assignment]:
    """List what sets the value at boot, in order of application: the last one wins."""
    key, files = _as_path(name), drop_in_files(FOLDERS, root)
    in_etc = [file for file in files if file.startswith("/etc/")]
    # systemd reads /etc/sysctl.conf only through a link; procps, which boots other systems, reads it last.
    if not any(os.path.exists(root / path) for path in SYSTEMD_SYSCTL):
        files.append(MAIN_FILE)
    options = re.findall(r"(?:^|\s)sysctl[./](\S+?)=(-?\d+)(?!\S)", read_text(root / "proc/cmdline"))
    found = _numbers([("/proc/cmdline", value) for option, value in options if _as_path(option) == key])
    found += _from_files(key, files, root)
    sections = tuned.sysctl_sections(root)
    for file, settings in sections:
        found += _numbers([(file, value) for option, value in settings.items() if _as_path(option) == key])
    if not sections or not tuned.reapplies_etc(root):
        return found
    again = _from_files(key, [*in_etc, MAIN_FILE], root)
    # These lose to any file in /etc/sysctl.d, whatever their names.
    earlier: List[Assignment] = [{**entry, "before_etc": True} for entry in found if entry not in again]
    return earlier + again


def _from_files(key: str, files: List[str], root: Path) -> List[Assignment]:
    explicit: List[Tuple[str, str]] = []
    by_pattern: List[Tuple[str, str]] = []
    patterns: Dict[str, str] = {}
    exempt_from_patterns = False
    for path in files:
        for found, value in _parse(read_text(root / path[1:])):
            if found == key:
                exempt_from_patterns = True
                explicit = [] if value is None else [*explicit, (path, value)]
            # A pattern that is repeated with its value keeps its earlier place in the order.
            elif value is not None and _matches(found, key) and patterns.get(found) != value:
                patterns[found] = value
                by_pattern.append((path, value))
    from_files = explicit if exempt_from_patterns else by_pattern
    # The kernel refuses a value that is no number, and systemd tries only the last one.
    return _numbers(from_files) if _numbers(from_files[-1:]) else []


def _numbers(written: List[Tuple[str, str]]) -> List[Assignment]:
    found = [(file, _number(value)) for file, value in written]
    return [{"file": file, "value": value, "before_etc": False} for file, value in found if value is not None]


def drop_in_files(folders: Sequence[str], root: Path) -> List[str]:
    """List the .conf files by name, as sysctl.d and modprobe.d are read. Earlier folders hide later."""
    by_name: Dict[str, str] = {}
    for folder in folders:
        for path in (root / folder).glob("[!.]*.conf"):
            by_name.setdefault(path.name, f"/{folder}/{path.name}")
    return [by_name[name] for name in sorted(by_name, key=os.fsencode)]


def _parse(text: str) -> Iterator[Tuple[str, Optional[str]]]:
    """Yield keys and values. ``-key`` alone, which exempts a key from patterns, has no value."""
    for line in map(str.strip, text.splitlines()):
        key, equals, value = line.partition("=")
        if line.startswith(("#", ";")) or not (equals or line.startswith("-")):
            continue
        yield _as_path(re.sub(r"^-", "", key).strip()), value.strip() if equals else None


def _as_path(key: str) -> str:
    first_separator = re.search(r"[./]", key)
    if first_separator and first_separator.group() == ".":
        key = key.translate(str.maketrans("./", "/."))
    return "/".join(part for part in key.split("/") if part not in ("", "."))


def _matches(pattern: str, key: str) -> bool:
    patterns, parts = pattern.split("/"), key.split("/")
    return len(patterns) == len(parts) and all(map(fnmatch.fnmatchcase, parts, patterns))


def _number(value: str) -> Optional[int]:
    """Read a number as the kernel does: the first word, in C's notation."""
    word = re.match(r"(-?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9]\d*))(?:\s|$)", value)
    if not word:
        return None
    sign, hexadecimal, octal, decimal = word.groups()
    digits, base = (hexadecimal, 16) if hexadecimal else (octal, 8) if octal else (decimal, 10)
    return int(sign + digits, base)
