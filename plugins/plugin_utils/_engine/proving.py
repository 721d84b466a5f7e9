"""Run the real tool as the real user, and judge what it gave."""

from __future__ import annotations

from typing import Any

from .._rules import proof
from .._rules.findings import Finding, Stop
from .._rules.host import Facts
from .._rules.proof import Grade
from .remote import describe_failure
from .run import Run


class CannotProve(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.evidence)
        self.finding = finding


def prove(run: Run) -> None:
    host = run.host
    try:
        measured = _kept_or_fresh(run, "nsys", host.facts["prover"]["name"], None)
        as_root = None
        copy = host.nsys_copy(host.provers_nsys)
        falls_short = Grade.NOTHING < proof.grade(measured) < Grade.CALL_STACKS
        if host.is_tegra and falls_short and copy and copy["root_owned"]:
            as_root = _kept_or_fresh(run, "nsys_root", "root", copy["path"])
    except CannotProve as obstacle:
        run.state.proofs = [*run.state.proofs, {"name": "nsys", "status": "not_run"}]
        run.state.add([obstacle.finding])
        return
    known = {finding.id for finding in run.state.found}
    run.state.add(finding for finding in proof.judge(host, measured, as_root) if finding.id not in known)


def try_new_release(run: Run) -> None:
    """Raises Stop unless the new copy writes a report and does at least as well as the old one."""
    choice, user = run.state.chosen, run.host.facts["prover"]["name"]
    assert choice
    try:
        new = _capture(run, user, choice.path)
        old = new if proof.grade(new) == Grade.CALL_STACKS else _capture(run, user, choice.replaces)
    except CannotProve:
        return  # the switch goes ahead, and the host ends unproved
    if proof.grade(new) < max(proof.grade(old), Grade.REPORT):
        evidence = (
            f"nsys {choice.release} gave {proof.describe(new)}, so users keep {choice.replaces}. "
            f"{proof.judge(run.host, new)[0].evidence}"
        )
        remedy = (
            "Pin a release that works with profiling_nsys_version. The new one stays installed, off PATH."
        )
        run.state.choice = None
        raise Stop(Finding("nsys_trial_failed", evidence, remedy))


def _kept_or_fresh(run: Run, name: str, user: str, nsys: str | None) -> Facts:
    kept = proof.kept(run.host, name)
    measured = kept or _capture(run, user, nsys, keep_under=proof.digest(run.host))
    status = "passed" if proof.grade(measured) == Grade.CALL_STACKS else "failed"
    entry = {
        "name": name,
        "status": status,
        "reused": bool(kept),
        "result": proof.describe(measured),
        **measured,
    }
    run.state.proofs = [*run.state.proofs, entry]
    return measured


def _capture(run: Run, user: str, nsys: str | None, keep_under: str | None = None) -> dict[str, Any]:
    obstacle = proof.obstacle(run.host, run.check_mode)
    if obstacle:
        raise CannotProve(obstacle)
    arguments = {"user": user, "nsys": nsys, "timeout": run.settings.proof_timeout, "keep_under": keep_under}
    result = run.remote.attempt("nsys_proof", arguments)
    if result.get("failed"):
        evidence = f"No capture was made: {describe_failure(result)}."
        raise CannotProve(Finding("proof_not_run", evidence, "Mend that, then run set-up again."))
    return dict(result["measured"])
