"""Ask Slurm whether it runs set-up's prolog and epilog, which open profiling to a job that asks for it."""

import functools
import glob
import hashlib
import os
import re
import shutil
from typing import Any, Dict, List, Optional

from ..._common import as_user, commands
from ..._common.files import read_text
from ..job_hook import FEATURE, STATE
from ..types.cluster import JobAccess
from .surroundings import SLURM_FOLDERS, SLURM_SECONDS

FOLDER = "/usr/local/libexec/gpulab-profiling"
BY_OPTION = {"Prolog": f"{FOLDER}/prolog", "Epilog": f"{FOLDER}/epilog"}
HOOK = f"{FOLDER}/job_hook.py"
SCRIPTS = (HOOK, *BY_OPTION.values())
REFUSAL = STATE / "refusal"  # the id of the last job that asked in vain, and why
LEVEL_FOR_STACKS = 1


def describe() -> JobAccess:
    folders = [f"{os.path.dirname(folder)}/bin" for folder in SLURM_FOLDERS]
    sinfo = shutil.which("sinfo", path=":".join([*folders, *(os.get_exec_path() if os.geteuid() else ())]))
    programs = os.path.dirname(sinfo) if sinfo else None
    jobs = [(as_user.unprivileged_account(), functools.partial(_ask, programs))] if programs else []
    answer = next(iter(as_user.run_jobs(jobs, 4 * SLURM_SECONDS)), {})
    configured: Dict[str, List[str]] = answer.get("configured", {})
    job, _space, refusal = read_text(REFUSAL).strip().partition(" ")
    return {
        "programs": programs,
        "answers": "configured" in answer,
        "offered": answer.get("offered", False),
        "node": answer.get("node"),
        "partition": answer.get("partition"),
        "has_feature": answer.get("has_feature", False),
        "has_gpus": answer.get("has_gpus", False),
        "configured": configured,
        "in_force": [option for option, named in configured.items() if _runs(named, BY_OPTION[option])],
        "scripts": {path: checksum(read_text(path)) for path in SCRIPTS if os.access(path, os.X_OK)},
        "refusal": refusal if job == os.environ.get("SLURM_JOB_ID") else None,
    }


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _ask(programs: Optional[str]) -> Dict[str, Any]:
    def slurm(program: str, *arguments: str) -> str:
        return commands.output_of([f"{programs}/{program}", *arguments], SLURM_SECONDS)

    configuration = slurm("scontrol", "show", "config")
    names = slurm("scontrol", "show", "aliases").split()
    listing = slurm("sinfo", "--noheader", "--Node", "--format=%N %P %a %f %G")
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 5]
    # The default partition is marked with a star, and is the likeliest to take any user's job.
    own = sorted(
        (row for row in rows if row[0] in names), key=lambda row: (row[2] != "up", "*" not in row[1])
    )
    node, partition, _state, features, gres = own[0] if own else [""] * 5
    return {
        "configured": {
            option: re.findall(rf"(?m)^{option}(?:\[\d+\])? +=\s(/.*?)\s*$", configuration)
            for option in BY_OPTION
        },
        "offered": any(FEATURE in row[3].split(",") for row in rows),
        "node": node or None,
        "partition": partition.rstrip("*") or None,
        "has_feature": FEATURE in features.split(","),
        "has_gpus": "gpu" in gres,
    }


def _runs(patterns: List[str], ours: str) -> bool:
    """Whether one of the scripts is ours, is a link to it, or is the site's own and calls it."""
    scripts = [path for pattern in patterns for path in glob.glob(pattern)]
    calls = re.compile(rf"(?m)^[^#\n]*{re.escape(ours)}\b")
    return any(
        os.path.realpath(path) == os.path.realpath(ours) or calls.search(read_text(path)) for path in scripts
    )
