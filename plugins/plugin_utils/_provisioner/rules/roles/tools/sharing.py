"""What the tools need beside their own files: shared folders, WSL2's setting, a container's display."""

from __future__ import annotations

from collections.abc import Collection

from ......module_utils._provisioner.readers import homes, shared_files
from ......module_utils._provisioner.readers.surroundings import X_SOCKETS
from ......module_utils._provisioner.types.machine import SharedState
from ....._common.finding_kinds import FindingId
from ....._common.findings import Finding, curable
from ....model.catalog import TOOLS
from ....model.plan import Outcome, Steps
from ....model.tool import has_tool
from ...host import Host

NOT_SHARED: dict[SharedState, tuple[FindingId, str]] = {
    "private": ("shared_files_closed", "These paths belong to one user, or are closed to the others"),
    "absent": ("shared_files_unprepared", "These paths are absent, and would belong to their first user"),
}


def decide(host: Host, names: Collection[str]) -> Outcome:
    return Outcome.merged(_shared_files(host, names), _timestamps(host, names), _display(host, names))


def _shared_files(host: Host, names: Collection[str]) -> Outcome:
    found = host.facts["shared_files"]
    needed = {line.split()[1] for name in names for line in TOOLS[name].layout.shared_files}
    if not needed:
        return Outcome([], {})
    # A run for fewer tools takes nothing from the others.
    paths = [path for path in shared_files.SHARED if path in needed or f" {path} " in found["boot_file"]]
    states = {} if host.in_chroot else {path: found["paths"][path] for path in paths}
    occupied = [path for path in states if states[path] == "occupied"]
    paths = [path for path in paths if path not in occupied]
    findings = []
    for state, (finding_id, words) in NOT_SHARED.items():
        listed = ", ".join(path for path in states if states[path] == state)
        findings += (
            [curable(finding_id, f"{words}: {listed}.", f"open {listed} to all users")] if listed else []
        )
    if found["boot_file"] != shared_files.boot_file(paths):
        evidence = "After a boot, the tools' files under /tmp would belong to their first user."
        findings.append(curable("shared_files_unprepared", evidence, f"write {shared_files.BOOT_FILE}"))
    plan: Steps = {"shared_files": [{"paths": paths, "live": not host.in_chroot}] if findings else []}
    for path in [path for path, state in states.items() if state == "foreign"][:1]:
        evidence = f"{path} is a link, or not the kind of file that the tools make there."
        findings.append(
            Finding("shared_file_foreign", evidence, "See who made it, remove it, and run set-up again.")
        )
    for path in occupied[:1]:
        evidence = f"{path} holds somebody's own files, so it is not opened to other users."
        findings.append(
            Finding("shared_file_foreign", evidence, "Have its owner move it, and run set-up again.")
        )
    return Outcome(findings, plan)


def _timestamps(host: Host, names: Collection[str]) -> Outcome:
    applies = has_tool(names, "nsys") and host.platform["wsl2"]
    users = [
        user for user, home in host.facts["homes"].items() if applies and home.get("sets_timestamps") is False
    ]
    if not users:
        return Outcome([], {})
    evidence = f"Under WSL2, the reports of {', '.join(users)} may lack kernels."
    change = f"set {homes.RAW_TIMESTAMPS}=false in ~/{homes.NSYS_CONFIGURATION} for {', '.join(users)}"
    return Outcome([curable("wsl_timestamps", evidence, change)], {"wsl_users": users})


def _display(host: Host, names: Collection[str]) -> Outcome:
    display = host.facts["display"]
    if not host.in_container or all(TOOLS[name].gpu_proof for name in names):
        return Outcome([], {})
    needs = {
        "DISPLAY": (display["name"], "--env DISPLAY"),
        "X socket": (display["reachable"], f"--volume {X_SOCKETS}:{X_SOCKETS}"),
        ".Xauthority": (
            display["authority"],
            '--env XAUTHORITY=/.Xauthority --volume "${XAUTHORITY:-$HOME/.Xauthority}":/.Xauthority:ro',
        ),
    }
    lacking = {what: arguments for what, (present, arguments) in needs.items() if not present}
    if not lacking:
        return Outcome([], {})
    evidence = f"A GUI in this container can open no window: it was given no {', no '.join(lacking)}."
    remedy = f"Start the container with {' '.join(lacking.values())}, or log in to it with ssh -X."
    return Outcome([Finding("display_not_passed", evidence, remedy)], {})
