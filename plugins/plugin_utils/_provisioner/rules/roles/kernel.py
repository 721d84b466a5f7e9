"""Decide whether to lower two sysctls, now and for the next boot: perf_event_paranoid, so that users can
sample the CPU, and ptrace_scope, so that a debugger can attach. A level that is lower already is left alone.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from .....module_utils._provisioner.types.machine import Assignment, Sysctl
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, curable
from ...model.plan import FindingsAndSteps, Outcome
from ..host import Host

COMMAND_LINE = "/proc/cmdline"
PTRACE_LOCKED = 3  # Yama refuses to leave this level


@dataclass(frozen=True)
class Tunable:
    """A sysctl that is more open the lower it is, and the ids of the findings about it."""

    name: str
    # Sorts after 99-sysctl.conf, the link through which systemd reads /etc/sysctl.conf.
    file: str
    too_strict: FindingId
    in_container: FindingId

    def on_the_containers_host(self, level: int) -> str:
        command = f"echo '{self.name} = {level}' | sudo tee {self.file} && sudo sysctl -p {self.file}"
        return f"On the container's host, run `{command}`."


PARANOID = Tunable(
    "kernel.perf_event_paranoid",
    "/etc/sysctl.d/99-zz-gpulab-profiling.conf",
    "paranoid_too_strict",
    "paranoid_in_container",
)
PTRACE = Tunable(
    "kernel.yama.ptrace_scope",
    "/etc/sysctl.d/99-zz-gpulab-profiling-attach.conf",
    "ptrace_too_strict",
    "ptrace_in_container",
)


def decide(host: Host) -> Outcome:
    kernel, ceiling = host.facts["kernel"], host.settings.perf_event_paranoid
    return Outcome.of(
        () if isinstance(ceiling, str) else _decide(host, PARANOID, kernel["perf_event_paranoid"], ceiling),
        _decide(host, PTRACE, kernel["ptrace_scope"], 0) if host.settings.debug_attach else (),
    )


def _decide(host: Host, sysctl: Tunable, level: Sysctl, ceiling: int) -> FindingsAndSteps:
    now = level["live"]
    if host.in_chroot:
        # The running kernel and its command line are the builder's, and the image will not boot with them.
        files = [entry for entry in level["assignments"] if entry["file"] != COMMAND_LINE]
        level = {**level, "assignments": files, "next_boot": files[-1]["value"] if files else None}
        now = None
    elif now is None:
        return  # Without Yama nothing is restricted. Without perf events the test capture fails, and says so.
    elif host.in_container:
        if now > ceiling:
            evidence = f"{sysctl.name} is {now}, above {ceiling}, and a container shares it with its host."
            yield Finding(sysctl.in_container, evidence, sysctl.on_the_containers_host(ceiling))
        elif now < ceiling:
            yield _more_open(now, ceiling)
        return

    ours = next((entry["value"] for entry in level["assignments"] if entry["file"] == sysctl.file), None)
    live = None if now is None else _now(sysctl, now, ours, ceiling)
    boot = _at_boot(sysctl, level, ours, ceiling)
    yield from filter(None, (live, boot))
    yield from _lost_at_boot(host, sysctl, level, ceiling)
    sets_now, file = bool(live and live.change), sysctl.file if boot else None
    if sets_now or file:
        yield {"settings": [{"name": sysctl.name, "value": ceiling, "live": sets_now, "boot_file": file}]}


def _now(sysctl: Tunable, live: int, ours: int | None, ceiling: int) -> Finding | None:
    """Judge the running kernel's level. ``ours`` is the level in set-up's own sysctl file."""
    change = f"set {sysctl.name} from {live} to {ceiling}"
    if (sysctl, live) == (PTRACE, PTRACE_LOCKED):
        return Finding("ptrace_too_strict", f"{sysctl.name} is {live}, which only a boot undoes.", "Reboot.")
    if live > ceiling:
        return curable(sysctl.too_strict, f"{sysctl.name} is {live}, above {ceiling}.", change)
    if live == ours != ceiling:  # more open only because an earlier setting asked for it
        return curable("paranoid_outdated", f"{sysctl.name} is still {live}.", change)
    return _more_open(live, ceiling) if live < ceiling else None


def _more_open(live: int, ceiling: int) -> Finding:
    # ptrace_scope has nothing below 0.
    evidence = f"{PARANOID.name} is {live}, more open than the {ceiling} asked for. Set-up does not raise it."
    return Finding("paranoid_more_open", evidence, "")


def _at_boot(sysctl: Tunable, level: Sysctl, ours: int | None, ceiling: int) -> Finding | None:
    change, next_boot = f"write {sysctl.name} = {ceiling} to {sysctl.file}", level["next_boot"]
    if ours == ceiling or (ours is None and next_boot is not None and next_boot <= ceiling):
        return None
    if ours is not None and ours < ceiling:
        return curable("paranoid_outdated", f"{sysctl.file} still sets {ours}.", change)
    value = "the kernel's default" if next_boot is None else next_boot
    return curable(sysctl.too_strict, f"After the next boot {sysctl.name} will be {value}.", change)


def _lost_at_boot(host: Host, sysctl: Tunable, level: Sysctl, ceiling: int) -> Iterator[Finding]:
    later = [entry for entry in level["assignments"] if _applied_after(entry, sysctl.file)]
    if not level["applied_at_boot"]:
        remedy = "Install systemd or procps."
        if host.platform["wsl2"]:
            remedy = "Set systemd=true under [boot] in /etc/wsl.conf, then run wsl --shutdown in Windows."
        yield Finding("sysctl_not_kept", "Nothing on this host reads /etc/sysctl.d at boot.", remedy)
    elif later and (last := later[-1]["value"]) > ceiling:
        files = " and ".join(dict.fromkeys(entry["file"] for entry in later if entry["value"] > ceiling))
        evidence = f"At boot {sysctl.name} is set to {last} after set-up's file is read, by {files}."
        yield Finding(sysctl.too_strict, evidence, f"Remove the line for {sysctl.name} from {files}.")


def _applied_after(entry: Assignment, ours: str) -> bool:
    if entry["file"] == COMMAND_LINE or entry["before_etc"]:
        return False
    return os.path.basename(entry["file"]) > os.path.basename(ours)
