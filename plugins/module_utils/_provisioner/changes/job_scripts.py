"""The text of Slurm's prolog and epilog for ``profiling_access: job``.

They are shell scripts around ``job_hook.py``, so that they close the access and exit 0 whatever it does.
"""

import inspect
import shlex
from typing import Dict

from ..._common.commands import SYSTEM_PATH
from .. import job_hook
from ..readers.slurm_jobs import BY_OPTION, HOOK, REFUSAL

FRAME = """\
#!/bin/sh
# Written by gpulab.profiling. It always exits 0, as Slurm drains a node whose script fails.
export PATH={path}
state={state}
case $SLURM_JOB_CONSTRAINTS in *{feature}*) ;; *) [ -d $state ] || exit 0 ;; esac

close() {{
    for script in "$state"/close-*; do
        [ ! -e "$script" ] || sh "$script" 9>&-
    done
}}
umask 022
mkdir -p $state
(umask 077 && : >>$state/lock)
(
    flock --wait 30 9
    close
    rm -f {refusal}
{rest}) 9>>$state/lock </dev/null >/dev/null 2>&1
exit 0
"""
OPEN = """\
    case $SLURM_JOB_CONSTRAINTS in *{feature}*) ;; *) exit ;; esac
    python=$(command -v python3 || echo /usr/libexec/platform-python)
    words=$(timeout --kill-after=2 25 "$python" -I -S {hook} open {options} 2>&1 9>&-) || {{
        close
        why=$(printf %s "${{words:-its script did not answer.}}" | tail -n 1)
        echo "$SLURM_JOB_ID $why" >{refusal}
        words="This job was not given access for profiling: $why"
    }}
    [ "$words" ] || exit
    logger --tag gpulab-profiling "job $SLURM_JOB_ID: $words"
    # A batch job hears nothing until its script runs, which is after this one has ended.
    setsid sh -c '(
        if [ "$(squeue --noheader --jobs="$0" --Format=BatchFlag:1)" = 1 ]; then
            for _try in $(seq 300); do scontrol listpids "$0.batch" && break; sleep 0.2; done
        fi
        scontrol notify "$0" "$1"
    ) &' "$SLURM_JOB_ID" "gpulab-profiling: $words" 9>&-
"""


def texts(*, programs: str, level: int, attach: bool) -> Dict[str, str]:
    """Return each script by its path, in the order in which to write them."""
    names = {"state": job_hook.STATE, "feature": job_hook.FEATURE, "refusal": REFUSAL}
    opening = OPEN.format(hook=HOOK, options=f"--level={level}{' --attach' if attach else ''}", **names)
    path = shlex.quote(":".join(dict.fromkeys([programs, *SYSTEM_PATH.split(":"), "/usr/local/bin"])))
    return {
        HOOK: inspect.getsource(job_hook),
        BY_OPTION["Epilog"]: FRAME.format(path=path, rest="", **names),
        BY_OPTION["Prolog"]: FRAME.format(path=path, rest=opening, **names),
    }
