"""Prove that the tools work: have each profile a small program as a real user, and judge the result.

Users with the same environment form a group, and one proof speaks for the group. A passed proof is stored
on the host, and reused until something that it depends on changes.
"""

from __future__ import annotations

from typing import Callable, cast

from ....module_utils._common.errors import required
from ....module_utils._provisioner.name_lists import MAX_REPORTED
from ....module_utils._provisioner.types.measurements import Measured
from ..._common.findings import Finding, detailed
from ..model.catalog import TOOLS
from ..model.plan import has_role
from ..rules.proofs import causes, definitions, groups, sampling, scheduling
from ..rules.proofs.definitions import Proof, ProofOptions
from ..rules.proofs.sampling import Grade
from ..rules.proofs.scheduling import Obstacle
from ..rules.proofs.tally import Tally
from .remote import describe_failure
from .run import Run
from .saved_facts import Saved
from .state import ProofEntry

Measure = Callable[[Proof, str, ProofOptions], Measured]  # runs a proof, under its name in the report
MAX_FRESH_PROOFS = 32  # of one tool in one run
TOO_MANY_GROUPS = Obstacle(
    f"users have more than {MAX_FRESH_PROOFS} different environments",
    "Run set-up again, which goes on with these users, or give the doctor fewer profiling_users.",
)
NO_SHELL_ANSWERS = Obstacle("no listed user has a shell that answers", "See the findings.")


class CannotProve(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.reason)
        self.obstacle = obstacle


def on_host(run: Run, *, stores: bool) -> Measure:
    """Measure with the module tool_proof. With ``stores``, the result stays on the host for later runs."""

    def measure(proof: Proof, name: str, options: ProofOptions) -> Measured:
        settings, group = run.settings, proof.group or groups.of_the_prover(run.host)
        # A host that set-up leaves untouched, as with a shared folder, gets no folder for the results.
        if stores and (not run.host.folder or run.host.facts["ledger"]["entries"]):
            options = {**options, "keep": {"name": name, "digest": scheduling.digest(run.host, proof)}}
        usual = {
            "proof": proof.name,
            "user": group.users[0],
            **({"shell": group.shell} if group.shell else {}),
            "shared_files": True,
            "timeout": settings.proof_timeout,
            "shell_setup": run.host.shell_setup(group.users[0]),
            "prefix": scheduling.prefix(run.host, proof),
            "allow_busy": settings.proof_on_busy_gpu,
            "allow_display": settings.proof_on_display_gpu or not proof.can_freeze_display,
        }
        result = run.remote.run("tool_proof", {**usual, **proof.arguments, **options})
        measured: Measured = result.get("measured") or {"not_run": describe_failure(result), "unless": None}
        return measured

    return measure


def from_saved(saved: Saved) -> Measure:
    """Measure by looking the result up in a host's saved facts, for a replay."""
    absent: Measured = {"not_run": "the saved facts hold no such proof", "unless": None}
    return lambda _proof, name, _options: saved.measurements.get(name, absent)


def prove(run: Run, measure: Measure) -> None:
    """Make every proof that is due, and add the results and their findings to the host's state."""
    tools = [name for name in run.tools if name in run.state.choices or name not in TOOLS]
    explained = {finding.id for finding in run.state.findings if not finding.users}
    findings: list[Finding] = []
    for proof in definitions.due(run.host, tools, with_launchers=has_role(run.state.roles, "tools")):
        try:
            findings += _prove_for_every_group(run, measure, proof)
        except CannotProve as cannot:
            entry = ProofEntry(name=proof.name, tool=proof.tool, status="not_run", result=str(cannot))
            run.state.note_proof(entry)
            findings += cannot.obstacle.findings()
    run.state.add(finding for finding in dict.fromkeys(findings) if finding.id not in explained)


def _prove_for_every_group(run: Run, measure: Measure, proof: Proof) -> list[Finding]:
    """Make one proof for each group of users. Raises CannotProve if not even the first can be made."""
    proofs = definitions.for_each_group(run.host, proof)
    if not proofs:
        obstacle = scheduling.obstacle(run.host, proof, run.remote.check_mode)
        raise CannotProve(obstacle or NO_SHELL_ANSWERS)
    tally, fresh = Tally(), 0
    for one in proofs:
        group, is_stored = required(one.group), bool(_stored(run, one, one.label))
        if tally.covers(group):
            continue
        try:
            if fresh >= MAX_FRESH_PROOFS and not is_stored:
                raise CannotProve(TOO_MANY_GROUPS)
            measured = _stored_or_fresh(run, measure, one, one.label, {})
        except CannotProve as cannot:
            if one is proofs[0]:
                raise
            tally.note_unchecked(group, cannot.obstacle)
        else:
            if not is_stored:
                fresh += 1
            as_root = _retry_as_root(run, measure, one, measured) if one is proofs[0] else None
            tally.note(group, measured, causes.judge(run.host, one, measured, as_root))
    return tally.findings()


