"""Set-up, step by step. Between these steps the roles apply the plan; ``roles/common`` has the order."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.packages import Holder
from ..._common.findings import Finding, Stop
from ..._common.release import Release
from ..engine import command_file, proving
from ..engine.remote import Result
from ..engine.run import Run, begins, continues
from ..engine.source_options import Supplier
from ..model.catalog import NSYS, TOOLS
from ..model.choice import Choice
from ..model.plan import has_role
from ..model.release_rule import Rule
from ..model.tool import Tool, has_tool
from ..rules import decide
from ..rules.diagnosis import repositories
from ..rules.platforms import sources
from ..rules.releases import every_tool, examination, fleet
from ..rules.releases.chooser import Chooser
from ..rules.roles import take_back
from ..rules.roles.tools import forecast, host_command, monitoring
from . import remove


@begins("setup")
def assess(run: Run) -> Result:
    """Observe and decide. A host that needs no change is proved here, and takes no further step."""
    if run.state.is_whole and 0 < run.settings.serial < run.play.batch_size:
        # A play's batches are fixed before inventory variables are read.
        evidence = "profiling_serial has no effect in an inventory."
        raise Stop(
            Finding("bad_setting", evidence, "Pass the setting with -e. Nothing was changed on this host.")
        )
    _observe(run)
    repaired = _finish_cut_off_install(run)
    if run.state.is_whole and run.settings.nsys_same_release and has_tool(run.tools, "nsys"):
        run.state.share({"current": fleet.release_to_keep(_chooser(run, NSYS))}, awaits_others=True)
    else:
        _choose_and_plan(run)
        if not run.state.plan:
            conclude(run)
    return {"changed": repaired}


@continues
def list_releases(run: Run) -> None:
    """For one nsys on all hosts. A fleet that is on one release already need not ask its sources."""
    in_use = {state.shared["current"] for state in run.others().values() if state.awaits_others}
    is_settled = len(in_use) == 1 and None not in in_use
    obtainable = in_use if is_settled else _chooser(run, NSYS).obtainable()
    run.state.share({"obtainable": sorted(map(str, obtainable))}, awaits_others=True)


@continues
def agree_on_release(run: Run) -> None:
    listed = {
        name: state.shared.get("obtainable") for name, state in run.others().items() if state.awaits_others
    }
    # A host that can get nothing fails by itself, and must not keep the rest from agreeing.
    obtainable = {name: releases for name, releases in listed.items() if releases}
    common = fleet.common_release(obtainable) if run.state.shared["obtainable"] else None
    choice = _chooser(run, NSYS, wish=common).choose()
    if common:
        choice = replace(
            choice, reason=f"the release that all {len(obtainable)} hosts share: {choice.reason}"
        )
    else:
        choice = replace(choice, findings=[*choice.findings, fleet.no_common_release(obtainable)])
    _choose_and_plan(run, {NSYS.name: choice})


@continues
def take_back_dropped(run: Run) -> Result:
    # A dependency that another tool still needs is no news.
    spare = [entry["name"] for entry in run.host.facts["ledger"]["list"] if entry["dependency"]]
    result = remove.undo(run, run.state.plan["take_back"]["entries"], unmentioned=spare)
    _look_again(run)
    run.state.note_planned_changes()
    return result


@continues
def install(
    run: Run,
    specs: Sequence[str],
    libraries: Sequence[str] = (),
    source: str | None = None,
    architectures: Mapping[str, str | None] | None = None,
) -> Result:
    chosen = sources.BUNDLE if run.settings.source == "bundle" else sources.HOST
    if source:
        chosen = next(found for found in sources.for_host(run.host) if found.label == source)
    is_download = source and chosen != sources.BUNDLE and not chosen.file and not run.remote.check_mode
    options = _handed_on(run, chosen, specs) if is_download and run.settings.download_once else None
    options = options or Supplier(run).options(chosen, architectures)
    result = run.call("packages", {"specs": list(specs), "libraries": list(libraries), **options})
    holders: dict[str, Holder] = result.get("libraries", {})
    run.state.note_libraries(holders)
    if any(holder["refusal"] for holder in holders.values()):
        # Whether the others load is for the next look at the host to show.
        _plan(run, run.state.choices, {name: found for name, found in holders.items() if found["refusal"]})
    return result


@continues
def install_command(run: Run) -> Result:
    options: dict[str, object] = {"settings": host_command.settings_for_host(run.settings)}
    if required(run.host.facts["command"])["sha256"] != command_file.sha256():
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "gpulab-profiling")
            file.write_bytes(command_file.content())
            options["src"] = run.remote.push(file)
    return run.call("host_command", options)


@continues
def plan_from_installed_files(run: Run) -> None:
    _look_again(run)
    run.state.note_planned_changes()


@continues
def try_new_releases(run: Run) -> None:
    """Before users are switched to them."""
    for name in run.state.plan["tools"]["trials"]:
        regression = proving.compare_releases(run, name)
        if regression:
            _stop_and_prove_what_is_in_use(run, [regression])
            return


@continues
def reconsider_reboot(run: Run) -> None:
    """Minutes may have passed since the node was seen drained."""
    _look_again(run)
    if "reboots" not in run.state.plan.get("gpu_counters", {}):
        run.state.call_off("counters_await_reboot")


@continues
def conclude(run: Run) -> None:
    """Check that the changes hold, then prove the tools."""
    if run.state.concluded:
        return
    has_changed = bool(run.state.changes) and not run.remote.check_mode
    if has_changed:
        _look_again(run)
    run.state.conclude(applied=has_changed and not run.state.plan, as_forecast=run.remote.check_mode)
    unmet = [name for name in run.tools if name not in run.state.choices]
    run.state.note_in_use({**run.state.choices, **examination.in_use(run.host, unmet)[0]})
    proving.prove(run, proving.on_host(run, stores=True))
    timer = monitoring.step(run.host)
    if has_changed and timer and has_role(run.state.concerns, "tools"):
        # So that an alert ends with the repair, and not an hour later.
        run.call("health_timer", {**timer, "check_now": True})


def _handed_on(run: Run, source: sources.Source, specs: Sequence[str]) -> dict[str, object] | None:
    """A bundle needs every dependency from a repository, and an install only those that the host lacks."""
    try:
        return Supplier(run).handed_on(source, specs)
    except Stop as stop:
        if stop.findings[0].id != "step_failed":
            raise
        evidence = (
            "This host downloads for itself despite profiling_download_once, as its repositories cannot "
            f"supply every dependency: {stop.findings[0].evidence}"
        )
        run.state.add([Finding("source_note", evidence, "")], lasting=True)
        return None


def _observe(run: Run) -> None:
    lists_ledger = run.state.is_whole and (run.settings.take_back or run.settings.prune)
    run.observe(list_ledger=lists_ledger, remember_shells=run.settings.prove != "always")


def _finish_cut_off_install(run: Run) -> bool:
    """No source can be asked, and no copy be trusted, before that. Says whether there was one."""
    unfinished = run.host.facts["unfinished_packages"]
    if not unfinished or not all(unfinished.values()) or not run.host.facts["system"]["privileged"]:
        return False
    changed: bool = run.call("package_repair", {"lock_timeout": run.settings.lock_timeout})["changed"]
    run.state.note_done([f"finish the interrupted install of {', '.join(unfinished)}"] if changed else [])
    _observe(run)
    return changed


def _chooser(run: Run, tool: Tool, wish: Release | None = None) -> Chooser:
    return Chooser(run.host, tool, sources.for_host(run.host), Supplier(run).survey, wish)


def _choose_and_plan(run: Run, settled: Mapping[str, Choice] | None = None) -> None:
    survey = Supplier(run).survey

    def choose(tool: Tool, rules: list[Rule]) -> Choice:
        return Chooser(run.host, tool, sources.for_host(run.host), survey, other_rules=rules).choose()

    try:
        choices, unmet = every_tool.choose_all(run.tools, choose, settled)
    except Stop as stop:
        reasons = [*stop.findings, *repositories.findings(run.host)]
        if reasons[0].id != "tool_unavailable":
            raise Stop(*reasons) from stop
        _stop_and_prove_what_is_in_use(run, reasons)
        return
    run.state.add(unmet, lasting=True)
    _plan(run, choices)
    run.state.note_planned_changes()


def _stop_and_prove_what_is_in_use(run: Run, reasons: Sequence[Finding]) -> None:
    """The settings cannot be met, but users may well have a release that works."""
    run.state.stop(*reasons)
    run.state.note_in_use(examination.in_use(run.host, run.tools)[0])
    proving.prove(run, proving.on_host(run, stores=False))


def _look_again(run: Run) -> None:
    """After a change: the same choices, against the host as it now is."""
    _observe(run)
    choices = {
        name: choice
        if choice.path
        else replace(choice, path=forecast.find_installed(run.host, TOOLS[name], choice))
        for name, choice in run.state.choices.items()
    }
    _plan(run, choices, {} if run.remote.check_mode else run.state.libraries)


def _plan(run: Run, choices: Mapping[str, Choice], libraries: Mapping[str, Holder] | None = None) -> None:
    findings, plan = decide.decide(run.host, run.state.concerns, choices, libraries, command_file.sha256())
    if plan and not run.host.facts["system"]["privileged"]:
        evidence = "The host needs changes, and the play does not run as root."
        raise Stop(Finding("needs_root", evidence, "Run the play with become: true."))
    entries = []
    if run.state.is_whole and run.settings.take_back:
        dropped = take_back.decide(run.host, run.tools)
        findings += dropped.findings
        entries += dropped.plan["entries"]
    # Never in the run that replaces a release, so that the old one outlasts the proof of the new one.
    if run.state.is_whole and run.settings.prune and not run.state.changes:
        entries += take_back.replaced_releases(run.host, choices)
    if entries and not run.state.took_back:
        plan["take_back"] = {"entries": list(dict.fromkeys(entries))}
    run.state.decide(choices, decide.Decision(findings, plan))
