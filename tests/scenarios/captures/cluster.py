"""A Slurm cluster of two nodes with the command, the real nsys and the real launchers.

`python -m tests.scenarios.captures.cluster [--pytorch]` keeps one up for trials by hand.
"""

import shlex
import signal
import sys
from pathlib import Path

import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.bed import Bed, Host, conda, stand_ins
from tests.bed.mirror import CURRENT, real_tools
from tests.bed.shell import BedError, wait_until

from ..support import TRAIN, left_by_captures
from . import pytorch

MPIRUN = "mpirun --mca oob_tcp_if_include lo --oversubscribe -n 2"
NODE2 = "/proc/$(cat /run/slurmd-node2.pid)/root"


def start(bed: Bed, *, with_pytorch: bool = False) -> Host:
    """With PyTorch, /opt/pythonX.Y/bin has torchrun, and the old Python also has the other launchers."""
    folders = {
        "nsys": real_tools.nsys_with_stats(CURRENT),
        "old-nsys": real_tools.nsys("2023.4.4", "amd64"),
        "apptainer": conda.environment("apptainer", "apptainer", "/opt/apptainer"),
    }
    if with_pytorch:
        folders |= pytorch.folders()
    mounts = [f"--volume={folder}:/opt/{name}:ro" for name, folder in folders.items()]
    host = bed.start("two_nodes", podman_options=mounts)
    host.variables["profiling_users"] = ["ann"]
    host.run(
        "ln -s /opt/nsys/target-linux-x64/nsys /opt/apptainer/bin/{apptainer,singularity} /usr/local/bin"
    )
    host.put("/usr/local/bin/gpulab-profiling", command_file.content(), 0o755)
    host.put("/srv/train.py", TRAIN)
    host.put("/srv/rank.py", Path(__file__).with_name("rank.py"), 0o755)
    headers = real_tools.nsys(CURRENT, "amd64") / "target-linux-x64/nvtx/include"
    host.put("/srv/libsteps.so", stand_ins.library("libsteps.so", "-ldl", f"-I{headers}"))
    host.put("/srv/spin", stand_ins.compiled("spin.c", "-O1"), 0o755)
    if with_pytorch:
        _add_launchers(host)
    wait_until(
        lambda: host.run("docker info && srun -N2 true", "ann", check=False).returncode == 0, "daemons", 90
    )
    return host


def _add_launchers(host: Host) -> None:
    host.run("ln -s /opt/launchers/bin/uv /usr/local/bin")
    host.run("ln -s /opt/launchers /srv/site-packages")  # by which name the answer knows a library
    variables = "PYTHONPATH=/srv/site-packages DS_ACCELERATOR=cpu"
    for name in ("accelerate", "deepspeed"):
        line = f'{variables} exec /opt/python{pytorch.OLD_PYTHON}/bin/python /opt/launchers/bin/{name} "$@"'
        host.put(f"/usr/local/bin/{name}", f"#!/bin/sh\n{line}\n", 0o755)


def assert_nothing_is_left(host: Host) -> None:
    def left() -> str:
        return left_by_captures(host) + host.run(f"ls -A {NODE2}/tmp | grep gpulab", check=False).stdout

    try:
        wait_until(lambda: not left(), "the capture's processes to end", 15)
    except BedError:
        pytest.fail(f"A capture has left these behind:\n{left()}")
    finally:
        host.run("scancel --user ann; kill -KILL -1", "ann", check=False)
        host.run(f"rm -rf {{/tmp,{NODE2}/tmp,/home/ann/.local/state}}/{{gpulab,.gpulab,injection_}}*")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Bed() as kept:
        node = start(kept, with_pytorch="--pytorch" in sys.argv)
        print(f"Until this process ends, log in with:\n{shlex.join(node._argv('', 'ann')[:-1])}", flush=True)
        signal.pause()
