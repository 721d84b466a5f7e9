"""Word the cause of a tool's failure for one user. The host has already experimented: it ran the tool again
in a clean environment, and added the user's variables, limits and home back until it found the culprits.
"""

from __future__ import annotations

import shlex

from .....module_utils._common import limits
from .....module_utils._common.shells import ShellKind
from .....module_utils._common.temp_folders import TemporaryState
from .....module_utils._provisioner.readers import homes
from .....module_utils._provisioner.types.measurements import Culprit, Experiment, Measured
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, detailed
from ...model.tool import Tool
from ..roles.tools import shadows

FOLDER_PROBLEMS: dict[TemporaryState, str] = {
    "absent": "does not exist",
    "closed": "cannot be written by this user",
    "full": "is full",
}
OWN_FILES = "the shell's start-up files, such as ~/.bashrc"
SITE_FILES = "/etc/environment, /etc/profile, /etc/profile.d or profiling_shell_setup"
PATH_LISTS = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD")


def messages(measured: Measured) -> list[str]:
    """List the error messages of the tool and of the program that it ran."""
    probes_error = (measured.get("probe") or {}).get("error")
    words = (measured.get("error"), measured.get("said"), probes_error, *measured.get("diagnostics", ()))
    return list(filter(None, words))


class FailedProof:
    """One failed test run of a tool. ``shell`` is the kind of shell whose environment it ran in."""

    def __init__(self, tool: Tool, measured: Measured, shell: ShellKind | None) -> None:
        self.tool, self.measured = tool, measured
        self.files = SITE_FILES if shell == "site" else OWN_FILES  # which made the environment
        self.for_good = f"To make that last, remove it from {self.files}."

    def cause(self) -> Finding | None:
        """Report the culprit that the experiment found, if it found one."""
        experiment = self.measured.get("experiment")
        if not experiment:
            return None
        culprits = {found["kind"]: found for found in experiment["culprits"]}
        if "copy" in culprits:
            path = str(culprits["copy"]["value"])
            why = f"as their PATH leads to {path}, while the host's own copy works"
            return self._finding("own_copy_fails", why, shadows.remedy(self.tool, path))
        if variables := [found for found in experiment["culprits"] if found["kind"] == "variable"]:
            why = f"as their environment has {' and '.join(map(_assignment, variables))}"
            return self._finding("variable_breaks_tool", why, f"{_without(variables[0])} {self.for_good}")
        if limit := culprits.get("login_limit"):
            remedy = f"Raise {limit['name']} for this user in /etc/security/limits.conf or limits.d."
            return self._finding("login_limit_breaks_tool", f"as their login {_limits(limit)}", remedy)
        if limit := culprits.get("limit"):
            return self._finding("limit_breaks_tool", f"as their shell {_limits(limit)}", self._lift(limit))
        if "umask" in culprits:
            why = f"as their umask is {culprits['umask']['value']}"
            return self._finding("limit_breaks_tool", why, f"Run `umask 022`. {self.for_good}")
        if "home" in culprits:
            suspect = f", such as ~/{homes.NSYS_CONFIGURATION}," if self.tool.name == "nsys" else ""
            remedy = f"Move the tool's settings{suspect} out of the home, and try again."
            return self._finding("own_settings_break_tool", "as it works only with an empty home", remedy)
        works_in_own_folder = "temporary_folder" in culprits
        if experiment["works_clean"] and not works_in_own_folder:
            return None
        return self._temporary_folders(experiment, works_in_own_folder=works_in_own_folder)

    def _temporary_folders(self, experiment: Experiment, *, works_in_own_folder: bool) -> Finding | None:
        for folder, state in experiment["temporary_folders"].items():
            if state != "usable" and folder != "/tmp" and works_in_own_folder:
                named = "names a folder that" if folder == "$TMPDIR" else f"is {folder}, which"
                why = f"as their TMPDIR {named} {FOLDER_PROBLEMS[state]}"
                return self._finding("variable_breaks_tool", why, f"Run `unset TMPDIR`. {self.for_good}")
            # nsys writes to /tmp even when TMPDIR is set.
            if state == "full" and folder == "/tmp":
                remedy = "Free some space in /tmp. `du -sh /tmp/*` shows what takes it."
                return self._finding("tmp_full", "as /tmp is full", remedy)
            if state != "usable" and folder == "/tmp":
                remedy = "Run `sudo install -d -m 1777 /tmp`."
                return self._finding("tmp_closed", f"as /tmp {FOLDER_PROBLEMS[state]}", remedy)
        if not works_in_own_folder:
            return None
        if experiment["stuck_files"] and self.tool.name == "nsys":
            why = "as an earlier nsys left an empty session file, which every later one waits for"
            paths = shlex.join(experiment["stuck_files"]).replace("'$TMPDIR", '"$TMPDIR"\'')
            return self._finding("session_files_stuck", why, f"Run `rm {paths}`. Any user may do that.")
        folder = next(iter(experiment["temporary_folders"]))
        why = f"as it cannot use the files that the tools share in {folder}"
        remedy = f"Run set-up, or remove {folder}/nvidia. Until then, `export TMPDIR=$(mktemp -d)` avoids it."
        return self._finding("shared_lock_refused", why, remedy)

    def likely_limit(self) -> Finding | None:
        """Blame a tight hard limit. Only root can lift one, so the experiment cannot show it for certain."""
        experiment = self.measured.get("experiment")
        if not experiment or experiment["works_clean"] or not experiment["tight_limits"]:
            return None
        name, value = next(iter(experiment["tight_limits"].items()))
        limit = Culprit(kind="limit", name=name, value=str(value))
        remedy = f"{self._lift(limit)} If there is none, ask the admin to raise {name} in limits.conf."
        return self._finding("limit_breaks_tool", f"probably as their shell {_limits(limit)}", remedy)

    def _finding(self, finding_id: FindingId, why: str, remedy: str) -> Finding:
        headline = f"{self.tool.label} fails for {self.measured['user']}, {why}."
        return detailed(finding_id, headline, messages(self.measured), remedy)

    def _lift(self, limit: Culprit) -> str:
        option = limits.KINDS[limit["name"]].option
        return f"Remove the `ulimit {option}` from {self.files}, and open a new terminal."


