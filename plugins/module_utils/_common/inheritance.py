"""Recover the variables and ignored signals that a caller gave, after bash and Python have changed them.

A captured program must inherit exactly those. So a shell script first notes them in variables of ours.
"""

import signal
from typing import Dict, List, Tuple

from . import processes

SHELLS_OWN = ("SHELLOPTS", "BASHOPTS", "PS1", "PS2", "OLDPWD")  # which bash drops or rewrites
GIVEN, IGNORED = "_GP_GIVEN_", "GPULAB_PROFILING_IGNORED"
NOTE_VARIABLES = f"""\
[ -z "$BASH" ] || while IFS= read -r -d '' _entry; do
    case ${{_entry%%=*}} in {" | ".join(SHELLS_OWN)}) export "{GIVEN}$_entry" ;; esac
done </proc/$$/environ
"""
NOTE_SIGNALS = f"""\
while read -r _field _mask && [ "$_field" != SigIgn: ]; do :; done </proc/$$/status
export {IGNORED}="$_mask"
"""


def as_given() -> Tuple[Dict[str, str], List[int]]:
    """Return the caller's variables, and which of the two signals that Python ignores the caller ignored."""
    variables = processes.environment_of("self")  # Python adds LC_CTYPE to os.environ
    for name in SHELLS_OWN:
        if GIVEN + name in variables:
            variables[name] = variables.pop(GIVEN + name)
    mask = int(variables.pop(IGNORED, "") or "0", 16)
    return variables, [number for number in (signal.SIGPIPE, signal.SIGXFSZ) if mask >> (number - 1) & 1]
