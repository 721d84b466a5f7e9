"""Who may read the GPU's counters: the driver's option, or on newer drivers a grant to one group."""

from __future__ import annotations

from .....module_utils._provisioner.readers import counters
from .....module_utils._provisioner.types.machine import Counters, OptionAssignment
from ...._common.findings import Finding, Stop, curable
from ...model.plan import Grant, Outcome
from ..host import Host

GROUP = "gpu-counters"
FIRST_DRIVER_WITH_GRANTS = 610
WINDOWS_REMEDY = (
    "In Windows, open the NVIDIA Control Panel, choose Desktop, Enable Developer Settings, and "
    "then Manage GPU "
    "Performance Counters."
)
CONTAINER_REMEDY = (
    "Apply profiling_gpu_counters to the container's host, or run as root with --cap-add SYS_ADMIN."
)
TEGRA_REMEDY = "Run the tool with sudo. Set-up never grants sudo: that is root."


def elsewhere(host: Host) -> tuple[str, str] | None:
    """Why the driver's option is not this host's to set, and what to do instead."""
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
    """Whoever wrote the option."""
    found = host.facts["counters"]
    return bool(found["admin_only"]) and _at_next_boot(found) == 0


def _at_next_boot(found: Counters) -> int:
    return ([1] + [entry["value"] for entry in found["assignments"] if entry["effective"]])[-1]


def decide(host: Host) -> Outcome:
    wanted = host.settings.gpu_counters
    if wanted == "unchanged":
        return Outcome([], {})
    obstacle = elsewhere(host)
    if obstacle:
        evidence = f"profiling_gpu_counters is not applied here: {obstacle[0]}."
        return Outcome([Finding("counters_not_ours", evidence, obstacle[1])], {})
    found = _as_it_will_boot(host)
    if wanted == "users" and not found["grant_node"] and not host.in_chroot:
        raise Stop(_no_grants(host))
    admin_only = int(wanted != "everyone")
    option = _option(found, admin_only)
    return Outcome.merged(
        option,
        Outcome(_conflicts(found, admin_only), {}),
        _grant(host, found, GROUP if wanted == "users" else None),
        _going_live(host, found, admin_only, is_changing=bool(option.plan)),
    )


def _as_it_will_boot(host: Host) -> Counters:
    found = host.facts["counters"]
    if not host.in_chroot:
        return found
    files = [entry for entry in found["assignments"] if entry["file"] != counters.COMMAND_LINE]
    return {**found, "assignments": files, "admin_only": None, "grant_node": None}


def _no_grants(host: Host) -> Finding:
    unnumbered = "This Tegra's driver" if host.is_tegra else "A host without a loaded driver"
    driver = f"The driver {host.driver_version}" if host.driver_version else unnumbered
    evidence = (
        f"{driver} cannot open its counters to some users only; that takes R{FIRST_DRIVER_WITH_GRANTS}."
    )
    remedy = (
        "Upgrade the driver, or set profiling_gpu_counters to everyone, which lets any user watch "
        "others' work."
    )
    return Finding("counters_refused", evidence, remedy)


def _option(found: Counters, admin_only: int) -> Outcome:
    if not found["option_file"] and _at_next_boot(found) == admin_only:
        return Outcome([], {})
    if found["option_file"] != counters.option_file(found["modules"], admin_only):
        evidence = f"{counters.OPTION} is not set to {admin_only} for {' and '.join(found['modules'])}."
        change = f"write {counters.OPTION}={admin_only} to {counters.OPTION_FILE}, and rebuild the initramfs"
    elif found["stale_initramfs"]:
        evidence = f"{found['stale_initramfs'][0]} is older than {counters.OPTION_FILE}."
        change = "rebuild the initramfs"
    else:
        return Outcome([], {})
    return Outcome(
        [curable("counters_unset", evidence, change)], {"options": [{"admin_only": bool(admin_only)}]}
    )


def _opposing(found: Counters, admin_only: int) -> list[OptionAssignment]:
    return [
        entry
        for entry in found["assignments"]
        if entry["effective"] and entry["value"] != admin_only and entry["file"] != counters.OPTION_FILE
    ]


def _wins_over_ours(file: str) -> bool:
    return file == counters.COMMAND_LINE or file.rpartition("/")[2] > counters.OPTION_FILE.rpartition("/")[2]


def _conflicts(found: Counters, admin_only: int) -> list[Finding]:
    findings = []
    for file in dict.fromkeys(entry["file"] for entry in _opposing(found, admin_only)):
        wins = _wins_over_ours(file)
        evidence = (
            f"{file} sets {counters.OPTION}={1 - admin_only}, and is read "
            f"{'after' if wins else 'before'} set-up's file."
        )
        place = "the kernel's command line" if file == counters.COMMAND_LINE else file
        findings.append(
            Finding(
                "counters_overridden" if wins else "counters_conflict",
                evidence,
                f"Remove that option from {place}.",
            )
        )
    return findings


def _grant(host: Host, found: Counters, group: str | None) -> Outcome:
    node = found["grant_node"]
    if group:
        kept = found["grant_files"] == counters.grant_files(group) and found["grant_enabled"]
        if kept and (host.in_chroot or (node and counters.is_granted_to(node, group))):
            return Outcome([], {})
        evidence, change = f"{group} cannot read the GPU's counters.", f"open the GPU's counters to {group}"
    elif any(found["grant_files"].values()):
        evidence, change = f"The counters are still open to {GROUP}.", f"take the counters back from {GROUP}"
    else:
        return Outcome([], {})
    step: Grant = {"group": group, "live": not host.in_chroot}
    return Outcome([curable("counters_unset", evidence, change)], {"grants": [step]})


def _going_live(host: Host, found: Counters, admin_only: int, is_changing: bool) -> Outcome:
    overridden = any(_wins_over_ours(entry["file"]) for entry in _opposing(found, admin_only))
    if found["admin_only"] in (None, admin_only) or overridden:
        return Outcome([], {})
    live = "for administrators only" if found["admin_only"] else "open to everyone"
    if found["option_file"] and not is_changing and not found["changed_since_boot"]:
        # Another reboot would not help, and a nightly run must not try one every night.
        evidence = (
            f"The counters are still {live}, although the host has booted since the option was written."
        )
        remedy = "See what loads the driver, such as a driver container or a network-booted initramfs."
        return Outcome([Finding("counters_not_live", evidence, remedy)], {})
    evidence = f"The counters are configured, and stay {live} until the next boot."
    obstacle = reboot_obstacle(host)
    if obstacle:
        return Outcome([Finding("counters_await_reboot", evidence, obstacle)], {})
    change = "reboot, so that the driver reads its option"
    return Outcome([curable("counters_await_reboot", evidence, change)], {"reboots": [True]})


def reboot_obstacle(host: Host) -> str | None:
    """What a person has to do, when set-up may not reboot."""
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
