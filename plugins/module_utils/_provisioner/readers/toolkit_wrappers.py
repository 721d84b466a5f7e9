"""Find the release of nsys that the CUDA toolkit's script ``bin/nsys`` wants, which is often absent."""

import os
import re
from typing import Optional

from ..._common import commands, shells

TRACE_SECONDS = 20


def awaited_folder(script: str) -> Optional[str]:
    """Trace the script, and return the folder that it looks for in vain. Call this as an ordinary user."""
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
