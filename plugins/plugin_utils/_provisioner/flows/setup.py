"""The steps of set-up for one host: observe it, choose releases, plan changes, install, and test the tools.

Each public function is one Ansible task. Between them, the roles apply the plan in the order that
roles/common/tasks/apply.yml gives.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.packages import LibraryPackage
from ..._common.findings import Finding, Stop
from ..._common.release import Release
from ..engine import command_file, proving
from ..engine.package_sources import PackageSources
from ..engine.remote import Result
from ..engine.run import Run, first_step, later_step
from ..model.catalog import NSYS, TOOLS
from ..model.choice import Choice
from ..model.plan import has_role
from ..model.release_rule import Rule
from ..model.tool import Tool, has_tool
from ..rules import decide, failures
from ..rules.diagnosis import repositories
from ..rules.platforms import sources
from ..rules.releases import copies_in_use, every_tool, fallbacks, fleet
from ..rules.releases.chooser import Chooser
from ..rules.roles import take_back
from ..rules.roles.tools import host_command, monitoring, predicted_paths
from . import remove, shared_folder


@first_step("setup")
def assess(run: Run) -> Result:
    """Observe the host and plan its changes. One that needs none is tested here, and is then done."""
    if run.state.has_all_roles and 0 < run.settings.serial < run.play.batch_size:
        # A play's batches are fixed before inventory variables are read.
        evidence = "profiling_serial has no effect in an inventory."
        remedy = "Pass the setting with -e. Nothing was changed on this host."
        raise Stop(Finding("bad_setting", evidence, remedy))
    _observe(run)
    repaired = _finish_interrupted_install(run)
    follows_others = run.host.folder and run.host.folder["obstacle"]
    if (
        run.state.has_all_roles
        and run.settings.nsys_same_release
        and has_tool(run.tools, "nsys")
        and not follows_others
    ):
        run.state.share({"current": fleet.release_to_keep(_chooser(run, NSYS))}, awaits_others=True)
    else:
        _choose_and_plan(run)
        if not run.state.plan and not run.state.awaits_folder:
            conclude(run)
    return {"changed": repaired}


@later_step
def list_releases(run: Run) -> None:
    """For profiling_nsys_same_release, tell the other hosts which nsys releases this one can get."""
    in_use = {state.shared["current"] for state in run.active_hosts().values() if state.awaits_others}
    is_settled = len(in_use) == 1 and None not in in_use  # then no source need be asked
    obtainable = in_use if is_settled else _chooser(run, NSYS).obtainable()
    run.state.share({"obtainable": sorted(map(str, obtainable))}, awaits_others=True)


@later_step
def agree_on_release(run: Run) -> None:
    """Plan with the nsys release that every host can get, or with the host's own best if there is none."""
    listed = {
        name: state.shared.get("obtainable")
        for name, state in run.active_hosts().items()
        if state.awaits_others
    }
    # A host that can get nothing fails by itself, and must not keep the rest from agreeing.
    obtainable = {name: releases for name, releases in listed.items() if releases}
    common = fleet.common_release(obtainable) if run.state.shared["obtainable"] else None
    choice = _chooser(run, NSYS, wanted_release=common).choose()
    if common:
        reason = f"the release that all {len(obtainable)} hosts share: {choice.reason}"
        choice = replace(choice, reason=reason)
    else:
        choice = replace(choice, findings=[*choice.findings, fleet.no_common_release(obtainable)])
    _choose_and_plan(run, {NSYS.name: choice})


@later_step
def take_back_dropped(run: Run) -> Result:
    """Undo what set-up gave to users and tools that are no longer listed, and remove replaced releases."""
    # A dependency that another tool still needs is no news.
    dependencies = [entry["name"] for entry in run.host.facts["ledger"]["list"] if entry["dependency"]]
    result = remove.undo(run, run.state.plan["take_back"]["entries"], unmentioned=dependencies)
    _observe_and_replan(run)
    run.state.note_planned_changes()
    return result