def unknown(tool: Tool, measured: Measured) -> str:
    """Word the remedy for a failure that nothing explains."""
    experiment = measured.get("experiment")
    if experiment and experiment["works_clean"]:
        return "The cause is unknown. The tool worked on a later try in a clean environment, so try it again."
    tried = ", and the tool fails in a clean environment too" if experiment else ""
    return (
        f"The cause is unknown{tried}. Another release may work; choose it with {tool.version_setting}. "
        "If you report this, attach the host's saved facts."
    )


def _assignment(variable: Culprit) -> str:
    name, value = variable["name"], variable["value"]
    if value is not None and name in PATH_LISTS:
        return f"{value} in {name}"
    return f"the variable {name}" if value is None else f"{name}={shlex.quote(value)}"


def _without(variable: Culprit) -> str:
    name = variable["name"]
    if name in PATH_LISTS and variable["value"] is None:
        return f"One entry of {name} is at fault; `gpulab-profiling doctor` in their own shell names it."
    return f"Take that entry out of {name}." if name in PATH_LISTS else f"Run `unset {shlex.quote(name)}`."


def _limits(limit: Culprit) -> str:
    kind, value = limits.KINDS[limit["name"]], int(limit["value"] or 0)
    is_size = limit["name"] not in ("cpu", "nproc", "nofile")
    amount = "unlimited" if value == limits.UNLIMITED else f"{value // 1024} KiB" if is_size else str(value)
    return f"sets the limit on {kind.label} to {amount}"
