"""What the modules ``host_facts`` and ``tool_proof`` do, as functions that need no Ansible.

Set-up calls them in the host's installed copy of this code where it can, which spares sending a module.
"""

from typing import Any, Dict, Mapping

from ..._common.catalog import TOOL_NAMES
from ..._common.errors import Failure, without_secrets


def call(module: str, options: Mapping[str, Any]) -> Dict[str, Any]:
    """Return the module's result, also for a failure."""
    try:
        return {"changed": False, **{"host_facts": _host_facts, "tool_proof": _tool_proof}[module](options)}
    except (Failure, OSError) as error:
        cause = getattr(error, "cause", Failure.cause)
        return {"failed": True, "msg": without_secrets(str(error)), "cause": cause}


def _host_facts(options: Mapping[str, Any]) -> Dict[str, Any]:
    from .gather import gather

    others = {name: value for name, value in options.items() if name != "tools"}
    tools = TOOL_NAMES if options["tools"] is None else options["tools"]
    return {"ansible_facts": {"gpulab_profiling": gather(tool_names=tools, **others)}}


def _tool_proof(options: Mapping[str, Any]) -> Dict[str, Any]:
    from ..proofs.storing import prove_and_store

    return {"measured": prove_and_store(options)}
