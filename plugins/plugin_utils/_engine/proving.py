"""Run the real tools as the real user, and judge what they gave."""

from __future__ import annotations

from typing import Any

from .._rules.findings import Finding, Stop
from .._rules.host import Facts
from .._rules.proofs import causes, sampling, table, timing
from .._rules.proofs.sampling import Grade
from .._rules.proofs.table import Proof
from .._rules.proofs.timing import Obstacle
from .._rules.tools.catalog import TOOLS
from .remote import describe_failure
from .run import Run


class CannotProve(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.reason)
        self.obstacle = obstacle


def conclude(run: Run) -> None:
    """Check that set-up's changes hold, then prove the tools."""
    state = run.state
    if run.check_mode:
        state.findings = [finding for finding in state.findings if not finding["change"]]
    elif state.changes:
        run.look_again()
        state.applied = not state.plan
    prove(run)


def prove(run: Run) -> None:
    tools = [name for name in run.tools if name in run.state.choices or name not in TOOLS]
    explained = {finding.id for finding in run.state.found}
    findings: list[Finding] = []
    for proof in table.due(run.host, tools, with_launchers="tools" in run.state.concerns):
        try:
            measured = _kept_or_fresh(run, proof)
        except CannotProve as cannot:
            _note(run, proof, proof.name, status="not_run", result=cannot.obstacle.reason)
            findings += cannot.obstacle.findings()
        else:
            findings += causes.judge(run.host, proof, measured, _as_root(run, proof, measured))
    run.state.add(finding for finding in dict.fromkeys(findings) if finding.id not in explained)


def _as_root(run: Run, proof: Proof, measured: Facts) -> Facts | None:
    """Tegra keeps sampling and counters for root, so what fails there for the user is tried with sudo."""
    samples = proof.name == "nsys" and sampling.grade(measured) > Grade.NOTHING
    if not run.host.is_tegra or proof.holds(measured) or not (samples or proof.on_gpu):
        return None
    present = run.host.tool(TOOLS[proof.tool])
    copy = present.copy(present.provers or present.default)
    try:
        return (
            _kept_or_fresh(run, proof, user="root", program=copy["path"])
            if copy and copy["root_owned"]
            else None
        )
    except CannotProve:
        return None


def try_new_release(run: Run, name: str) -> None:
    """Raises Stop when the new copy does worse than the old one, or as nsys writes no report."""
    tool, proof, choice = TOOLS[name], table.main_proof(name), run.state.chosen[name]

    def score(measured: Facts) -> int:
        return sampling.grade(measured) if name == "nsys" else Grade.REPORT + proof.holds(measured)

    try:
        new = _measure(run, proof, program=choice.path)
        old = new if proof.holds(new) else _measure(run, proof, program=choice.replaces)
    except CannotProve:
        return  # the switch goes ahead, and the proof is listed as not run
    if score(new) < max(score(old), Grade.REPORT):
        why = causes.judge(run.host, proof, new)[0].evidence
        evidence = f"{tool.label} {choice.release} did worse, so users keep {choice.replaces}. {why}"
        remedy = (
            f"Pin a release that works with {tool.version_setting}. The new one stays installed, off PATH."
        )
        run.state.choices = {other: kept for other, kept in run.state.choices.items() if other != name}
        raise Stop(Finding("tool_trial_failed", evidence, remedy))


def _kept_or_fresh(run: Run, proof: Proof, **arguments: Any) -> Facts:
    name = f"{proof.name}_root" if arguments.get("user") == "root" else proof.name
    kept = None if run.saved else timing.kept(run.host, proof, name)
    if run.state.playbook == "setup":  # the doctor leaves nothing on a host
        arguments |= {"keep": {"name": name, "digest": timing.digest(run.host, proof)}, "shared_files": True}
    measured = kept or _attempt(run, proof, name, **arguments)
    run.state.measurements = {**run.state.measurements, name: measured}
    _raise_if_declined(measured)
    status = "passed" if proof.holds(measured) else "failed"
    _note(run, proof, name, status=status, reused=bool(kept), result=proof.describe(measured), **measured)
    return measured


def _note(run: Run, proof: Proof, name: str, /, **entry: Any) -> None:
    run.state.proofs = [*run.state.proofs, {"name": name, "tool": proof.tool, **entry}]


def _measure(run: Run, proof: Proof, program: str | None) -> Facts:
    measured = _attempt(run, proof, proof.name, program=program)
    _raise_if_declined(measured)
    return measured


def _raise_if_declined(measured: Facts) -> None:
    if "not_run" in measured:
        raise CannotProve(timing.declined(measured))


def _attempt(run: Run, proof: Proof, name: str, /, **arguments: Any) -> Facts:
    obstacle, settings = timing.obstacle(run.host, proof, run.check_mode), run.settings
    if obstacle:
        raise CannotProve(obstacle)
    if run.saved:
        return dict(
            run.saved.measurements.get(name, {"not_run": "the saved facts hold none", "unless": None})
        )
    usual = {
        "proof": proof.name,
        "user": run.facts["prover"]["name"],
        "timeout": settings.proof_timeout,
        "shell_setup": settings.shell_setup,
        "prefix": list(settings.proof_prefix) if proof.on_gpu else [],
        "allow_busy": settings.proof_on_busy_gpu,
        "allow_display": settings.proof_on_display_gpu or not proof.can_freeze_display,
    }
    result = run.remote.attempt("tool_proof", usual | proof.arguments | arguments)
    return (
        {"not_run": describe_failure(result), "unless": None}
        if result.get("failed")
        else dict(result["measured"])
    )
