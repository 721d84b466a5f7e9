"""The doctor judges by the same rules as set-up. It looks and proves, and changes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..._common.findings import Finding
from ..engine import command_file, proving, saved_facts
from ..engine.run import Run, begins, continues
from ..rules import decide
from ..rules.diagnosis import error_lines, machine
from ..rules.diagnosis.error_lines import ErrorLine
from ..rules.releases import examination
from ..rules.roles import loaders
from ..settings.schema import Settings


@begins("doctor", replays=True)
def examine(run: Run) -> None:
    known = error_lines.recognise(run.settings.error_text)
    saved = saved_facts.load(Path(run.settings.replay)) if run.settings.replay else None
    run.state.note_question(
        [line.line for line in known] if run.settings.error_text else None, saved and saved.name
    )
    run.settings = _afresh(saved.over(run.settings) if saved else _widened(run.settings, known))
    if saved:
        run.admit(saved_facts.checked_against(saved, run.settings))
    else:
        run.observe(personal_shells=run.settings.personal_shells)
    _judge(run, known, command_file.sha256())
    proving.prove(run, proving.from_saved(saved) if saved else proving.on_host(run, stores=False))


@continues
def examine_caller(run: Run, errors: Sequence[ErrorLine]) -> None:
    """For the command gpulab-profiling."""
    run.settings = _afresh(_widened(run.settings, errors))
    run.observe()
    _judge(run, errors)
    proving.prove(run, proving.on_host(run, stores=False))


def _judge(run: Run, known: Sequence[ErrorLine], command_sha256: str | None = None) -> None:
    choices, lacking = examination.in_use(run.host, run.tools)
    decided = decide.decide(run.host, run.state.concerns, choices, command_sha256=command_sha256).findings
    found = _for_a_reader(run, lacking + decided)
    if any("foreign_loader_hint" in line.findings for line in known):
        found += [hint for hint in loaders.taken_for_arm(run.host) if hint not in found]
    if any("cupti_shadowed" in line.findings for line in known):
        found += machine.cuptis_on_path(run.host, was_seen_to_fail=True)
    run.state.decide(choices, decide.Decision(found, {}))


def _afresh(settings: Settings) -> Settings:
    return settings if settings.prove == "never" else replace(settings, prove="always")


def _widened(settings: Settings, known: Sequence[ErrorLine]) -> Settings:
    """What an error is about is examined even if the settings do not ask for it."""
    tools = dict.fromkeys([*settings.tools, *(line.tool for line in known if line.tool)])
    attaches = settings.debug_attach or any("ptrace_too_strict" in line.findings for line in known)
    return replace(settings, tools=tuple(tools), debug_attach=attaches)


def _for_a_reader(run: Run, findings: list[Finding]) -> list[Finding]:
    """On a host that set-up has never changed, all that it would do as a matter of course is one finding."""
    routine = [
        found
        for found in findings
        if found.id == "tool_missing" or (found.change and found.severity != "error")
        if found.id not in ("ptrace_too_strict", *run.settings.acknowledged)
    ]
    if run.host.facts["ledger"]["entries"] or len(routine) < 2:
        return list(map(_with_remedy, findings))
    tools = dict.fromkeys(found.tool for found in routine if found.tool not in (None, "nsys"))
    remedy = examination.run_set_up(", ".join(map(str, tools)) or None)
    whole = Finding("not_set_up", "Set-up has never been run on this host.", f"{remedy}.")
    return [whole, *(_with_remedy(replace(f, cause=whole.id) if f in routine else f) for f in findings)]


def _with_remedy(finding: Finding) -> Finding:
    if not finding.change:
        return finding
    run_set_up = examination.run_set_up(finding.tool)
    if finding.id == "ptrace_too_strict":
        run_set_up = "Run set-up with profiling_debug_attach"
    return replace(finding, remedy=f"{run_set_up}, which will {finding.change}.", change=None)
