"""Check and plan what the tools need beside their own files: folders and locks under /tmp that every user can
write to, nsys's timestamp setting under WSL2, and an X display for a GUI in a container.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from ......module_utils._provisioner.readers import homes, shared_files
from ......module_utils._provisioner.readers.surroundings import X_SOCKETS
from ......module_utils._provisioner.types.machine import SharedState
from ....._common.finding_kinds import FindingId
from ....._common.findings import Finding, curable
from ....model.catalog import TOOLS
from ....model.plan import FindingsAndSteps, Outcome
from ....model.tool import has_tool
from ...host import Host

NOT_SHARED: dict[SharedState, tuple[FindingId, str]] = {
    "private": ("shared_files_closed", "These paths belong to one user, or are closed to the others"),
    "absent": ("shared_files_unprepared", "These paths are absent, and would belong to their first user"),
}


def decide(host: Host, names: Collection[str]) -> Outcome:
    return Outcome.of(
        _shared_files(host, names),
        _wsl_timestamps(host) if has_tool(names, "nsys") and host.platform["wsl2"] else (),
        _display(host) if host.in_container and not all(TOOLS[name].gpu_proof for name in names) else (),
    )


def for_the_hosts_admin(host: Host, names: Collection[str]) -> Outcome:
    """Report the same faults and mend none, where set-up keeps to its shared folder."""
    found = [finding for finding in decide(host, names).findings if finding.id != "shared_files_unprepared"]
    return Outcome(
        [replace(f, remedy=f"An admin has to {f.change}.", change=None) if f.change else f for f in found], {}
    )


def _shared_files(host: Host, names: Collection[str]) -> FindingsAndSteps:
    found = host.facts["shared_files"]
    needed = {line.split()[1] for name in names for line in TOOLS[name].layout.shared_files}
    if not needed:
        return
    # A run for fewer tools takes nothing from the others.
    paths = [path for path in shared_files.SHARED if path in needed or f" {path} " in found["boot_file"]]

    def in_state(state: SharedState) -> list[str]:
        return [] if host.in_chroot else [path for path in paths if found["paths"][path] == state]

    to_share = [path for path in paths if path not in in_state("occupied")]
    fixable = []
    for state, (finding_id, words) in NOT_SHARED.items():
        if listed := ", ".join(in_state(state)):
            fixable.append(curable(finding_id, f"{words}: {listed}.", f"open {listed} to all users"))
    if found["boot_file"] != shared_files.boot_file(to_share):
        evidence = "After a boot, the tools' files under /tmp would belong to their first user."
        fixable.append(curable("shared_files_unprepared", evidence, f"write {shared_files.BOOT_FILE}"))
    if fixable:
        yield from fixable
        yield {"shared_files": [{"paths": to_share, "live": not host.in_chroot}]}
    if foreign := in_state("foreign"):
        evidence = f"{foreign[0]} is a link, or not the kind of file that the tools make there."
        yield Finding("shared_file_foreign", evidence, "See who made it, remove it, and run set-up again.")
    if occupied := in_state("occupied"):
        evidence = f"{occupied[0]} holds somebody's own files, so it is not opened to other users."
        yield Finding("shared_file_foreign", evidence, "Have its owner move it, and run set-up again.")


def _wsl_timestamps(host: Host) -> FindingsAndSteps:
    users = [user for user, home in host.facts["homes"].items() if home.get("sets_timestamps") is False]
    if users:
        evidence = f"Under WSL2, the reports of {', '.join(users)} may lack kernels."
        change = f"set {homes.RAW_TIMESTAMPS}=false in ~/{homes.NSYS_CONFIGURATION} for {', '.join(users)}"
        yield curable("wsl_timestamps", evidence, change)
        yield {"wsl_users": users}


def _display(host: Host) -> Iterator[Finding]:
    display = host.facts["display"]
    authority = '--env XAUTHORITY=/.Xauthority --volume "${XAUTHORITY:-$HOME/.Xauthority}":/.Xauthority:ro'
    needs = {
        "DISPLAY": (display["name"], "--env DISPLAY"),
        "X socket": (display["reachable"], f"--volume {X_SOCKETS}:{X_SOCKETS}"),
        ".Xauthority": (display["authority"], authority),
    }
    lacking = {what: arguments for what, (present, arguments) in needs.items() if not present}
    if lacking:
        evidence = f"A GUI in this container can open no window: it was given no {', no '.join(lacking)}."
        remedy = f"Start the container with {' '.join(lacking.values())}, or log in to it with ssh -X."
        yield Finding("display_not_passed", evidence, remedy)
