"""Decide how to give access to the GPU's performance counters as profiling_gpu_counters asks, and whether to
reboot. A driver option opens them to everyone from the next boot; newer drivers can grant them to one group.
"""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._provisioner.readers import counters
from .....module_utils._provisioner.types.machine import Counters
from ...._common.findings import Finding, Stop, curable
from ...model.plan import FindingsAndSteps, Outcome
from ..host import Host

GROUP = "gpu-counters"
OLD_DRIVER_REMEDY = (
    "Upgrade the driver, or set profiling_gpu_counters to everyone, which lets any user watch others' work."
)
WINDOWS_REMEDY = (
    "In Windows, open the NVIDIA Control Panel, choose Desktop, Enable Developer Settings, and "
    "then Manage GPU Performance Counters."
)
CONTAINER_REMEDY = (
    "Apply profiling_gpu_counters to the container's host, or run as root with --cap-add SYS_ADMIN."
)
TEGRA_REMEDY = "Run the tool with sudo. Set-up never grants sudo: that is root."


def elsewhere(host: Host) -> tuple[str, str] | None:
    """Say why the driver's option cannot be set on this host, and what to do instead; None if it can."""
    if host.platform["wsl2"]:
        return "under WSL2 the driver is Windows'", WINDOWS_REMEDY
    # From JetPack 7, CUDA obeys the option on nvgpu too (CUDA.jl's manual, "Profiling on Tegra").
    unknown_tegra = host.facts["counters"]["nvgpu"] and not host.is_tegra and not host.in_chroot
    if host.needs_tegra_build or unknown_tegra:
        return "a Tegra ignores the driver's option before JetPack 7", TEGRA_REMEDY
    if host.in_container:
        return "a container shares its host's driver", CONTAINER_REMEDY
    return None


def grants_to_users(host: Host) -> bool:
    return host.settings.gpu_counters == "users" and not elsewhere(host)


def opens_at_next_boot(host: Host) -> bool:
    """Whether the counters are closed now and open after a reboot, whoever wrote the option."""
    found = host.facts["counters"]
    return bool(found["admin_only"]) and _at_next_boot(found) == 0


def _at_next_boot(found: Counters) -> int:
    return ([1] + [entry["value"] for entry in found["assignments"] if entry["effective"]])[-1]


def decide(host: Host) -> Outcome:
    wanted = host.settings.gpu_counters
    if wanted == "unchanged":
        return Outcome([], {})
    if obstacle := elsewhere(host):
        evidence = f"profiling_gpu_counters is not applied here: {obstacle[0]}."
        return Outcome([Finding("counters_not_ours", evidence, obstacle[1])], {})
    found = _as_it_will_boot(host)
    if wanted == "users" and not found["grant_node"] and not host.in_chroot:
        unnumbered = "This Tegra's driver" if host.is_tegra else "A host without a loaded driver"
        driver = f"The driver {host.driver_version}" if host.driver_version else unnumbered
        evidence = f"{driver} cannot open its counters to some users only; that takes R610."
        raise Stop(Finding("bad_setting", evidence, OLD_DRIVER_REMEDY))
    admin_only = 0 if wanted == "everyone" else 1  # the option's value
    option = list(_option(found, admin_only))
    return Outcome.of(
        option,
        _conflicts(found, admin_only),
        _grant(host, found, GROUP if wanted == "users" else None),
        _reboot(host, found, admin_only, is_changing=bool(option)),
    )


def _as_it_will_boot(host: Host) -> Counters:
    """Return the facts on the counters, without what a chroot sees of the machine that builds it."""
    found = host.facts["counters"]
    if not host.in_chroot:
        return found
    files = [entry for entry in found["assignments"] if entry["file"] != counters.COMMAND_LINE]
    return {**found, "assignments": files, "admin_only": None, "grant_node": None}


