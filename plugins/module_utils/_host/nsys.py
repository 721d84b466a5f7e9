"""Every copy of nsys on the host, and which one each user gets."""

import functools
import glob
import os
import pwd
import re
from typing import Any, Dict, List, Optional, Sequence

from .. import _as_user, _commands
from . import installed, shells
from .files import only_root_can_change

COMMANDS = ("/usr/local/bin/nsys", "/usr/bin/nsys")
PLACES = (
    *COMMANDS,
    "/usr/lib/*/nsight-systems/target-linux-*/nsys",
    "/opt/nvidia/nsight-systems*/*/target-linux-*/nsys",
    "/opt/nvidia/nsight_systems/nsys",
    "/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys",
    "/opt/nvidia/hpc_sdk/*/*/profilers/Nsight_Systems/target-linux-*/nsys",
    "/usr/local/cuda*/bin/nsys",
    "/usr/local/cuda*/nsight-systems-*/target-linux-*/nsys",
)
ORIGINS = (
    ("distribution", r"^/usr/lib/([^/]+/)?nsight-systems/"),
    ("nsight_compute", r"/nsight[-_]compute"),
    ("hpc_sdk", r"/hpc_sdk/"),
    ("cuda_toolkit", r"^/usr/local/cuda"),
    ("nvidia", r"^/opt/nvidia/"),
)
# Debian and Ubuntu put the importer here, where their nsys does not look for it.
DISTRIBUTION_IMPORTERS = "/usr/lib/nsight-systems/host-linux-*/QdstrmImporter"
VERSION_SECONDS = 20
# A login shell can take a second, and %students can be hundreds of people.
MOST_SHELLS = 32


def describe(accounts: Sequence[pwd.struct_passwd], manager: Optional[str]) -> Dict[str, Any]:
    secure_path = shells.sudo_path()
    asked = [account for account in accounts if _as_user.can_act_as(account)][:MOST_SHELLS]
    lookups = _as_user.run_jobs(
        [(account, functools.partial(shells.look_up, "nsys", account, secure_path)) for account in asked],
        timeout=2 * shells.SHELL_SECONDS + 5,
    )

    # A copy is run by somebody who has it on PATH or else by nobody; as root, never.
    stranger = _as_user.unprivileged_account()
    runners = {os.path.realpath(path): stranger for place in PLACES for path in glob.glob(place)}
    runners = {path: runner for path, runner in runners.items() if os.path.isfile(path)}
    for account, lookup in zip(asked, lookups):
        for found in lookup.values():
            if isinstance(found, dict):
                runners.setdefault(found["real_path"], account if account.pw_uid else stranger)

    return {
        "copies": _describe_copies(runners, manager),
        "by_user": {account.pw_name: lookup for account, lookup in zip(asked, lookups)},
        "commands": {path: os.path.realpath(path) if os.path.exists(path) else None for path in COMMANDS},
        "sudo_path": secure_path,
    }


def _describe_copies(runners: Dict[str, pwd.struct_passwd], manager: Optional[str]) -> List[Dict[str, Any]]:
    paths = sorted(runners)
    examined = _as_user.run_jobs(
        [(runners[path], functools.partial(_examine, path)) for path in paths],
        timeout=3 * VERSION_SECONDS + 5,
    )
    owners = installed.owners(manager, paths)
    held = (
        {name for name, package in installed.packages(manager).items() if package.held} if owners else set()
    )
    return [
        {
            "path": path,
            "origin": next((origin for origin, pattern in ORIGINS if re.search(pattern, path)), "other"),
            "build": build_of(path),
            "package": owners.get(path),
            "held": owners.get(path) in held,
            **dict.fromkeys(("version", "error", "importer", "stray_importer", "stamp")),
            "missing_libraries": [],
            "root_owned": False,
            **details,
        }
        for path, details in zip(paths, examined)
    ]


def build_of(path: str) -> Optional[str]:
    """NVIDIA's name for the platform that a copy was built for, such as ``tegra-armv8``."""
    folder = re.search(r"/target-linux-([^/]+)/nsys$", path)
    return folder.group(1) if folder else None


def parse_version(text: str) -> Optional[str]:
    version = re.search(r"Nsight Systems version (\d{4}(?:\.\d+)+)", text)
    return version.group(1) if version else None


def ask_version(path: str) -> Dict[str, Optional[str]]:
    output = _commands.run([path, "--version"], VERSION_SECONDS, env=_bare_environment())
    version = parse_version(output.stdout)
    return {"version": version, "error": None if version else output.problem}


def _bare_environment() -> Dict[str, str]:
    return {"PATH": shells.SSHD_PATH, "LC_ALL": "C", "HOME": "/nonexistent"}


def _examine(path: str) -> Dict[str, Any]:
    prefix = os.path.dirname(os.path.dirname(path))
    importer = _first(os.path.join(glob.escape(prefix), "host-linux-*/QdstrmImporter"))
    stray = None if importer or not path.startswith("/usr/lib/") else _first(DISTRIBUTION_IMPORTERS)
    programs = [program for program in (path, importer or stray) if program]
    return {
        **ask_version(path),
        "importer": importer,
        "stray_importer": stray,
        "missing_libraries": sorted({name for program in programs for name in _missing_libraries(program)}),
        "root_owned": only_root_can_change(path),
        "stamp": [
            [status.st_size, int(status.st_mtime), status.st_mode] for status in map(os.stat, programs)
        ],
    }


def _first(pattern: str) -> Optional[str]:
    return min(glob.glob(pattern), default=None)


def _missing_libraries(program: str) -> List[str]:
    # Given a link, ldd would look for the bundled libraries beside the link.
    listing = _commands.run(["ldd", os.path.realpath(program)], VERSION_SECONDS, env=_bare_environment())
    return re.findall(r"^\s*(\S+) => not found", listing.stdout, re.MULTILINE)
