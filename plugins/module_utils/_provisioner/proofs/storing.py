"""Make a proof as a user, and keep the host's stored results in step with what it shows."""

import contextlib
import os
from typing import Any, Mapping

from ..._common import limits
from ..._common.as_user import account_to_run
from ..state import proofs
from ..types.measurements import Measured, StoredProof
from . import registry
from .request import Request


def prove_and_store(options: Mapping[str, Any]) -> Measured:
    """Take the options of the module ``tool_proof``."""
    proof, user, keep = options["proof"], options["user"], options.get("keep")
    account = account_to_run(user, options.get("program"))
    request = Request.from_options(account, {**options, "at_login": limits.at_login([account]).get(user)})
    measured = registry.prove(proof, request)

    def is_earlier_pass(stored: StoredProof) -> bool:
        is_same_proof = stored["name"].partition("@")[0] == proof
        return is_same_proof and not registry.has_failed(proof, stored["measured"])

    # On a full disk the result still counts, though it cannot be stored.
    with contextlib.suppress(OSError):
        if keep and os.geteuid() == 0:
            proofs.keep(keep["name"], keep["digest"], measured)
        elif os.geteuid() == 0 and request.shared_files and registry.has_failed(proof, measured):
            proofs.forget(is_earlier_pass)
    return measured
