"""The table of NVIDIA's tools as a host sees them: where their files lie, and how to test each on a GPU.

The paths are those of NVIDIA's and Debian's packages. The controller's ``model/catalog.py`` has each tool's
packages and the releases to avoid.
"""

from typing import Dict, NamedTuple, Optional, Sequence

from .typing_compat import Literal

# fmt: off
ToolName = Literal[
    "nsys", "ncu", "cuda_gdb", "compute_sanitizer", "cupti", "nsys_ui", "ncu_ui", "graphics", "nvvp",
    "vscode", "remote_target",
]
# fmt: on
VERSION_SECONDS = 20  # for a tool to answer --version or --help
KERNEL = "gpulab_probe"
COUNTER = "smsp__inst_executed.sum"


class Trial(NamedTuple):
    """How to run our test program, which launches one kernel on a GPU, under the tool."""

    options: Sequence[str]
    counts: str  # names the measurement that shows that the tool saw the kernel
    pattern: Optional[str] = None  # counts its matches in the tool's output; on_gpu.READERS has the others
    mode: str = "launch"  # the probe's argument
    name: Optional[str] = None  # of the proof, if that is not the tool's


class Product(NamedTuple):
    """The tool as a tar file or a .run installer."""

    name: str
    program: str  # below the product's top folder


class Layout(NamedTuple):
    commands: Sequence[str]  # the tool's own first, then those that lie beside it
    places: Sequence[str]  # globs, beside /usr/local/bin and /usr/bin
    # How to read ``--version``. A tool without it is never started, and its path or package has the version.
    version: Optional[str] = None
    # The next four are about files in the tool's folder. Globs for its other ELF files:
    programs: Sequence[str] = ()
    bundles_libraries: bool = False  # its start script puts the first program's folder on the library path
    helper: Optional[str] = None  # a file that it looks for when it works, and not for --version
    stray_helper: Optional[str] = None  # where Debian and Ubuntu put that file instead
    toolkit_wraps_it: bool = False  # the CUDA toolkit's bin folder has a script that starts another copy
    shared_files: Sequence[str] = ()  # what it keeps under /tmp for all users, as lines of tmpfiles.d(5)
    product: Optional[Product] = None
    trial: Optional[Trial] = None  # without one, the proof resolves the libraries and symbols of ``programs``


def _qt_program(folder: str, name: str) -> Sequence[str]:
    return (f"{folder}/{name}.bin", f"{folder}/Plugins/platforms/libqxcb.so")


def _in_nsight_compute(name: str) -> Sequence[str]:
    return (
        f"/opt/nvidia/nsight-compute/*/{name}",
        f"/opt/nvidia/hpc_sdk/*/*/profilers/Nsight_Compute/{name}",
        f"/usr/local/cuda*/nsight-compute-*/{name}",
        f"/usr/local/NVIDIA-Nsight-Compute*/{name}",
    )