def _option(found: Counters, admin_only: int) -> FindingsAndSteps:
    if not found["option_file"] and _at_next_boot(found) == admin_only:
        return
    if found["option_file"] != counters.option_file(found["modules"], admin_only):
        evidence = f"{counters.OPTION} is not set to {admin_only} for {' and '.join(found['modules'])}."
        change = f"write {counters.OPTION}={admin_only} to {counters.OPTION_FILE}, and rebuild the initramfs"
    elif found["stale_initramfs"]:
        evidence = f"{found['stale_initramfs'][0]} is older than {counters.OPTION_FILE}."
        change = "rebuild the initramfs"
    else:
        return
    yield curable("counters_unset", evidence, change)
    yield {"options": [{"admin_only": admin_only == 1}]}


def _conflicting_files(found: Counters, admin_only: int) -> Iterator[str]:
    for entry in found["assignments"]:
        if entry["effective"] and entry["value"] != admin_only and entry["file"] != counters.OPTION_FILE:
            yield entry["file"]


def _conflicts(found: Counters, admin_only: int) -> Iterator[Finding]:
    for file in _conflicting_files(found, admin_only):
        sets = f"{file} sets {counters.OPTION}={1 - admin_only}"
        place = "the kernel's command line" if file == counters.COMMAND_LINE else file
        remedy = f"Remove that option from {place}."
        if _wins_over_ours(file):
            yield Finding("counters_unset", f"{sets}, and is read after set-up's file.", remedy)
        else:
            yield Finding("counters_conflict", f"{sets}, and is read before set-up's file.", remedy)


def _grant(host: Host, found: Counters, group: str | None) -> FindingsAndSteps:
    """Open the counters to the group or, for None, take an earlier grant back."""
    node = found["grant_node"]
    if group:
        kept = found["grant_files"] == counters.grant_files(group) and found["grant_enabled"]
        if kept and (host.in_chroot or (node and counters.is_granted_to(node, group))):
            return
        evidence, change = f"{group} cannot read the GPU's counters.", f"open the GPU's counters to {group}"
    elif any(found["grant_files"].values()):
        evidence, change = f"The counters are still open to {GROUP}.", f"take the counters back from {GROUP}"
    else:
        return
    yield curable("counters_unset", evidence, change)
    yield {"grants": [{"group": group, "live": not host.in_chroot}]}


def _reboot(host: Host, found: Counters, admin_only: int, *, is_changing: bool) -> FindingsAndSteps:
    overridden = any(map(_wins_over_ours, _conflicting_files(found, admin_only)))
    if found["admin_only"] in (None, admin_only) or overridden:
        return
    live = "for administrators only" if found["admin_only"] else "open to everyone"
    evidence = f"The counters are configured, and stay {live} until the next boot."
    if found["option_file"] and not is_changing and not found["changed_since_boot"]:
        # Another reboot would not help, and a nightly run must not try one every night.
        still = f"The counters are still {live}, although the host has booted since the option was written."
        remedy = "See what loads the driver, such as a driver container or a network-booted initramfs."
        yield Finding("counters_unset", still, remedy)
    elif obstacle := reboot_obstacle(host):
        yield Finding("counters_await_reboot", evidence, obstacle)
    else:
        yield curable("counters_await_reboot", evidence, "reboot, so that the driver reads its option")
        yield {"reboots": [True]}


def _wins_over_ours(file: str) -> bool:
    return file == counters.COMMAND_LINE or file.rpartition("/")[2] > counters.OPTION_FILE.rpartition("/")[2]


def reboot_obstacle(host: Host) -> str | None:
    """Say what a person has to do because set-up may not reboot this host; None if it may."""
    slurm = host.facts["slurm"]
    if not host.settings.reboot:
        return "Reboot, or set profiling_reboot."
    if host.facts["is_controller"]:
        return "Reboot it yourself: Ansible runs on this machine."
    if slurm and not all(state.startswith("drained") for state in (slurm["state"] or "unknown").split(",")):
        return f"Drain this Slurm node, whose state is {slurm['state'] or 'unknown'}, and run set-up again."
    if host.facts["processes"]["kubelet"]:
        return "This Kubernetes node may be running pods. Drain it, and reboot it yourself."
    return None
