"""The CUDA toolkit's ``bin/nsys`` is a script that starts one release of nsys, which is often absent."""

import os
import re
from typing import Optional

from ..._common import commands, shells

TRACE_SECONDS = 20


def awaited_folder(script: str) -> Optional[str]:
    """The folder of Nsight Systems that the script looks for in vain. It runs, so call this as a user."""
    trace = commands.run(["bash", "-x", script, "--version"], TRACE_SECONDS, shells.bare_environment()).stderr
    toolkit = os.path.dirname(os.path.dirname(script))
    tried = [os.path.normpath(path) for path in re.findall(r"/[^\s'\"]+", trace)]
    # A toolkit's own folder comes second, as it is often on a file server.
    for parent in ("/opt/nvidia/nsight-systems/", f"{toolkit}/nsight-systems-"):
        for path in tried:
            folder = re.match(re.escape(parent) + r"20\d\d(?:\.\d+)+(?=/|$)", path)
            if folder:
                return folder.group()
    return None
