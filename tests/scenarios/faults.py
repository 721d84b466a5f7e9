"""The kinds of fault in public reports, each staged on one of a few hosts.

Those that need a host of their own are in other files: the kernel's two in test_own_kernel, Python's in
test_cores, case C in test_jetson and case E in test_launchers.
"""

from collections.abc import Callable
from typing import NamedTuple

from tests.bed import Host
from tests.bed.mirror import CURRENT, OLDER, Package, cuda_tools, nsys_packages
from tests.bed.mirror.deb import build_deb

Step = str | Callable[[Host], object]


class Fault(NamedTuple):
    host: str
    stage: Step
    finding: tuple[str, str | None]  # its id, and the tool that it is about
    by_hand: Step | None = None  # None: set-up is the fix


def install(*packages: Package) -> Callable[[Host], None]:
    def stage(host: Host) -> None:
        for package in packages:
            host.put("/var/tmp/package.deb", build_deb(package))
            host.run("dpkg --install --force-depends /var/tmp/package.deb && rm /var/tmp/package.deb")

    return stage


def lack_a_library(host: Host) -> None:
    install(*nsys_packages(CURRENT, bare=None, depends=()))(host)
    host.run("dpkg --purge libdw1")


def in_background(command: str) -> str:
    return f"setsid {command} </dev/null >/dev/null 2>&1 &"


def saying(path: str, message: str) -> str:
    """Make a stand-in tool print an error and exit 0, as the real one does."""
    return f"""sed -i '3i echo "{message}"; exit 0' {path}"""


def end(name: str) -> str:
    return f"kill $(grep -lx {name} /proc/[0-9]*/comm | cut -d/ -f3)"


GDB, SANITIZER, CUPTI = cuda_tools.toolkit_parts("12.9", replaying=True)
GDB_BUILD, NCU = "/usr/local/cuda-12.9/bin/cuda-gdb-minimal", f"/opt/nvidia/nsight-compute/{OLDER}/ncu"
DEBIANS_SANITIZER = Package(
    "nvidia-cuda-toolkit",
    "12.9.1~12.9.1-1",
    files=(
        (
            "/usr/bin/compute-sanitizer",
            dict(SANITIZER.files)["/usr/local/cuda-12.9/compute-sanitizer/compute-sanitizer"].replace(
                "while", '[ "$1" = --injection-path ] || exec echo Unable to find injection library\nwhile'
            ),
        ),
        ("/usr/lib/nvidia-cuda-toolkit/compute-sanitizer/libsanitizer-collection.so", ""),
    ),
)
TWICE = "deb {} http://me:secret@127.0.0.1:9/compute/cuda/repos/ubuntu2204/x86_64 /\\n"
HOLD_LOCK = (
    "import fcntl, time; lock = open('/var/lib/dpkg/lock-frontend', 'r+'); "
    "fcntl.lockf(lock, fcntl.LOCK_EX); time.sleep(900)"
)
QT = "/opt/nvidia/nsight-systems/2024.6.2/host-linux-x64"

FAULTS = {
    "half installed": Fault(
        "tools", install(DEBIANS_SANITIZER), ("injection_library_missing", "compute_sanitizer")
    ),
    "tool and driver do not match": Fault(
        "tools", install(cuda_tools.nsight_compute(CURRENT, replaying=True)), ("tool_unfit", "ncu")
    ),
    "a library is missing": Fault("wsl2", lack_a_library, ("tool_library_missing", "nsys")),
    "CUPTI is not loadable": Fault("tools", install(CUPTI), ("tool_not_on_path", "cupti")),
    "not on PATH": Fault("tools", install(GDB), ("tool_not_on_path", "cuda_gdb")),
    "shared temporary files": Fault(
        "tools", "install -d -o bob -m 700 /tmp/nvidia", ("shared_files_closed", None)
    ),
    "counters are for admins": Fault(
        "guest",
        saying(NCU, "==ERROR== ERR_NVGPUCTRPERM"),
        ("counters_closed_outside", "ncu"),
        f"sed -i 3d {NCU}",
    ),
    "a vGPU forbids debugging": Fault(
        "guest",
        saying(GDB_BUILD, "GPU debugging features are disabled"),
        ("debugging_forbidden", "cuda_gdb"),
        f"sed -i 3d {GDB_BUILD}",
    ),
    "DCGM holds the counters": Fault(
        "guest",
        "cp /bin/sleep /usr/bin/nv-hostengine; " + in_background("nv-hostengine 900"),
        ("dcgm_running", None),
        end("nv-hostengine"),
    ),
    "a repository is listed twice": Fault(
        "machine",
        f"printf '{TWICE.format('[signed-by=/etc/a.gpg]')}{TWICE.format('')}' "
        ">/etc/apt/sources.list.d/cuda.list"
        " && ! apt-cache policy",
        ("repository_conflict", None),
        "rm /etc/apt/sources.list.d/cuda.list",
    ),
    "the package lock is held": Fault(
        "machine",
        "ln -s python3 /usr/bin/unattended; " + in_background(f'unattended -c "{HOLD_LOCK}"'),
        ("package_lock_held", None),
        end("unattended"),
    ),
    "the driver was upgraded under its module": Fault(
        "machine",
        "sed -i '2i echo Failed to initialize NVML: Driver/library version mismatch; exit 18' "
        "/usr/bin/nvidia-smi",
        ("gpu_unusable", None),
        "sed -i 2d /usr/bin/nvidia-smi",
    ),
    "a directory account": Fault(
        "machine",
        "echo dora:x:5001:100::/tmp:/bin/sh >/var/lib/extrausers/passwd"
        " && sed -i 's/^passwd:.*/& extrausers/' /etc/nsswitch.conf && groupadd debug"
        " && echo '@debug - memlock unlimited' >/etc/security/limits.d/debug.conf",
        ("group_missing", None),
    ),
    "a GUI's libraries are on the global path": Fault(
        "machine",
        f"echo export LD_LIBRARY_PATH={QT} >/etc/profile.d/qt.sh",
        ("bundled_libraries_global", None),
        "rm /etc/profile.d/qt.sh",
    ),
    "case A: a loader is missing": Fault("machine", "true", ("loader_missing", None)),
    "Jetson's own rules": Fault("jetson", "true", ("debug_nodes_closed", None)),
    "case B: the login predates the group": Fault(
        "jetson",
        in_background("runuser -u ann sleep 900") + " sleep 1; groupadd debug && gpasswd -a ann debug",
        ("login_needed", None),
        end("sleep"),
    ),
    "WSL2": Fault("wsl2", "true", ("wsl_timestamps", None)),
}


def take(step: Step, host: Host) -> None:
    host.run(step) if isinstance(step, str) else step(host)
