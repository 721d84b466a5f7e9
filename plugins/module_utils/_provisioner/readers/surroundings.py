"""Describe three things on the host that profilers work with: the CUDA toolkit, Slurm, and an X display."""

import functools
import os
import re
from typing import Any, Dict, Optional

from ..._common import as_user, commands
from ..._common.files import read_text
from ..types.machine import Display, Slurm, Toolkit
from .tools import ask_version

COMPILERS = ("/usr/local/cuda/bin/nvcc", "/usr/bin/nvcc")
SLURM_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/slurm/sbin", "/cm/shared/apps/slurm/current/sbin")
SLURM_SECONDS = 10
X_SOCKETS = "/tmp/.X11-unix"


def cuda() -> Optional[Toolkit]:
    """Describe the toolkit that programs are built with. A folder that holds only a debugger is none."""
    nvcc = next(filter(os.path.isfile, COMPILERS), None)
    if not nvcc:
        return None
    ask = functools.partial(ask_version, nvcc, r"release (\d+\.\d+)")
    (answer,) = as_user.run_jobs([(as_user.unprivileged_account(), ask)], timeout=40)
    return {"nvcc": nvcc, "version": answer.get("version")}


def slurm() -> Optional[Slurm]:
    """Describe this compute node, if it is one. Its state is None when the controller does not answer."""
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
    in_job = "SLURM_JOB_GPUS" in os.environ or "SLURM_STEP_GPUS" in os.environ
    return {"state": answer.get("state"), "in_job": in_job}


def display() -> Display:
    """Describe the X display. A container's first process shows the one that it was started with."""
    started_with = dict(re.findall(r"([^\0=]+)=([^\0]*)", read_text("/proc/1/environ")))
    variables = {**started_with, **os.environ}
    name = variables.get("DISPLAY", "")
    local = re.match(r"(?:unix)?:(\d+)", name)
    authority = variables.get("XAUTHORITY") or f"{started_with.get('HOME', '/root')}/.Xauthority"
    return {
        "name": name or None,
        "reachable": os.path.exists(f"{X_SOCKETS}/X{local.group(1)}") if local else bool(name),
        "authority": os.path.isfile(authority),
    }