_BREAK_ON_LAUNCH = ("-ex", "set cuda break_on_launch application", "-ex", "run", "-ex", "continue")
LAYOUTS: Dict[ToolName, Layout] = {
    "nsys": Layout(
        ("nsys",),
        (
            "/usr/lib/*/nsight-systems/target-linux-*/nsys",
            "/opt/nvidia/nsight-systems*/*/target-linux-*/nsys",
            "/opt/nvidia/nsight_systems/nsys",
            *_in_nsight_compute("host/target-linux-*/nsys"),
            "/opt/nvidia/hpc_sdk/*/*/profilers/Nsight_Systems/target-linux-*/nsys",
            "/usr/local/cuda*/bin/nsys",
            "/usr/local/cuda*/nsight-systems-*/target-linux-*/nsys",
        ),
        version=r"Nsight Systems version (\d{4}(?:\.\d+)+)",
        programs=("nsys-launcher", "libToolsInjection64.so"),
        helper="../*linux-*/QdstrmImporter",  # host-linux-*, and in Nsight Compute linux-desktop-*
        stray_helper="/usr/lib/nsight-systems/host-linux-*/QdstrmImporter",
        toolkit_wraps_it=True,
        # With the sticky bit on the inner folder, fs.protected_regular would keep each user from the lock
        # files of the one before.
        shared_files=("d /tmp/nvidia 1777", "d /tmp/nvidia/nsight_systems 0777"),
        product=Product("nsight-systems", "target-linux-*/nsys"),
        trial=Trial(
            ("profile", "--sample=none", "--export=sqlite", "--output=proof"),
            "kernels",
            name="nsys_gpu",
        ),
    ),
    "ncu": Layout(
        ("ncu",),
        _in_nsight_compute("ncu"),
        version=r"Version (\d{4}(?:\.\d+)+)",
        programs=("target/linux-*/ncu", "target/linux-*/libcuda-injection.so"),
        toolkit_wraps_it=True,
        shared_files=(
            "d /tmp/nvidia 1777",
            "d /tmp/nvidia/nsight_compute 0777",
            "f /tmp/nsight-compute-lock 0666",  # the lock of older releases
        ),
        product=Product("nsight-compute", "target/linux-*/ncu"),
        trial=Trial(("--clock-control", "none", "--metrics", COUNTER, "--csv"), "instructions"),
    ),
    "cuda_gdb": Layout(
        ("cuda-gdb", "cuda-gdbserver"),
        ("/usr/local/cuda*/bin/cuda-gdb",),
        version=r"(?i)(?:cuda-gdb |CUDA Debugger\s+)(\d+\.\d+)",
        # From CUDA 12.5 it is a script, and this is the build that it falls back on.
        programs=("cuda-gdb-minimal", "cuda-gdbserver"),
        shared_files=("d /tmp/cuda-dbg 1777",),
        # A frame is shown with a launch's <<<grid,block>>> only while the focus is on the device.
        trial=Trial(("-nx", "-batch", *_BREAK_ON_LAUNCH, "--args"), "stops", rf"\b{KERNEL} ?<<<"),
    ),
    "compute_sanitizer": Layout(
        ("compute-sanitizer",),
        ("/usr/local/cuda*/compute-sanitizer/compute-sanitizer",),
        helper="libsanitizer-collection.so",
        stray_helper="/usr/lib/nvidia-cuda-toolkit/compute-sanitizer/libsanitizer-collection.so",
        toolkit_wraps_it=True,
        trial=Trial(
            ("--tool", "memcheck"), "bad_writes", rf"Invalid __global__ write.*\n=+ +at .*{KERNEL}", "overrun"
        ),
    ),
    "cupti": Layout(
        (),
        (
            "/usr/local/cuda*/targets/*/lib/libcupti.so*",
            "/usr/local/cuda*/extras/CUPTI/lib64/libcupti.so*",
            "/usr/lib/*-linux-gnu/libcupti.so*",
        ),
        trial=Trial((), "callbacks", mode="subscribe"),  # the probe loads CUPTI, and counts for itself
    ),
    "nsys_ui": Layout(
        ("nsys-ui",),
        (
            "/opt/nvidia/nsight-systems/*/host-linux-*/nsys-ui",
            "/usr/local/cuda*/nsight-systems-*/host-linux-*/nsys-ui",
        ),
        programs=_qt_program(".", "nsys-ui"),
        bundles_libraries=True,
        toolkit_wraps_it=True,
    ),
    "ncu_ui": Layout(
        ("ncu-ui",),
        _in_nsight_compute("ncu-ui"),
        programs=_qt_program("host/linux-*", "ncu-ui"),
        bundles_libraries=True,
        toolkit_wraps_it=True,
    ),
    "graphics": Layout(
        ("ngfx-ui",),
        (
            "/opt/nvidia/nsight-graphics*/*/host/linux-*/ngfx-ui",
            "/opt/nvidia/nsight-graphics*/host/linux-*/ngfx-ui",
        ),
        programs=_qt_program(".", "ngfx-ui"),
        bundles_libraries=True,
        product=Product("nsight-graphics-for-linux", "host/linux-*/ngfx-ui.bin"),
    ),
    "nvvp": Layout(
        ("nvvp", "nvprof"),
        ("/usr/local/cuda*/bin/nvvp",),
        programs=(
            "../libnvvp/nvvp",
            "nvprof",
            "../lib/nvidia-visual-profiler/nvvp",
            "../lib/nvidia-cuda-toolkit/bin/nvprof",
        ),
    ),
}
# The last two have no files of their own to choose among.
TOOL_NAMES: Sequence[ToolName] = (*LAYOUTS, "vscode", "remote_target")
