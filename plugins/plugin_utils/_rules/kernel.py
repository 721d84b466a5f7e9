"""``perf_event_paranoid``, now and after the next boot."""

from __future__ import annotations

import os

from .findings import Finding, curable
from .host import Facts, Host
from .outcome import Outcome

NAME = "kernel.perf_event_paranoid"
# Sorts after 99-sysctl.conf, the link through which systemd reads /etc/sysctl.conf.
OUR_FILE = "/etc/sysctl.d/99-zz-gpulab-profiling.conf"
COMMAND_LINE = "/proc/cmdline"


def decide(host: Host) -> Outcome:
    ceiling, level = host.settings.perf_event_paranoid, host.facts["kernel"]["perf_event_paranoid"]
    # A kernel without perf events has no level; the proof then says that nothing was sampled.
    if isinstance(ceiling, str) or (level["live"] is None and not host.in_chroot):
        return Outcome([], {})
    if host.in_container:
        return Outcome(_in_container(level["live"], ceiling), {})
    if host.in_chroot:
        level = _without_command_line(level)

    ours = next((entry["value"] for entry in level["assignments"] if entry["file"] == OUR_FILE), None)
    boot = _at_boot(level, ours, ceiling)
    live = [] if host.in_chroot else _now(level["live"], ours, ceiling)
    plan = {
        "name": NAME,
        "value": ceiling,
        "live": _cures(live),
        "boot_file": OUR_FILE if _cures(boot) else None,
    }
    return Outcome(live + boot + _lost_at_boot(host, level, ceiling), plan if _cures(live + boot) else {})


def host_command(level: int) -> str:
    return f"echo '{NAME} = {level}' | sudo tee {OUR_FILE} && sudo sysctl -p {OUR_FILE}"


def _without_command_line(level: Facts) -> Facts:
    """The one that a chroot sees is the builder's, and the image will not boot with it."""
    files = [entry for entry in level["assignments"] if entry["file"] != COMMAND_LINE]
    return {**level, "assignments": files, "next_boot": files[-1]["value"] if files else None}


def _cures(found: list[Finding]) -> bool:
    return any(finding.change for finding in found)


def _in_container(live: int, ceiling: int) -> list[Finding]:
    if live <= ceiling:
        return _more_open(live, ceiling)
    evidence = f"{NAME} is {live}, above {ceiling}, and a container shares it with its host."
    return [
        Finding("paranoid_in_container", evidence, f"On the container's host, run: {host_command(ceiling)}")
    ]


def _now(live: int, ours: int | None, ceiling: int) -> list[Finding]:
    change = f"set {NAME} from {live} to {ceiling}"
    if live > ceiling:
        return [curable("paranoid_too_strict", f"{NAME} is {live}, above {ceiling}.", change)]
    if live == ours != ceiling:  # more open only because an earlier setting asked for it
        return [curable("paranoid_outdated", f"{NAME} is still {live}.", change)]
    return _more_open(live, ceiling)


def _more_open(live: int, ceiling: int) -> list[Finding]:
    if live == ceiling:
        return []
    evidence = f"{NAME} is {live}, more open than the {ceiling} asked for, and is left so."
    return [Finding("paranoid_more_open", evidence, "None is needed, unless that was not meant.")]


def _at_boot(level: Facts, ours: int | None, ceiling: int) -> list[Finding]:
    change = f"write {NAME} = {ceiling} to {OUR_FILE}"
    if ours == ceiling:
        return []
    if ours is not None and ours < ceiling:
        return [curable("paranoid_outdated", f"{OUR_FILE} still sets {ours}.", change)]
    if ours is None and level["next_boot"] is not None and level["next_boot"] <= ceiling:
        return []
    value = "the kernel's default" if level["next_boot"] is None else level["next_boot"]
    return [curable("paranoid_too_strict", f"After the next boot {NAME} will be {value}.", change)]


def _lost_at_boot(host: Host, level: Facts, ceiling: int) -> list[Finding]:
    if not level["applied_at_boot"]:
        remedy = "Install systemd or procps."
        if host.platform["wsl2"]:
            remedy = "Set systemd=true under [boot] in /etc/wsl.conf, then run wsl --shutdown in Windows."
        return [Finding("paranoid_not_kept", "Nothing on this host reads /etc/sysctl.d at boot.", remedy)]
    later = [entry for entry in level["assignments"] if _applied_after_ours(entry["file"])]
    if not later or later[-1]["value"] <= ceiling:
        return []
    files = " and ".join(dict.fromkeys(entry["file"] for entry in later if entry["value"] > ceiling))
    evidence = f"At boot {NAME} is set to {later[-1]['value']} after our file is read, by {files}."
    return [Finding("paranoid_overridden", evidence, f"Remove the line for {NAME} from {files}.")]


def _applied_after_ours(file: str) -> bool:
    return file != COMMAND_LINE and os.path.basename(file) > os.path.basename(OUR_FILE)