def compare_releases(run: Run, name: str) -> Finding | None:
    """Try a newly installed release. Return a finding if it does worse than the one that users have."""
    tool, proof, choice = TOOLS[name], definitions.main_proof(name), run.state.choices[name]

    def measure_copy(program: str | None) -> Measured:
        # What is wrong with the shared folders says nothing of a release.
        options: ProofOptions = {"program": program, "shared_files": False}
        return _raise_if_not_run(_fresh(run, on_host(run, stores=False), proof, proof.name, options))

    def score(measured: Measured) -> int:
        if name == "nsys":
            return sampling.grade(measured)
        return Grade.REPORT + 1 if proof.holds(measured) else Grade.REPORT

    try:
        new = measure_copy(choice.path)
        old = new if proof.holds(new) else measure_copy(choice.replaces)
    except CannotProve:
        return None  # the switch goes ahead, and the proof is listed as not run
    is_users_fault = "experiment" in new and new["experiment"]["works_clean"]
    if is_users_fault or score(new) >= max(score(old), Grade.REPORT):
        return None
    why = causes.judge(run.host, proof, new)[0]
    headline = f"{tool.label} {choice.release} did worse, so users keep {choice.replaces}."
    remedy = f"Pin a release that works with {tool.version_setting}. The new one stays installed, off PATH."
    return detailed("tool_trial_failed", headline, why.lines or [why.evidence], remedy)


def _retry_as_root(run: Run, measure: Measure, proof: Proof, measured: Measured) -> Measured | None:
    """On Tegra, which keeps sampling and counters for root, repeat a failed proof as root."""
    samples = proof.name == "nsys" and sampling.grade(measured) > Grade.NOTHING
    if not run.host.is_tegra or proof.holds(measured) or not (samples or proof.on_gpu):
        return None
    copy = definitions.copy_of(run.host, proof)
    if not copy or not copy["root_owned"]:
        return None
    options: ProofOptions = {"user": "root", "program": copy["path"]}
    try:
        return _stored_or_fresh(run, measure, proof, f"{proof.name}_root", options)
    except CannotProve:
        return None


def _stored(run: Run, proof: Proof, name: str) -> Measured | None:
    """An earlier run's result that still holds. In check mode, none if the tool would be replaced."""
    choice = run.state.choices.get(proof.tool)
    would_change = run.remote.check_mode and choice and (choice.offer or choice.replaces)
    return None if would_change else scheduling.stored_result(run.host, proof, name)


def _stored_or_fresh(run: Run, measure: Measure, proof: Proof, name: str, options: ProofOptions) -> Measured:
    stored = _stored(run, proof, name)
    measured = stored or _fresh(run, measure, proof, name, options)
    run.state.note_measurement(name, measured)
    entry = cast(ProofEntry, {"name": name, "tool": proof.tool, **_raise_if_not_run(measured)})
    entry["status"] = "passed" if proof.holds(measured) else "failed"
    entry["result"], entry["reused"] = proof.describe(measured), bool(stored)
    group, copy = required(proof.group), definitions.copy_of(run.host, proof)
    release = copy and TOOLS[proof.tool].release(copy["version"])
    users = group.users if name == proof.label else [measured["user"]]
    entry["users"], entry["user_count"] = list(users[:MAX_REPORTED]), len(users)
    entry["shell"] = group.shell
    entry["release"] = str(release) if release else None
    run.state.note_proof(entry)
    return measured


def _fresh(run: Run, measure: Measure, proof: Proof, name: str, options: ProofOptions) -> Measured:
    obstacle = scheduling.obstacle(run.host, proof, run.remote.check_mode)
    if obstacle:
        raise CannotProve(obstacle)
    return measure(proof, name, options)


def _raise_if_not_run(measured: Measured) -> Measured:
    if "not_run" in measured:
        raise CannotProve(scheduling.declined(measured))
    return measured
