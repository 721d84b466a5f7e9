"""The table of proofs, and the function that runs one.

A proof runs one of NVIDIA's tools as a real user, and measures whether it did its job.
"""

import time
from functools import partial
from typing import Callable, Dict, NamedTuple, Optional, cast

from ..._common import as_user, nsys_export, shells
from ..._common.catalog import LAYOUTS, ToolName
from ..._common.errors import Failure
from ..types.measurements import Measured
from . import crashes, experiment, on_gpu, privacy, sampling, without_gpu
from .request import Request

SPARE_SECONDS = 120  # for the login shell, nvidia-smi, nsys status and cleaning up


class Proof(NamedTuple):
    measure: Callable[[Request], Measured]
    # Whether the result leaves no failure to look into. The controller gives the verdict.
    works: Callable[[Measured], bool] = lambda _measured: True
    command: Optional[str] = None


def _of_tool(name: ToolName) -> Proof:
    layout = LAYOUTS[name]
    command = next(iter(layout.commands), None)
    if not layout.trial:
        return Proof(partial(without_gpu.gui, name), without_gpu.resolves, command)
    measure = partial(crashes.retry_after_crash, partial(on_gpu.run, name))
    return Proof(measure, lambda found: "not_run" in found or bool(on_gpu.count(name, found)), command)


PROOFS: Dict[str, Proof] = {
    **{(layout.trial and layout.trial.name) or name: _of_tool(name) for name, layout in LAYOUTS.items()},
    "nsys": Proof(partial(crashes.retry_after_crash, sampling.run), sampling.works, "nsys"),
    "vscode": Proof(without_gpu.vscode),
    "remote_target": Proof(without_gpu.remote_target),
    "launcher": Proof(without_gpu.launcher),
}


def prove(name: str, request: Request) -> Measured:
    """Run the proof in a process of the user's, and return what it measured, with who ran it and when."""
    if name in ("nsys", "nsys_gpu"):
        nsys_export.require_sqlite()
    # The proof, its experiment and its repetition each get the time limit. So does a scheduler's trial job.
    seconds = request.timeout * (4 if request.prefix else 3) + SPARE_SECONDS
    (measured,) = as_user.run_jobs([(request.account, partial(_in_session, name, request))], seconds)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {**cast(Measured, measured), "user": request.account.pw_name, "ran_at": now}


def has_failed(name: str, measured: Measured) -> bool:
    return "error" in measured or not PROOFS[name].works(measured)


def _in_session(name: str, request: Request) -> Measured:
    session = request.in_session().for_tools()
    request = request._replace(session=session)
    if request.shell not in shells.PERSONAL:
        return _measure_and_diagnose(name, request)
    try:
        measured = _measure_and_diagnose(name, request)
    except (Failure, OSError) as error:
        measured = {"error": str(error)}
    return privacy.redact(measured, session.environment, shells.clean(request.account).environment)


def _measure_and_diagnose(name: str, request: Request) -> Measured:
    """Measure and, after a failure, find by experiment what in the user's environment causes it."""
    proof = PROOFS[name]
    measured = proof.measure(request)
    # Each trial under a scheduler would wait for a job of its own.
    if proof.works(measured) or request.prefix:
        return measured

    def passing(trial: Request) -> Optional[Measured]:
        try:
            found = proof.measure(trial)
        except Failure:
            return None
        return found if "not_run" not in found and proof.works(found) else None

    tried = measured["experiment"] = experiment.run(request, proof.command, lambda one: bool(passing(one)))
    # A failure that does not come again was the tool's own accident, whatever the tool said of it.
    again = passing(request) if tried["works_clean"] and not tried["culprits"] else None
    if again:
        return crashes.count_failure(measured, again)
    if name == "nsys_gpu" and not tried["works_clean"] and measured.get("exported"):
        measured["needs_converted_timestamps"] = bool(passing(request._replace(converts_timestamps=True)))
    return measured