@later_step
def install(
    run: Run,
    specs: Sequence[str],
    libraries: Sequence[str] = (),
    source: str | None = None,
    architectures: Mapping[str, str | None] | None = None,
) -> Result:
    """Install packages from the source with that label; by default, the host's repositories or its bundle."""
    chosen = sources.BUNDLE if run.settings.source == "bundle" else sources.HOST
    if source:
        chosen = next(found for found in sources.for_host(run.host) if found.label == source)
    if source and run.host.folder:
        return shared_folder.unpack(run, specs, chosen)
    is_download = (
        source
        and run.host.installs_packages
        and chosen != sources.BUNDLE
        and not chosen.file
        and not run.remote.check_mode
    )
    options = _shared_download(run, chosen, specs) if is_download and run.settings.download_once else None
    options = options or PackageSources(run).options(chosen, architectures)
    result = run.call("packages", {"specs": list(specs), "libraries": list(libraries), **options})
    holders: dict[str, LibraryPackage] = result.get("libraries", {})
    run.state.note_libraries(holders)
    if any(holder["refusal"] for holder in holders.values()):
        # Whether the others load shows when the host is next observed.
        _plan(run, run.state.choices, {name: found for name, found in holders.items() if found["refusal"]})
    return result


@later_step
def install_command(run: Run) -> Result:
    """Install the command gpulab-profiling and its settings. The file is sent only if it differs."""
    options: dict[str, object] = {"settings": host_command.settings_for_host(run.settings)}
    if required(run.host.facts["command"])["sha256"] != command_file.sha256():
        with command_file.as_file() as file:
            options["src"] = run.remote.push(file)
    return run.call("host_command", options)


@later_step
def plan_from_installed_files(run: Run) -> None:
    _observe_and_replan(run)
    run.state.note_planned_changes()


@later_step
def try_new_releases(run: Run) -> None:
    """Test each new release before users are switched to it, and stop if it does worse than the old."""
    for name in run.state.plan["tools"]["trials"]:
        regression = proving.compare_releases(run, name)
        if regression:
            _stop_and_prove_what_is_in_use(run, [regression])
            return


@later_step
def reconsider_reboot(run: Run) -> None:
    """Check again that the host may reboot, as minutes may have passed since Slurm showed it drained."""
    _observe_and_replan(run)
    if "reboots" not in run.state.plan.get("gpu_counters", {}):
        run.state.cancel_change("counters_await_reboot")


@later_step
def conclude(run: Run) -> None:
    """Check that the changes hold, then prove the tools."""
    if run.state.concluded:
        return
    has_changed = bool(run.state.changes) and not run.remote.check_mode
    if has_changed or (run.state.awaits_folder and not run.remote.check_mode):
        _observe_and_replan(run)
    if run.state.awaits_folder:
        _take_from_folder(run)
    run.state.conclude(applied=has_changed and not run.state.plan, as_forecast=run.remote.check_mode)
    unmet = [name for name in run.tools if name not in run.state.choices]
    _note_fallbacks(run)
    run.state.note_in_use(
        {**fallbacks.dated(run.host, run.state.choices), **copies_in_use.in_use(run.host, unmet)[0]}
    )
    proving.prove(run, proving.on_host(run, stores=True))
    timer = monitoring.step(run.host)
    if has_changed and timer and has_role(run.state.roles, "tools"):
        # So that an alert ends with the repair, and not an hour later.
        run.call("health_timer", {**timer, "check_now": True})


def _note_fallbacks(run: Run) -> None:
    """Store that the sources had nothing better. If that fails, the next run only asks them again."""
    passed_over, facts = fallbacks.newly_asked(run.state.choices), run.host.facts
    if (
        passed_over
        and facts["ledger"]["entries"]
        and facts["system"]["privileged"]
        and not run.remote.check_mode
    ):
        run.remote.run("source_check", {"digest": fallbacks.digest(run.host), "passed_over": passed_over})


def _take_from_folder(run: Run) -> None:
    """Plan once more, for the releases that the shared folder holds now that every host has had its turn."""
    if run.remote.check_mode and shared_folder.would_be_filled(run):
        if not run.state.plan:
            note = Finding("proof_not_run", "This is check mode, and another host would fill the folder.", "")
            run.state.decide({}, decide.Decision([note], {}))
        return
    choices, unmet = shared_folder.choose_from_folder(run)
    if unmet and not choices:
        raise Stop(*unmet)
    run.state.add(unmet, keep=True)
    _plan(run, choices)


def _shared_download(run: Run, source: sources.Source, specs: Sequence[str]) -> dict[str, object] | None:
    """Options that install from one host's download for all, or None if this host must download itself.

    A shared download needs every dependency from a repository, and an install only those that the host lacks.
    """
    try:
        return PackageSources(run).options_for_shared_download(source, specs)
    except Stop as stop:
        if stop.findings[0].id != "step_failed":
            raise
        evidence = (
            "This host downloads for itself despite profiling_download_once, as its repositories cannot "
            f"supply every dependency: {stop.findings[0].evidence}"
        )
        run.state.add([Finding("source_note", evidence, "")], keep=True)
        return None


