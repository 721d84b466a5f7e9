"""Stand-ins for NVIDIA's packages of the GPU tools, with its names and paths.

Each program runs the probe, and then prints what the real one printed on an H100.
"""

import shlex
from pathlib import Path

from .. import stand_ins
from ..shell import REPOSITORY
from .package import Package

SAMPLES = REPOSITORY / "tests/unit/samples"
REPLAY = """\
#!/bin/sh
[ "$1" != --version ] || exec echo {version}
while [ "${{1##*/}}" != python3 ]; do shift; done
"$@" | grep -q computed && {output}
exit 0
"""
# Like NVIDIA's, it finds its builds beside $0, and so fails through a link.
GDB_WRAPPER = '#!/bin/sh\nexec "$(dirname "$0")/cuda-gdb-minimal" "$@"\n'


def _replay(version: str, sample: str | None) -> str:
    output = f"printf %s {shlex.quote((SAMPLES / sample).read_text())}" if sample else "true"
    return REPLAY.format(version=shlex.quote(version), output=output)


def _package(name: str, version: str, prefix: str, files: dict[str, str | Path]) -> Package:
    return Package(
        name, f"{version}-1", files=tuple((f"{prefix}/{path}", file) for path, file in files.items())
    )


def nsight_compute(release: str, reads_counters: bool = True) -> Package:
    ncu = _replay(f"Version {release}.0 (build 1)", "h100-ncu-2025.3.1.txt" if reads_counters else None)
    return _package(
        f"nsight-compute-{release}", release, f"/opt/nvidia/nsight-compute/{release}", {"ncu": ncu}
    )


def toolkit_parts(cuda: str) -> list[Package]:
    soname = f"libcupti.so.{cuda.partition('.')[0]}"
    parts = {
        "gdb": {
            "bin/cuda-gdb": GDB_WRAPPER,
            "bin/cuda-gdb-minimal": _replay(f"NVIDIA (R) cuda-gdb {cuda}", "h100-cuda-gdb-13.0.txt"),
            "bin/cuda-gdbserver": _replay("NVIDIA (R) CUDA gdbserver", None),
        },
        "sanitizer": {
            "compute-sanitizer/compute-sanitizer": _replay(
                "Version 2024.1", "h100-compute-sanitizer-13.0.txt"
            ),
            "compute-sanitizer/libsanitizer-collection.so": "",
        },
        "cupti": {
            f"extras/CUPTI/lib64/{soname}": stand_ins.library(soname),
            "extras/CUPTI/lib64/libtabs.so.1": stand_ins.library("libtabs.so.1"),  # none of CUPTI's own
        },
    }
    return [
        _package(f"cuda-{part}-{cuda.replace('.', '-')}", f"{cuda}.99", f"/usr/local/cuda-{cuda}", files)
        for part, files in parts.items()
    ]
