"""Programs whose own libraries must win over the system's, for them alone."""

from __future__ import annotations

from ......module_utils._common import launcher_script
from ......module_utils._provisioner.types.tools import LauncherFacts
from ....._common.findings import Finding, curable
from ....model.plan import Outcome
from ....settings.records import Launcher
from ...host import Host


def decide(host: Host) -> Outcome:
    return Outcome.merged(
        *(_decide(entry, host.facts["launchers"][entry.path]) for entry in host.settings.launchers)
    )


def _decide(entry: Launcher, found: LauncherFacts) -> Outcome:
    if "error" in found:
        return _impossible(entry, found["error"], "Correct its entry in profiling_launchers.")
    if found["taken"] and not found["text"]:
        return _impossible(
            entry, f"{entry.path} is a file that somebody else wrote", "Give the launcher another name."
        )
    if found["hides"]:
        return _impossible(entry, f"it would hide {found['hides']}", "Give the launcher another name.")
    findings = _clash(entry, found)
    if found["text"] == launcher_script.render(entry.program, entry.library_path):
        return Outcome(findings, {})
    change = f"write {entry.path}, which starts {entry.program} with {':'.join(entry.library_path)} first"
    findings.append(curable("launcher_missing", f"{entry.program} has no launcher.", change))
    return Outcome(findings, {"launchers": [entry.as_options()]})


def _impossible(entry: Launcher, why: str, remedy: str) -> Outcome:
    return Outcome([Finding("launcher_impossible", f"{entry.name} can have no launcher: {why}.", remedy)], {})


def _clash(entry: Launcher, found: LauncherFacts) -> list[Finding]:
    if not found["undefined"] and not found["missing"]:
        return []
    lacks = f"the symbol {found['undefined'][0]}" if found["undefined"] else found["missing"][0]
    winners = "; ".join(f"{winner} wins over {own}" for winner, own in found["winners"].items())
    evidence = f"Started by its own path, {entry.program} lacks {lacks}{': ' if winners else ''}{winners}."
    remedy = f"Start the program as {entry.name}. A global LD_LIBRARY_PATH would break other programs."
    return [Finding("library_clash", evidence, remedy)]