def _observe(run: Run) -> None:
    lists_ledger = run.state.has_all_roles and (run.settings.take_back or run.settings.prune)
    run.observe(list_ledger=lists_ledger, remember_shells=run.settings.prove != "always")


def _finish_interrupted_install(run: Run) -> bool:
    """Finish an install that was cut off, which blocks every source. Says whether anything changed."""
    unfinished = run.host.facts["unfinished_packages"]
    if (
        not unfinished
        or not all(unfinished.values())
        or not run.host.facts["system"]["privileged"]
        or run.host.folder
    ):
        return False
    changed: bool = run.call("package_repair", {"lock_timeout": run.settings.lock_timeout})["changed"]
    run.state.note_done([f"finish the interrupted install of {', '.join(unfinished)}"] if changed else [])
    _observe(run)
    return changed


def _chooser(run: Run, tool: Tool, wanted_release: Release | None = None) -> Chooser:
    return Chooser(run.host, tool, sources.for_host(run.host), PackageSources(run).offers, wanted_release)


def _choose_and_plan(run: Run, settled: Mapping[str, Choice] | None = None) -> None:
    offers = PackageSources(run).offers

    def choose(tool: Tool, rules: list[Rule]) -> Choice:
        chooser = Chooser(run.host, tool, sources.for_host(run.host), offers, other_rules=rules)
        return fallbacks.without_asking(run.host, tool, rules) or chooser.choose()

    try:
        choices, unmet = every_tool.choose_all(run.tools, choose, settled)
    except Stop as stop:
        reasons = [*stop.findings, *repositories.findings(run.host)]
        if run.host.folder and reasons[0].id in ("tool_unavailable", "cannot_write"):
            choices, unmet = {}, list(stop.findings)
        elif reasons[0].id == "tool_unavailable":
            _stop_and_prove_what_is_in_use(run, reasons)
            return
        else:
            raise Stop(*reasons) from stop
    run.state.add([] if run.host.folder else unmet, keep=True)
    _plan(run, choices)
    if run.host.folder and (unmet or shared_folder.may_change(run)):
        run.state.await_folder(unmet)
    run.state.note_planned_changes()


def _stop_and_prove_what_is_in_use(run: Run, reasons: Sequence[Finding]) -> None:
    """Stop, as the settings cannot be met, but still test the releases that users have."""
    run.state.stop(*reasons)
    run.state.note_in_use(copies_in_use.in_use(run.host, run.tools)[0])
    proving.prove(run, proving.on_host(run, stores=False))


def _observe_and_replan(run: Run) -> None:
    """After a change, plan for the same releases against the host as it now is."""
    _observe(run)
    choices = {
        name: replace(
            choice, path=choice.path or predicted_paths.find_installed(run.host, TOOLS[name], choice)
        )
        for name, choice in run.state.choices.items()
    }
    _plan(run, choices, {} if run.remote.check_mode else run.state.libraries)


def _plan(
    run: Run, choices: Mapping[str, Choice], libraries: Mapping[str, LibraryPackage] | None = None
) -> None:
    findings, plan = decide.decide(run.host, run.state.roles, choices, libraries, command_file.sha256())
    if (
        plan
        and not run.host.facts["system"]["privileged"]
        and not (run.host.folder and shared_folder.needs_no_root(plan))
    ):
        evidence = "The host needs changes, and the play does not run as root."
        refusal = failures.root_refused(
            f"The host needs changes, and root was refused: {run.state.without_root}"
        )
        raise Stop(refusal or Finding("needs_root", evidence, "Run the play with become: true."))
    entries = []
    if run.state.has_all_roles and run.settings.take_back:
        dropped = take_back.decide(run.host, run.tools)
        findings += dropped.findings
        entries += dropped.plan["entries"]
    # Never in the run that replaces a release, so that the old one outlasts the proof of the new one.
    if run.state.has_all_roles and run.settings.prune and not run.state.changes:
        entries += take_back.replaced_releases(run.host, choices)
    if entries and not run.state.took_back:
        plan["take_back"] = {"entries": list(dict.fromkeys(entries))}
    run.state.decide(choices, decide.Decision(findings, plan))
