"""Refuse platforms that nsys does not run on, and map a host's distribution to the nearest one that NVIDIA
has repositories and keys for. Also report an unknown system, and a GPU whose driver is broken.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from .....module_utils._provisioner.types.machine import Arch
from ...._common.findings import Finding, Stop
from ...._common.release import numbers
from ..host import Host

Family = Literal["ubuntu", "debian", "rhel", "suse"]
ARCHITECTURES = ("x86_64", "aarch64", "ppc64le")
DPKG_ARCHITECTURES: dict[Arch, str] = {
    "x86_64": "amd64",
    "aarch64": "arm64",
    "armhf": "armhf",
    "i386": "i386",
    "ppc64le": "ppc64el",
}
OLDEST_GLIBC = "2.17"  # Nsight Systems Installation Guide
KNOWN_L4T = ((32, 1), (39, 2))


class Key(NamedTuple):
    file: str
    fingerprint: str


class Base(NamedTuple):
    """A system that NVIDIA has repositories for, with its folder in each. It has none where that is empty."""

    family: str  # a distribution's own ID, or what ``family`` gives for those that have no row
    version: str
    glibc: str
    devtools: str
    cuda: str
    cuda_key: Key
    codename: str = ""
    cuda_for_arm: str = ""  # where ``cuda`` holds no Arm packages


# The fingerprints are from third parties' install logs and scripts. apt's own output confirms the first.
APT_KEY = Key("3bf863cc.pub", "EB693B3035CD5710E231E123A4B469963BF863CC")
RPM_KEY = Key("D42D0685.pub", "610C7B14E068A878070DA4E99CD0A493D42D0685")
DEBIAN_13_KEY = Key("8793F200.pub", "02182E60104FCDC26EAE1B8597A5D4CB8793F200")
UBUNTU_26_KEY = Key("60DF8A40.pub", "14BAFBC7562AD710CA04E69905FBB6DA60DF8A40")
RHEL_10_KEY = Key("CDF6BA43.pub", "327FC5D76A76DC2099AEF71F7ABC4241CDF6BA43")
FEDORA_43_KEY = Key("1940C73E.pub", "8033132AA30E535FF7F6059764E003B61940C73E")
FEDORA_44_KEY = Key("73CD9B30.pub", "129994480EC63D2789BC98E490DFED2F73CD9B30")
SUSE_16_KEY = Key("3A8B5622.pub", "CF65941A859D4B4E6870F188736A284B3A8B5622")
# Oldest first. The folders are from the installation guides of Nsight Systems and of the driver.
BASES = (
    Base("ubuntu", "18.04", "2.27", "ubuntu1804", "ubuntu1804", APT_KEY, "bionic"),
    Base("ubuntu", "20.04", "2.31", "ubuntu2004", "ubuntu2004", APT_KEY, "focal"),
    Base("ubuntu", "22.04", "2.35", "ubuntu2204", "ubuntu2204", APT_KEY, "jammy"),
    Base("ubuntu", "24.04", "2.39", "ubuntu2404", "ubuntu2404", APT_KEY, "noble"),
    Base("ubuntu", "25.10", "2.42", "ubuntu2404", "ubuntu2404", APT_KEY, "questing"),
    Base("ubuntu", "26.04", "2.43", "ubuntu2604", "ubuntu2604", UBUNTU_26_KEY, "resolute"),
    # These systems borrow the devtools folder of the newest system whose glibc is no newer.
    Base("debian", "11", "2.31", "ubuntu2004", "debian11", APT_KEY, "bullseye"),
    Base("debian", "12", "2.36", "ubuntu2204", "debian12", APT_KEY, "bookworm"),
    Base("debian", "13", "2.41", "ubuntu2404", "debian13", DEBIAN_13_KEY, "trixie"),
    Base("amzn", "2023", "2.34", "rhel9", "amzn2023", RPM_KEY),
    Base("azurelinux", "3", "2.38", "rhel9", "azl3", RPM_KEY),
    Base("fedora", "42", "2.41", "rhel10", "fedora42", RPM_KEY),
    Base("fedora", "43", "2.42", "rhel10", "fedora43", FEDORA_43_KEY),
    Base("fedora", "44", "2.43", "rhel10", "fedora44", FEDORA_44_KEY),
    # Each of the rest has its own, or none.
    Base("rhel", "8", "2.28", "rhel8", "rhel8", RPM_KEY),
    Base("rhel", "9", "2.34", "rhel9", "rhel9", RPM_KEY),
    Base("rhel", "10", "2.39", "rhel10", "rhel10", RHEL_10_KEY),
    Base("suse", "15", "2.26", "", "sles15", RPM_KEY),
    Base("suse", "16", "2.40", "", "suse16", SUSE_16_KEY),
    Base("opensuse-leap", "15", "2.26", "", "opensuse15", RPM_KEY, cuda_for_arm="sles15"),
    Base("opensuse-leap", "16", "2.40", "", "suse16", SUSE_16_KEY),
)
CUDA_KEYS = {"wsl-ubuntu": APT_KEY, **{base.cuda: base.cuda_key for base in BASES}}
# These number their releases as their family's rows do. Other derivatives have numbers of their own.
SAME_NUMBERING = {"pop", "raspbian", "centos", "rocky", "almalinux", "ol", "sles", "sled", "sle_hpc"}


def refuse_unsupported(host: Host) -> None:
    system = host.facts["system"]
    userland, kernel = system["userland"], system["kernel"]
    remedy = "Leave this host out, with profiling_hosts or --limit."
    if host.platform["wsl1"]:
        reason = "WSL 1, which has no Linux kernel"
        remedy = "In Windows, run `wsl --set-version <distribution> 2`."
    elif userland["bits"] == 32:
        reason = f"a 32-bit user space ({userland['arch']}; the kernel is {kernel['arch']})"
        remedy = "Install a 64-bit system, or leave this host out with profiling_hosts or --limit."
    elif host.arch not in ARCHITECTURES:
        reason = f"the architecture {kernel['arch']}"
    elif numbers(system["glibc"]) < numbers(OLDEST_GLIBC):
        reason = f"a system without glibc {OLDEST_GLIBC} or newer"
    else:
        return
    raise Stop(Finding("platform_unsupported", f"nsys does not run on {reason}.", remedy))


def family(host: Host) -> Family | None:
    distribution = host.facts["distribution"]
    if host.package_manager == "apt":
        return "ubuntu" if "ubuntu" in (distribution["id"], *distribution["like"]) else "debian"
    return "suse" if host.package_manager == "zypper" else "rhel" if host.package_manager else None


def nearest_base(host: Host) -> tuple[Base, bool] | None:
    """Return the row of BASES that is nearest to the host, and whether it is an exact match."""
    distribution = host.facts["distribution"]
    if not family(host):
        return None
    own = [base for base in BASES if base.family == distribution["id"]]
    bases = own or [base for base in BASES if base.family == family(host)]
    for base in bases:
        if base.codename and base.codename in (distribution["ubuntu_codename"], distribution["codename"]):
            return base, True
    version = distribution["version"] if own or distribution["id"] in SAME_NUMBERING else ""
    if family(host) == "debian":
        version = version or distribution["debian_version"]
    if not numbers(version):
        glibc = numbers(host.facts["system"]["glibc"])
        return ([bases[0]] + [base for base in bases if numbers(base.glibc) <= glibc])[-1], False
    base = ([bases[0]] + [base for base in bases if numbers(base.version) <= numbers(version)])[-1]
    return base, numbers(version)[: len(numbers(base.version))] == numbers(base.version)


def bundle_name(host: Host) -> str:
    """Name the platform for offline bundles. Hosts that can install the same package files share it."""
    distribution, platform = host.facts["distribution"], host.platform
    version = distribution["version"] or distribution["codename"]
    parts = [distribution["id"], version.partition(".")[0] if family(host) == "rhel" else version, host.arch]
    if host.is_tegra:
        parts += [platform["kind"], ".".join(map(str, numbers(platform["driveos"] or platform["l4t"])[:2]))]
    # It becomes a file name on the controller, and every part is the host's own text.
    return "-".join("".join(c if c.isalnum() or c == "." else "_" for c in part) for part in parts if part)


def findings(host: Host) -> list[Finding]:
    return [*_unknown_platform(host), *_unusable_gpu(host)]


def _unknown_platform(host: Host) -> Iterator[Finding]:
    l4t, nearest = host.platform["l4t"], nearest_base(host)
    remedy = "If no tool can be installed, name a source in profiling_repositories."
    if host.platform["kind"] == "jetson" and l4t and not KNOWN_L4T[0] <= numbers(l4t)[:2] <= KNOWN_L4T[1]:
        evidence = f"L4T {l4t} is new to this collection, and is treated like the nearest known release."
        yield Finding("platform_unknown", evidence, remedy)
    elif nearest and not nearest[1] and not host.is_tegra:
        name, base = host.facts["distribution"]["name"], nearest[0]
        evidence = f"{name} is new to this collection, and is treated as {base.family} {base.version}."
        yield Finding("platform_unknown", evidence, remedy)


def _unusable_gpu(host: Host) -> Iterator[Finding]:
    driver = host.facts["driver"]
    # A GPU bound to vfio belongs to a virtual machine. A container sees its host's bus, GPU given or not.
    ours = [gpu for gpu in host.facts["gpus"] if not (gpu["kernel_driver"] or "").startswith("vfio")]
    if host.in_chroot or host.is_tegra:
        return
    if driver["smi_error"] and (ours or driver["device"]):
        remedy = "Repair the driver."
        if "version mismatch" in driver["smi_error"]:
            remedy = "Reboot: the driver was upgraded under its loaded module."
        yield Finding("gpu_unusable", f"nvidia-smi fails: {driver['smi_error']}", remedy)
    elif ours and not driver["loaded"] and not host.in_container:
        evidence = f"A GPU is on the bus at {ours[0]['bus']}, and NVIDIA's driver is not loaded."
        remedy = "Install or load the driver. This collection never touches it."
        yield Finding("gpu_unusable", evidence, remedy)
