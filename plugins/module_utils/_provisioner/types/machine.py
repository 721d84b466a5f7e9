"""The types of the facts about the system and GPUs. ``make generate`` puts #: comments into the manual."""

from typing import Dict, List, Optional

from ..._common.temp_folders import TemporaryState
from ..._common.typing_compat import Literal, TypedDict

Arch = Literal["x86_64", "aarch64", "ppc64le", "i386", "armhf"]  # those that have a loader in the facts
PackageManager = Literal["apt", "dnf", "zypper", "rpm"]
PlatformKind = Literal["generic", "sbsa", "jetson", "driveos"]
SharedState = Literal["shared", "private", "absent", "foreign", "occupied"]


class Userland(TypedDict):
    arch: str  #: The architecture, such as `x86_64`.
    bits: int  #: 32 or 64.


class Kernel(TypedDict):
    arch: str  #: The architecture, such as `x86_64`.
    bits: int  #: 32 or 64.
    release: str  #: What `uname -r` prints.


class System(TypedDict):
    kernel: Kernel  #: The running kernel.
    userland: Userland  #: From the header of `/bin/sh`. It can differ from the kernel's.
    glibc: Optional[str]  #: The version of glibc, or null with another C library.
    python: str  #: The version of the Python that gathered the facts.
    #: The distribution's package manager. With dnf 5 or tdnf it is `rpm`, and set-up unpacks the tools.
    package_manager: Optional[PackageManager]
    boot_id: str  #: Changes with each boot.
    time: int  #: The host's clock, in seconds since 1970.
    privileged: bool  #: Whether root gathered the facts.
    read_only: bool  #: Whether `/etc` is on a file system that is mounted read-only.


class Distribution(TypedDict):
    id: str  #: `ID` in `/etc/os-release`.
    like: List[str]  #: `ID_LIKE` in that file.
    name: str  #: `PRETTY_NAME` in that file.
    version: str  #: `VERSION_ID` in that file.
    codename: str  #: `VERSION_CODENAME` in that file.
    ubuntu_codename: str  #: `UBUNTU_CODENAME` in that file.
    debian_version: str  #: The text of `/etc/debian_version`.


class Platform(TypedDict):
    kind: PlatformKind  #: The kind of machine. `sbsa` is an Arm server.
    arch: str  #: The architecture of the user space.
    model: Optional[str]  #: The name of the board or machine.
    soc: Optional[str]  #: A Tegra's chip, such as `tegra234`.
    l4t: Optional[str]  #: A Jetson's release of L4T.
    driveos: Optional[str]  #: The release of DriveOS.
    container: Optional[str]  #: The container engine that the host runs under.
    wsl2: bool  #: Whether it runs under WSL2.
    wsl1: bool  #: Whether it runs under WSL 1.
    chroot: bool  #: Whether it is a chroot.


class Loader(TypedDict):
    path: str  #: Where the architecture's program loader belongs.
    present: bool  #: Whether a real loader of that architecture is there.
    path_taken: bool  #: Whether any file is there.


class Driver(TypedDict):
    version: Optional[str]  #: The version of the loaded driver.
    cuda: Optional[str]  #: The newest CUDA that the driver supports, as `libcuda.so.1` gives it.
    loaded: bool  #: Whether the driver is loaded.
    device: Optional[str]  #: The device node through which CUDA reaches a GPU.
    marks: List[str]  #: The files that show that a driver is installed.
    smi_error: Optional[str]  #: Why `nvidia-smi` fails.


class Gpu(TypedDict):
    bus: str  #: The PCI address.
    pci_id: Optional[str]  #: The PCI device id.
    name: Optional[str]  #: The product's name.
    compute_capability: Optional[str]  #: Such as `9.0`.
    kernel_driver: Optional[str]  #: The kernel module that the GPU is bound to.


class Node(TypedDict):
    path: str  #: The device node.
    group: Optional[str]  #: Its group, or null if the node has not been made yet.
    mode: Optional[int]  #: Its permissions.


class OptionAssignment(TypedDict):
    file: str  #: The file, or `/proc/cmdline`.
    module: str  #: The kernel module that the line names.
    value: int  #: The value that it sets.
    effective: bool  #: Whether the driver's module really has that name.


