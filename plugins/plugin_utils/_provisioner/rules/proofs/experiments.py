"""From the experiment that follows a failed proof to the cause that it found."""

from __future__ import annotations

import shlex

from .....module_utils._common import limits
from .....module_utils._common.temp_folders import TemporaryState
from .....module_utils._provisioner.readers import homes
from .....module_utils._provisioner.types.measurements import Culprit, Experiment, Measured
from ...._common.finding_kinds import FindingId
from ...._common.findings import Finding, detailed
from ...model.catalog import TOOLS
from ...model.tool import Tool
from ..roles.tools import shadows

FOLDER_TROUBLE: dict[TemporaryState, str] = {
    "absent": "does not exist",
    "closed": "cannot be written by this user",
    "full": "is full",
}
OWN_FILES = "the shell's start-up files, such as ~/.bashrc"
SITE_FILES = "/etc/environment, /etc/profile, /etc/profile.d or profiling_shell_setup"


def cause(tool_name: str, measured: Measured, said: list[str], files: str) -> Finding | None:
    """None when the experiment has shown none. ``files`` are those that made the environment."""
    experiment = measured.get("experiment")
    if not experiment or tool_name not in TOOLS:
        return None
    tool, culprits = TOOLS[tool_name], {found["kind"]: found for found in experiment["culprits"]}

    def finding(finding_id: FindingId, because: str, remedy: str) -> Finding:
        return detailed(finding_id, f"{tool.label} fails for {measured['user']}, as {because}.", said, remedy)

    if "copy" in culprits:
        path = str(culprits["copy"]["value"])
        because = f"their PATH leads to {path}, while the host's own copy works"
        return finding("own_copy_fails", because, shadows.remedy(tool, path))
    variables = [found for found in experiment["culprits"] if found["kind"] == "variable"]
    if variables:
        because = f"their environment has {' and '.join(map(_assignment, variables))}"
        return finding("variable_breaks_tool", because, f"{_without(variables[0])} {_for_good(files)}")
    if "login_limit" in culprits:
        limit = culprits["login_limit"]
        remedy = f"Raise {limit['name']} for this user in /etc/security/limits.conf or limits.d."
        return finding("login_limit_breaks_tool", f"their login {_limits(limit)}", remedy)
    if "limit" in culprits:
        option = limits.KINDS[culprits["limit"]["name"]].option
        return finding("limit_breaks_tool", f"their shell {_limits(culprits['limit'])}", _lift(option, files))
    if "umask" in culprits:
        remedy = f"Run `umask 022`. {_for_good(files)}"
        return finding("limit_breaks_tool", f"their umask is {culprits['umask']['value']}", remedy)
    if "home" in culprits:
        suspect = f", such as ~/{homes.NSYS_CONFIGURATION}," if tool.name == "nsys" else ""
        remedy = f"Move the tool's settings{suspect} out of the home, and try again."
        return finding("own_settings_break_tool", "it works only with an empty home", remedy)
    surroundings = _surroundings(tool, experiment, "temporary_folder" in culprits, files)
    return finding(*surroundings) if surroundings else None


def _surroundings(
    tool: Tool, experiment: Experiment, is_shared: bool, files: str
) -> tuple[FindingId, str, str] | None:
    """``is_shared``: the tool works with a temporary folder of its own."""
    if experiment["works_clean"] and not is_shared:
        return None
    # nsys writes to /tmp even when TMPDIR is set.
    for folder, state in experiment["temporary_folders"].items():
        if state != "usable" and folder != "/tmp" and is_shared:
            named = "names a folder that" if folder == "$TMPDIR" else f"is {folder}, which"
            because = f"their TMPDIR {named} {FOLDER_TROUBLE[state]}"
            return "variable_breaks_tool", because, f"Run `unset TMPDIR`. {_for_good(files)}"
        if state == "full" and folder == "/tmp":
            return "tmp_full", "/tmp is full", "Free some space in /tmp. `du -sh /tmp/*` shows what takes it."
        if state != "usable" and folder == "/tmp":
            return "tmp_closed", f"/tmp {FOLDER_TROUBLE[state]}", "Run `sudo install -d -m 1777 /tmp`."
    if is_shared and experiment["stuck_files"] and tool.name == "nsys":
        because = "an earlier nsys left an empty session file, which every later one waits for"
        paths = shlex.join(experiment["stuck_files"]).replace("'$TMPDIR", '"$TMPDIR"\'')
        remedy = f"Run `rm {paths}`. Any user may do that."
        return "session_files_stuck", because, remedy
    if is_shared:
        folder = next(iter(experiment["temporary_folders"]))
        remedy = f"Run set-up, or remove {folder}/nvidia. Until then, `export TMPDIR=$(mktemp -d)` avoids it."
        return "shared_lock_refused", f"it cannot use the files that the tools share in {folder}", remedy
    return None


def likely_limit(tool_name: str, measured: Measured, said: list[str], files: str) -> Finding | None:
    """Only root can lift a hard limit, so a user's own experiment cannot show that it is the cause."""
    experiment = measured.get("experiment")
    if (
        not experiment
        or experiment["works_clean"]
        or not experiment["tight_limits"]
        or tool_name not in TOOLS
    ):
        return None
    name, value = next(iter(experiment["tight_limits"].items()))
    limit = _limits(Culprit(kind="limit", name=name, value=str(value)))
    headline = f"{TOOLS[tool_name].label} fails for {measured['user']}, probably as their shell {limit}."
    lift = _lift(limits.KINDS[name].option, files)
    remedy = f"{lift} If there is none, ask the admin to raise {name} in limits.conf."
    return detailed("limit_breaks_tool", headline, said, remedy)


def unknown(tool: Tool, measured: Measured) -> str:
    """The remedy, when nothing explains a failure."""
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
    if value is not None and _is_list(name):
        return f"{value} in {name}"
    return f"the variable {name}" if value is None else f"{name}={shlex.quote(value)}"


def _is_list(name: str) -> bool:
    return name in ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD")


def _without(variable: Culprit) -> str:
    name = variable["name"]
    if _is_list(name) and variable["value"] is None:
        return f"One entry of {name} is at fault; `gpulab-profiling doctor` in their own shell names it."
    return f"Take that entry out of {name}." if _is_list(name) else f"Run `unset {shlex.quote(name)}`."


def _limits(limit: Culprit) -> str:
    kind, value = limits.KINDS[limit["name"]], int(limit["value"] or 0)
    is_size = limit["name"] not in ("cpu", "nproc", "nofile")
    amount = "unlimited" if value == limits.UNLIMITED else f"{value // 1024} KiB" if is_size else str(value)
    return f"sets the limit on {kind.label} to {amount}"


def _lift(option: str, files: str) -> str:
    return f"Remove the `ulimit {option}` from {files}, and open a new terminal."


def _for_good(files: str) -> str:
    return f"To make that last, remove it from {files}."
