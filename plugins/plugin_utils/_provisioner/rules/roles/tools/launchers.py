"""Decide which scripts to write for the programs in profiling_launchers. Such a launcher starts one program
with its own libraries first on LD_LIBRARY_PATH, which would break other programs if it were set for all.
"""

from __future__ import annotations

from ......module_utils._common import launcher_script
from ......module_utils._provisioner.types.tools import LauncherFacts
from ....._common.findings import Finding, curable
from ....model.plan import FindingsAndSteps, Outcome
from ....settings.records import Launcher
from ...host import Host


def decide(host: Host) -> Outcome:
    found = host.facts["launchers"]
    return Outcome.of(*(_decide(entry, found[entry.path]) for entry in host.settings.launchers))


def _decide(entry: Launcher, found: LauncherFacts) -> FindingsAndSteps:
    def impossible(why: str, remedy: str = "Give the launcher another name.") -> Finding:
        return Finding("launcher_missing", f"{entry.name} can have no launcher: {why}.", remedy)

    if "error" in found:
        yield impossible(found["error"], "Correct its entry in profiling_launchers.")
    elif found["taken"] and not found["text"]:
        yield impossible(f"{entry.path} is a file that somebody else wrote")
    elif found["hides"]:
        yield impossible(f"it would hide {found['hides']}")
    else:
        if found["undefined"] or found["missing"]:
            yield _clash(entry, found)
        if found["text"] != launcher_script.render(entry.program, entry.library_path):
            starts = f"starts {entry.program} with {':'.join(entry.library_path)} first"
            change = f"write {entry.path}, which {starts}"
            yield curable("launcher_missing", f"{entry.program} has no launcher.", change)
            yield {"launchers": [entry.as_options()]}


def _clash(entry: Launcher, found: LauncherFacts) -> Finding:
    lacks = f"the symbol {found['undefined'][0]}" if found["undefined"] else found["missing"][0]
    winners = "; ".join(f"{winner} wins over {own}" for winner, own in found["winners"].items())
    evidence = f"Started by its own path, {entry.program} lacks {lacks}{': ' if winners else ''}{winners}."
    remedy = f"Start the program as {entry.name}. A global LD_LIBRARY_PATH would break other programs."
    return Finding("library_clash", evidence, remedy)
