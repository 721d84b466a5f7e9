"""The steps of set-up for ``profiling_install_dir``, a folder that hosts may share.

No host knows whether it shares the folder. So each one that can write fills it, under the folder's lock, and
finds the work done if another came first. At the end, every host takes what the folder then holds.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ....module_utils._common.errors import required
from ..._common.findings import Finding, Stop, about
from ..engine import command_file
from ..engine.package_sources import PackageSources
from ..engine.remote import Result
from ..engine.run import Run, later_step
from ..model.catalog import TOOLS
from ..model.choice import Choice
from ..model.plan import Plan
from ..rules import failures
from ..rules.platforms.sources import Source
from ..rules.releases.chooser import Chooser

STEPS = {"installs", "trials", "folder_files"}  # of the role tools. They need no root.


def call(run: Run, options: Mapping[str, object]) -> Result:
    folders = {"install_dir": run.settings.install_dir, "module_dir": run.settings.module_dir}
    return run.call("shared_folder", {**folders, "login_user": run.remote.login_user, **options})


@later_step
def write_files(run: Run) -> Result:
    """Write the commands and modulefiles. The command gpulab-profiling is sent only if it is among them."""
    files = run.state.plan["tools"]["folder_files"]
    options: dict[str, object] = {"files": files}
    if any("link" not in file and "text" not in file for file in files):
        with command_file.as_file() as file:
            options["src"] = run.remote.push(file)
    result = call(run, options)
    if not result["changed"]:  # another host came first
        run.state.cancel_change("tool_not_on_path")
        run.state.cancel_change("command_missing")
    return result


def unpack(run: Run, specs: Sequence[str], source: Source) -> Result:
    result = call(run, {"specs": list(specs), **PackageSources(run).options(source)})
    if not result["changed"] and len(run.state.plan["tools"]["installs"]) == 1:
        run.state.cancel_change("tool_missing")
    return result


def needs_no_root(plan: Plan) -> bool:
    return set(plan) <= {"tools"} and set(plan.get("tools", ())) <= STEPS


def may_change(run: Run) -> bool:
    """Whether this host or another may yet change what this one takes from the folder."""
    is_outdated = any(finding.id in ("tool_not_on_path", "command_missing") for finding in run.state.findings)
    wants_latest = any(run.settings.version_of(name) == "latest" for name in run.tools)
    return bool(run.state.plan) or is_outdated or wants_latest


def choose_from_folder(run: Run) -> tuple[dict[str, Choice], list[Finding]]:
    """Choose among the releases that the folder holds now, and say why any tool has none."""
    choices, unmet = {}, []
    for name in run.tools:
        chooser = Chooser.among_installed(run.host, TOOLS[name])
        try:
            choice, earlier = chooser.choose(), run.state.choices.get(name)
        except Stop as stop:
            unmet += _why_not_there(run, name, stop.findings)
        else:
            choices[str(name)] = earlier if earlier and earlier.path == choice.path else choice
    return choices, list(dict.fromkeys(unmet))


def _why_not_there(run: Run, name: str, otherwise: Sequence[Finding]) -> list[Finding]:
    folder = required(run.host.folder)
    if not folder["obstacle"]:
        return [found for found in run.state.put_off if found.tool in (None, name)] or about(name, otherwise)
    evidence = (
        f"{folder['path']} holds no {TOOLS[name].label} that fits this host, and this host cannot put one "
        f"there, as {folder['obstacle']}"
    )
    return about(name, [Finding("cannot_write", evidence, failures.REMEDIES["shared_folder_closed"])])


def would_be_filled(run: Run) -> bool:
    """In check mode, whether a host of the run has planned to fill a folder for this architecture."""
    ours = f"/{run.host.arch}/"
    installs = [
        one
        for state in run.active_hosts().values()
        for one in state.plan.get("tools", {}).get("installs", ())
    ]
    return any(ours in spec for install in installs for spec in install["specs"])
