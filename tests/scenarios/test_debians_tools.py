"""The real tools, from Debian's packages."""

import pytest

from tests.checks import errors, findings, proofs

from .support import set_up

pytestmark = pytest.mark.slow

# On its own socket only, as a bed's containers share one network.
XVFB = "Xvfb :7 -nolisten tcp -nolisten local -ac"
OPEN_A_WINDOW = f"""
{XVFB} >/dev/null 2>&1 &
export DISPLAY=unix:7
until xwininfo -root >/dev/null 2>&1; do sleep 0.2; done
nsys-ui >nsys-ui.log 2>&1 &
for _ in $(seq 120); do xwininfo -root -tree | grep 'NVIDIA Nsight Systems' && break; sleep 1; done
cat nsys-ui.log >&2
"""


def test_they_install_once_and_work(bed):
    host = bed.start("debian12")
    host.variables |= {"profiling_users": "ann", "profiling_source": "distro"}

    entry = set_up(host, tools="ncu,cuda_gdb,cupti,nsys_ui,ncu_ui")

    releases = {name: tool["release"] for name, tool in entry["tools"].items()}
    assert releases == {
        "ncu": "2022.3.0",
        "cuda_gdb": "11.8",
        "cupti": "11.8",
        "nsys_ui": "2022.4.2",
        "ncu_ui": "2022.3.0",
    }
    assert proofs(entry) == dict.fromkeys(("ncu", "cuda_gdb", "cupti"), "not_run") | {
        "nsys_ui": "passed",
        "ncu_ui": "passed",
    }
    assert "--env DISPLAY" in findings(entry)["display_not_passed"]
    before = host.snapshot()
    assert set_up(host, tools=list(releases))["changes"] == []
    assert before.changed_files(host.snapshot()) == []
    assert host.run("ls -A /tmp/cuda-dbg").stdout == ""

    assert "ga100" in host.run("ncu --list-chips", "ann").stdout
    assert "exited with code 01" in host.run("cuda-gdb -batch -ex run /bin/false", "ann", check=False).stdout
    host.run("""python3 -c 'import ctypes; ctypes.CDLL("libcupti.so").cuptiSubscribe'""", "ann")
    host.run("apt-get update && apt-get install --yes --no-install-recommends xvfb x11-utils")
    assert "NVIDIA Nsight Systems" in host.run(OPEN_A_WINDOW, "ann").stdout
    host.run("kill -KILL -1", "ann", check=False)  # In a login of its own, as it ends that login too.

    host.run("dpkg --purge --force-depends libxcb-icccm4")
    entry = set_up(host, tools="ncu_ui")
    assert proofs(entry) == {"ncu_ui": "passed"}
    assert entry["changes"] == [
        "install libxcb-icccm4, for libxcb-icccm.so.4",
        "write /etc/gpulab-profiling.json",
    ]


@pytest.mark.exhaustive
def test_the_sanitizer_and_the_visual_profiler(bed):
    """Debian has the sanitizer only in its whole toolkit, which is 2 GB."""
    host = bed.start("debian12")
    host.variables |= {"profiling_users": "ann", "profiling_tools": "compute_sanitizer,nvvp"}

    entry = set_up(host, source="distro")

    assert (errors(entry), proofs(entry)) == ([], {"compute_sanitizer": "not_run", "nvvp": "passed"})
    lost = "Unable to find injection library"
    assert lost in host.run("/usr/bin/compute-sanitizer /bin/true", "ann", check=False).stdout
    assert lost not in host.run("compute-sanitizer /bin/true", "ann", check=False).stdout
    assert set_up(host)["changes"] == []