class Counters(TypedDict):
    admin_only: Optional[int]  #: 1 if the loaded driver keeps its counters for administrators, else 0.
    modules: List[str]  #: The names of the driver's kernel module.
    assignments: List[OptionAssignment]  #: What sets the counters' option at boot, in order.
    option_file: str  #: The text of set-up's modprobe file.
    stale_initramfs: List[str]  #: The initramfs images that are older than that file.
    changed_since_boot: bool  #: Whether that file or an image was written after the last boot.
    nvgpu: bool  #: Whether the GPU runs Tegra's driver.
    grant_node: Optional[Node]  #: The node that opens the counters to a group, from driver R610.
    grant_files: Dict[str, str]  #: The text of set-up's script and systemd unit for that node.
    grant_enabled: bool  #: Whether that unit is enabled.


class Assignment(TypedDict):
    file: str  #: The file, or `/proc/cmdline`.
    value: int  #: The value that it sets.
    before_etc: bool  #: Whether TuneD applies the files in `/etc/sysctl.d` again after this one.


class Sysctl(TypedDict):
    live: Optional[int]  #: The value now, or null if the kernel lacks the setting.
    next_boot: Optional[int]  #: The value after the next boot, or null for the kernel's default.
    assignments: List[Assignment]  #: What sets it at boot, in order.
    applied_at_boot: bool  #: Whether anything on the host reads those files at boot.


class KernelSettings(TypedDict):
    perf_event_paranoid: Sysctl  #: Who may sample.
    ptrace_scope: Sysctl  #: Who may attach a debugger.
    kptr_restrict: Optional[int]  #: Who may see the kernel's addresses.
    seccomp: bool  #: Whether a seccomp filter confines the process that gathered the facts.
    capability_bound: Optional[str]  #: That process's bounding set of capabilities, in hexadecimal.


class Tegra(TypedDict):
    debug_nodes: List[Node]  #: The GPU's debug and profiler nodes.
    udev_rules: str  #: The text of set-up's udev rule file.


class SharedFiles(TypedDict):
    #: The state of each path. A `foreign` one is a link or the like; an `occupied` one holds somebody's data.
    paths: Dict[str, SharedState]
    boot_file: str  #: The text of set-up's file in `/etc/tmpfiles.d`.
    noexec: bool  #: Whether `/tmp` is mounted noexec.
    state: Optional[TemporaryState]  #: Whether `/tmp` is `usable`, `absent`, `closed` to users or `full`.
    stuck_files: List[str]  #: The empty session files there, each of which stops one release of nsys.


class OwnCommand(TypedDict):
    sha256: Optional[str]  #: The command's checksum, if it is executable and only root may write it.
    settings_sha256: Optional[str]  #: The checksum of its settings file.
    python: Optional[str]  #: The newest Python in `/usr/bin` and `/usr/local/bin`.


class Exporter(TypedDict):
    pid: int  #: Its process.
    folders: List[str]  #: What its textfile collector reads, by the host's names. These can be glob patterns.
    has_metrics: bool  #: Whether the timer's file of metrics is in one of them.


class HealthTimer(TypedDict):
    has_systemd: bool  #: Whether systemd is installed.
    booted: bool  #: Whether systemd is running.
    units: Dict[str, str]  #: The text of the timer's two units, by path.
    enabled: bool  #: Whether the timer starts at boot.
    running: bool  #: Whether the timer is started.
    exporters: List[Exporter]  #: Each node_exporter that runs as a service, if its folders can be learnt.


class Toolkit(TypedDict):
    nvcc: str  #: The compiler's path.
    version: Optional[str]  #: Its CUDA release.


class Slurm(TypedDict):
    state: Optional[str]  #: The node's state, or null if Slurm's controller does not answer.
    in_job: bool  #: Whether the facts were gathered inside a job that was given a GPU.


class Display(TypedDict):
    name: Optional[str]  #: The value of `DISPLAY`.
    reachable: bool  #: Whether the X socket is there.
    authority: bool  #: Whether an `.Xauthority` file is there.
