"""The doctor: diagnose a host by the same rules as set-up, and test its tools, but apply no change.

The playbook ``doctor`` and the command ``gpulab-profiling doctor`` both run it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..._common.findings import Finding
from ..engine import command_file, proving, saved_facts
from ..engine.run import Run, first_step, later_step
from ..rules import decide
from ..rules.diagnosis import error_lines, machine
from ..rules.diagnosis.error_lines import ErrorLine
from ..rules.releases import copies_in_use
from ..rules.roles import loaders
from ..settings.schema import Settings


@first_step("doctor", allows_replay=True)
def examine(run: Run) -> None:
    """Diagnose the host, or the saved facts that profiling_replay names."""
    errors = error_lines.recognise(run.settings.error_text)
    saved = saved_facts.load(Path(run.settings.replay)) if run.settings.replay else None
    recognised = [line.line for line in errors] if run.settings.error_text else None
    run.state.note_doctors_input(recognised, replay_of=saved.name if saved else None)
    run.settings = _without_reuse_of_proofs(
        saved.over(run.settings) if saved else _covering_errors(run.settings, errors)
    )
    if saved:
        run.take_facts(saved_facts.checked_against(saved, run.settings))
    else:
        run.observe(personal_shells=run.settings.personal_shells)
    _diagnose(run, errors, command_file.sha256())
    proving.prove(run, proving.from_saved(saved) if saved else proving.on_host(run, stores=False))


@later_step
def examine_caller(run: Run, errors: Sequence[ErrorLine]) -> None:
    """Diagnose this machine for the user who ran gpulab-profiling."""
    run.settings = _without_reuse_of_proofs(_covering_errors(run.settings, errors))
    run.observe()
    _diagnose(run, errors)
    proving.prove(run, proving.on_host(run, stores=False))


def _diagnose(run: Run, errors: Sequence[ErrorLine], command_sha256: str | None = None) -> None:
    choices, lacking = copies_in_use.in_use(run.host, run.tools)
    decided = decide.decide(run.host, run.state.roles, choices, command_sha256=command_sha256).findings
    found = _with_remedies(run, lacking + decided)
    if any("foreign_loader_hint" in line.findings for line in errors):
        found += [hint for hint in loaders.taken_for_arm(run.host) if hint not in found]
    if any("cupti_shadowed" in line.findings for line in errors):
        found += machine.cuptis_on_path(run.host, was_seen_to_fail=True)
    run.state.decide(choices, decide.Decision(found, {}))


def _without_reuse_of_proofs(settings: Settings) -> Settings:
    return settings if settings.prove == "never" else replace(settings, prove="always")


def _covering_errors(settings: Settings, errors: Sequence[ErrorLine]) -> Settings:
    """Add to the settings the tools and features that the user's errors are about."""
    tools = dict.fromkeys([*settings.tools, *(line.tool for line in errors if line.tool)])
    attaches = settings.debug_attach or any("ptrace_too_strict" in line.findings for line in errors)
    return replace(settings, tools=tuple(tools), debug_attach=attaches)


def _with_remedies(run: Run, findings: list[Finding]) -> list[Finding]:
    """Turn each change that set-up would make into advice to run it.

    On a host that was never set up, the routine ones become symptoms of the one finding not_set_up.
    """
    routine = [
        found
        for found in findings
        if found.id == "tool_missing" or (found.change and found.severity != "error")
        if found.id not in ("ptrace_too_strict", *run.settings.acknowledged)
    ]
    if run.host.facts["ledger"]["entries"] or len(routine) < 2:
        return list(map(_with_remedy, findings))
    tools = dict.fromkeys(found.tool for found in routine if found.tool not in (None, "nsys"))
    remedy = copies_in_use.run_set_up(", ".join(map(str, tools)) or None)
    whole = Finding("not_set_up", "This host is not set up.", f"{remedy}.")
    return [whole, *(_with_remedy(replace(f, cause=whole.id) if f in routine else f) for f in findings)]


def _with_remedy(finding: Finding) -> Finding:
    if not finding.change:
        return finding
    run_set_up = copies_in_use.run_set_up(finding.tool)
    if finding.id == "ptrace_too_strict":
        run_set_up = "Run set-up with profiling_debug_attach"
    return replace(finding, remedy=f"{run_set_up}, which will {finding.change}.", change=None)
