"""The kernel's settings for sampling and for attaching, now and after the next boot."""

from __future__ import annotations

import os
from dataclasses import dataclass

from .....module_utils._provisioner.types.machine import Assignment, Sysctl
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, curable
from ...model.plan import KernelStep, Outcome
from ..host import Host

COMMAND_LINE = "/proc/cmdline"
PTRACE_LOCKED = 3  # Yama refuses to leave this level


@dataclass(frozen=True)
class Knob:
    """A setting that is more open the lower it is."""

    name: str
    # Sorts after 99-sysctl.conf, the link through which systemd reads /etc/sysctl.conf.
    file: str
    too_strict: FindingId
    in_container: FindingId
    overridden: FindingId

    def on_the_containers_host(self, level: int) -> str:
        command = f"echo '{self.name} = {level}' | sudo tee {self.file} && sudo sysctl -p {self.file}"
        return f"On the container's host, run `{command}`."


PARANOID = Knob(
    "kernel.perf_event_paranoid",
    "/etc/sysctl.d/99-zz-gpulab-profiling.conf",
    "paranoid_too_strict",
    "paranoid_in_container",
    "paranoid_overridden",
)
PTRACE = Knob(
    "kernel.yama.ptrace_scope",
    "/etc/sysctl.d/99-zz-gpulab-profiling-attach.conf",
    "ptrace_too_strict",
    "ptrace_in_container",
    "ptrace_overridden",
)


def decide(host: Host) -> Outcome:
    kernel, ceiling = host.facts["kernel"], host.settings.perf_event_paranoid
    parts = (
        [] if isinstance(ceiling, str) else [_decide(host, PARANOID, kernel["perf_event_paranoid"], ceiling)]
    )
    if host.settings.debug_attach:
        parts.append(_decide(host, PTRACE, kernel["ptrace_scope"], 0))
    return Outcome.merged(*parts)


def _decide(host: Host, knob: Knob, level: Sysctl, ceiling: int) -> Outcome:
    # A kernel without Yama restricts nothing. One without perf events fails the proof, which says so.
    now = level["live"]
    if host.in_chroot:
        level, now = _without_command_line(level), None
    elif now is None:
        return Outcome([], {})
    elif host.in_container:
        return Outcome(_in_container(knob, now, ceiling), {})

    ours = next((entry["value"] for entry in level["assignments"] if entry["file"] == knob.file), None)
    boot = _at_boot(knob, level, ours, ceiling)
    live = [] if now is None else _now(knob, now, ours, ceiling)
    step: KernelStep = {
        "name": knob.name,
        "value": ceiling,
        "live": _cures(live),
        "boot_file": knob.file if _cures(boot) else None,
    }
    findings = live + boot + _lost_at_boot(host, knob, level, ceiling)
    return Outcome(findings, {"settings": [step] if _cures(findings) else []})


def _without_command_line(level: Sysctl) -> Sysctl:
    """The one that a chroot sees is the builder's, and the image will not boot with it."""
    files = [entry for entry in level["assignments"] if entry["file"] != COMMAND_LINE]
    return {**level, "assignments": files, "next_boot": files[-1]["value"] if files else None}


def _cures(found: list[Finding]) -> bool:
    return any(finding.change for finding in found)


def _in_container(knob: Knob, live: int, ceiling: int) -> list[Finding]:
    if live <= ceiling:
        return _more_open(live, ceiling)
    evidence = f"{knob.name} is {live}, above {ceiling}, and a container shares it with its host."
    return [Finding(knob.in_container, evidence, knob.on_the_containers_host(ceiling))]


def _now(knob: Knob, live: int, ours: int | None, ceiling: int) -> list[Finding]:
    change = f"set {knob.name} from {live} to {ceiling}"
    if (knob, live) == (PTRACE, PTRACE_LOCKED):
        return [Finding("ptrace_locked", f"{knob.name} is {live}, which only a boot undoes.", "Reboot.")]
    if live > ceiling:
        return [curable(knob.too_strict, f"{knob.name} is {live}, above {ceiling}.", change)]
    if live == ours != ceiling:  # more open only because an earlier setting asked for it
        return [curable("paranoid_outdated", f"{knob.name} is still {live}.", change)]
    return _more_open(live, ceiling)


def _more_open(live: int, ceiling: int) -> list[Finding]:
    """Only perf_event_paranoid can be: ptrace_scope has nothing below 0."""
    if live == ceiling:
        return []
    evidence = f"{PARANOID.name} is {live}, more open than the {ceiling} asked for. Set-up does not raise it."
    return [Finding("paranoid_more_open", evidence, "")]


def _at_boot(knob: Knob, level: Sysctl, ours: int | None, ceiling: int) -> list[Finding]:
    change = f"write {knob.name} = {ceiling} to {knob.file}"
    if ours == ceiling:
        return []
    if ours is not None and ours < ceiling:
        return [curable("paranoid_outdated", f"{knob.file} still sets {ours}.", change)]
    if ours is None and level["next_boot"] is not None and level["next_boot"] <= ceiling:
        return []
    value = "the kernel's default" if level["next_boot"] is None else level["next_boot"]
    return [curable(knob.too_strict, f"After the next boot {knob.name} will be {value}.", change)]


def _lost_at_boot(host: Host, knob: Knob, level: Sysctl, ceiling: int) -> list[Finding]:
    if not level["applied_at_boot"]:
        remedy = "Install systemd or procps."
        if host.platform["wsl2"]:
            remedy = "Set systemd=true under [boot] in /etc/wsl.conf, then run wsl --shutdown in Windows."
        return [Finding("sysctl_not_kept", "Nothing on this host reads /etc/sysctl.d at boot.", remedy)]
    later = [entry for entry in level["assignments"] if _applied_after(entry, knob.file)]
    if not later or later[-1]["value"] <= ceiling:
        return []
    files = " and ".join(dict.fromkeys(entry["file"] for entry in later if entry["value"] > ceiling))
    evidence = f"At boot {knob.name} is set to {later[-1]['value']} after set-up's file is read, by {files}."
    return [Finding(knob.overridden, evidence, f"Remove the line for {knob.name} from {files}.")]


def _applied_after(entry: Assignment, ours: str) -> bool:
    if entry["file"] == COMMAND_LINE or entry["before_etc"]:
        return False
    return os.path.basename(entry["file"]) > os.path.basename(ours)
