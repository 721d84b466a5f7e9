"""Every proof, by name."""

from functools import partial
from typing import Callable, Dict, NamedTuple, Optional

from ..._common import shells
from ..._common.catalog import LAYOUTS, ToolName
from ..._common.errors import Failure
from ..types.measurements import Measured
from . import crashes, experiment, on_gpu, privacy, sampling, without_gpu
from .request import Request

NEED_SQLITE = ("nsys", "nsys_gpu")


class Proof(NamedTuple):
    measure: Callable[[Request], Measured]
    # Whether the result leaves nothing that an experiment could explain. The verdict is the rules' to give.
    works: Callable[[Measured], bool] = lambda _measured: True
    command: Optional[str] = None


def _of_tool(name: ToolName) -> Proof:
    layout = LAYOUTS[name]
    command = next(iter(layout.commands), None)
    if not layout.trial:
        return Proof(partial(without_gpu.gui, name), without_gpu.resolves, command)
    measure = partial(crashes.outlasting, partial(on_gpu.run, name))
    return Proof(measure, lambda found: "not_run" in found or bool(on_gpu.count(name, found)), command)


PROOFS: Dict[str, Proof] = {
    **{(layout.trial and layout.trial.name) or name: _of_tool(name) for name, layout in LAYOUTS.items()},
    "nsys": Proof(partial(crashes.outlasting, sampling.capture), sampling.works, "nsys"),
    "vscode": Proof(without_gpu.vscode),
    "remote_target": Proof(without_gpu.remote_target),
    "launcher": Proof(without_gpu.launcher),
}


def prove(name: str, request: Request) -> Measured:
    """Make the proof as the user and, where it fails, look for the cause."""
    return request.run(partial(_in_session, name, request), more_seconds=2 * request.timeout)


def has_failed(name: str, measured: Measured) -> bool:
    return "error" in measured or not PROOFS[name].works(measured)


def _in_session(name: str, request: Request) -> Measured:
    session = request.in_session().for_tools()
    request = request._replace(session=session)
    if request.shell not in shells.PERSONAL:
        return _with_cause(name, request)
    try:
        measured = _with_cause(name, request)
    except (Failure, OSError) as error:
        measured = {"error": str(error)}
    return privacy.withheld(measured, session.environment, shells.clean(request.account).environment)


def _with_cause(name: str, request: Request) -> Measured:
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
        return crashes.after_failure(measured, again)
    if name == "nsys_gpu" and not tried["works_clean"] and measured.get("exported"):
        measured["needs_converted_timestamps"] = bool(passing(request._replace(converts_timestamps=True)))
    return measured
