"""The doctor's way through the same rules as set-up's: it looks and proves, and plans nothing."""

from __future__ import annotations

from dataclasses import asdict, replace

from .._rules import examination, loaders
from .._rules.findings import Finding
from . import proving, replay
from .run import Run


def examine(run: Run) -> None:
    run.state.error_lines = [known.line for known in run.error_lines] if run.settings.error_text else None
    run.state.replay_of = str(run.saved.name) if run.saved else None
    try:
        _examine(run)
    except (KeyError, TypeError, AttributeError) as error:
        if not run.saved:
            raise
        run.state.observed = False
        raise replay.unusable(f"its facts are incomplete ({error!r})") from error


def _examine(run: Run) -> None:
    run.observe()
    choices, lacking = examination.in_use(run.host, run.tools)
    run.state.unmet = list(map(asdict, lacking))
    run.decide(choices)
    found = list(map(_for_a_reader, run.state.found))
    if any("foreign_loader_hint" in known.findings for known in run.error_lines):
        found += [hint for hint in loaders.taken_for_arm(run.host) if hint not in found]
    run.state.findings, run.state.plan = list(map(asdict, found)), {}
    proving.prove(run)


def _for_a_reader(finding: Finding) -> Finding:
    if not finding.change:
        return finding
    run_set_up = examination.run_set_up(finding.tool)
    if finding.id == "ptrace_too_strict":
        run_set_up = "Run set-up with profiling_debug_attach"
    return replace(finding, remedy=f"{run_set_up}, which will {finding.change}.", change=None)
