"""What the tools depend on beside their own files: the CUDA toolkit, a scheduler, an X display."""

import os
import re
from typing import Any, Dict, Optional

from ..._common import as_user, commands, shells
from ..._common.files import read_text
from ..types.machine import Display, Slurm, Toolkit

COMPILERS = ("/usr/local/cuda/bin/nvcc", "/usr/bin/nvcc")
SLURM_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/slurm/sbin", "/cm/shared/apps/slurm/current/sbin")
SLURM_SECONDS = 10
X_SOCKETS = "/tmp/.X11-unix"


def cuda() -> Optional[Toolkit]:
    """The toolkit that programs are built with. A folder that holds only a debugger is none."""
    nvcc = next(filter(os.path.isfile, COMPILERS), None)
    if not nvcc:
        return None

    def ask() -> Dict[str, Any]:
        return {"said": commands.run([str(nvcc), "--version"], env=shells.bare_environment()).stdout}

    (answer,) = as_user.run_jobs([(as_user.unprivileged_account(), ask)], timeout=40)
    version = re.search(r"release (\d+\.\d+)", answer.get("said", ""))
    return {"nvcc": nvcc, "version": version.group(1) if version else None}


def slurm() -> Optional[Slurm]:
    """None unless this is a compute node. Its state is None when the controller does not answer."""
    daemons = [folder for folder in SLURM_FOLDERS if os.path.isfile(f"{folder}/slurmd")]
    if not daemons:
        return None
    programs = os.path.join(os.path.dirname(daemons[0]), "bin")

    def ask() -> Dict[str, Any]:
        # The node's name need not be the host's.
        names = commands.run([f"{programs}/scontrol", "show", "aliases"], SLURM_SECONDS).stdout.split()
        query = [f"{programs}/sinfo", "--noheader", "--format=%T", f"--nodes={','.join(names)}"]
        states = set(commands.run(query, SLURM_SECONDS).stdout.split()) if names else set()
        return {"state": ",".join(sorted(states)) or None}

    (answer,) = as_user.run_jobs([(as_user.unprivileged_account(), ask)], timeout=3 * SLURM_SECONDS)
    return {
        "state": answer.get("state"),
        "in_job": bool({"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"} & {*os.environ}),
    }


def display() -> Display:
    """What a container was started with, which its first process still shows."""
    started_with = dict(
        entry.split("=", 1) for entry in read_text("/proc/1/environ").split("\0") if "=" in entry
    )
    variables = {**started_with, **os.environ}
    name = variables.get("DISPLAY", "")
    local = re.match(r"(?:unix)?:(\d+)", name)
    authority = variables.get("XAUTHORITY") or f"{started_with.get('HOME', '/root')}/.Xauthority"
    return {
        "name": name or None,
        "reachable": os.path.exists(f"{X_SOCKETS}/X{local.group(1)}") if local else bool(name),
        "authority": os.path.isfile(authority),
    }
