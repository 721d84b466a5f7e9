"""The steps of the playbook ``bundle``, which gathers packages on the controller for hosts without a network.

Every host states what it needs. Then one host of each platform downloads for all of that platform.
"""

from __future__ import annotations

import tarfile
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.tools import ToolFacts
from ..._common.findings import Finding, Stop
from ..engine import bundles
from ..engine.package_sources import PackageSources
from ..engine.remote import Result
from ..engine.run import Run, first_step, later_step
from ..engine.state import State
from ..model.catalog import TOOLS
from ..model.choice import Choice
from ..model.release_rule import Rule
from ..model.tool import Tool
from ..rules.decide import Decision
from ..rules.host import Host
from ..rules.platforms import sources, systems
from ..rules.releases import every_tool, limits
from ..rules.releases.chooser import Chooser
from ..rules.roles.tools import remote_target


@first_step("bundle")
def state_needs(run: Run) -> None:
    """Tell the other hosts this one's platform, its tools, and the releases that it cannot use."""
    run.observe()
    if not run.host.installs_packages:
        evidence = "A bundle holds packages for apt, dnf 4 or zypper, and set-up uses none of them here."
        raise Stop(Finding("bad_setting", evidence, "List NVIDIA's package or archive in profiling_files."))
    tools = [tool for tool in TOOLS.values() if tool.name in run.tools]
    rules = {str(tool.name): [rule.as_list() for rule in limits.rules_for(run.host, tool)] for tool in tools}
    run.state.share({"platform": systems.bundle_name(run.host), "rules": rules, "tools": run.tools})


@later_step
def choose(run: Run) -> None:
    """Choose releases that suit every host of the platform. A host without a network finds none."""
    needs = [state.shared["rules"] for state in _same_platform(run).values()]
    names = list(dict.fromkeys(name for rules in needs for name in rules))
    nothing_installed = {
        name: ToolFacts(copies=[], by_user={}, launchers={}, closed_folder=None, commands=defaultdict(str))
        for name in names
    }
    host = Host({**run.host.facts, "tools": nothing_installed}, run.settings)
    offers = PackageSources(run, names).offers

    def best(tool: Tool, from_others: list[Rule]) -> Choice:
        rules = [Rule.from_list(rule) for rules in needs for rule in rules.get(tool.name, ())]
        return Chooser(host, tool, _sources(run), offers, other_rules=[*rules, *from_others]).choose()

    try:
        choices, unmet = every_tool.choose_all(names, best)
    except Stop as stop:
        if stop.findings[0].id not in every_tool.PER_TOOL_FAILURES:
            raise
        choices, unmet = {}, list(stop.findings)
    run.state.decide(choices, Decision(unmet, {}))


@later_step
def gather(run: Run) -> Result:
    """Download and store the bundle, if this is the platform's first host that found releases."""
    platform, choices = run.state.shared["platform"], run.state.choices
    downloaders = [name for name, state in _same_platform(run).items() if state.choices]
    if downloaders[:1] != [run.remote.name]:
        problems = [finding.evidence for finding in run.state.findings if finding.severity == "error"]
        run.state.decide(choices, Decision([], {}))  # what this host cannot get is now another's to fetch
        if downloaders:
            return {"msg": f"{downloaders[0]} gathers for {platform}"}
        remedy = f"Add a host or container of the platform {platform} that can reach a repository."
        problems = problems or ["No tool with a package is asked for."]
        raise Stop(*(Finding("tool_unavailable", problem, remedy) for problem in problems))

    destination = bundles.archive_path(run.host)
    releases = "; ".join(
        f"{TOOLS[name].label} {choice.release}, {choice.reason}" for name, choice in choices.items()
    )
    if run.remote.check_mode:
        return {"changed": True, "msg": f"{destination}: {releases}"}
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_suffix(".partial")
    contents = {
        "platform": platform,
        "tools": {
            name: {"release": choice.release, "source": choice.source} for name, choice in choices.items()
        },
        "packages": _download(run, partial),
    }
    return {"changed": bundles.store(run.host, partial, contents), "msg": f"{destination}: {releases}"}


def _specs_by_source(run: Run) -> dict[sources.Source, list[str]]:
    by_label = {source.label: source for source in _sources(run)}
    specs = defaultdict(list)
    for choice in run.state.choices.values():
        specs[by_label[required(choice.source)]].append(required(choice.offer)["spec"])
    if any("remote_target" in state.shared["tools"] for state in _same_platform(run).values()):
        specs[sources.HOST].append(remote_target.NC_PACKAGES[run.host.package_manager])
    return specs


def _download(run: Run, destination: Path) -> dict[str, str]:
    """Download each source's packages on the host, and join them in one tar file. Returns their checksums."""
    checksums: dict[str, str] = {}
    on_host = run.remote.temporary_path("bundle.tar")
    with tarfile.open(destination, "w") as whole, TemporaryDirectory(dir=destination.parent) as folder:
        for source, specs in _specs_by_source(run).items():
            arguments = {"specs": sorted(set(specs)), "dest": on_host, **PackageSources(run).options(source)}
            packages = run.call("package_download", arguments)["files"]
            run.remote.fetch(on_host, Path(folder, "part.tar"))
            with tarfile.open(Path(folder, "part.tar")) as part:
                for member in part:
                    if member.isfile() and member.name not in checksums:
                        whole.addfile(member, part.extractfile(member))
            checksums.update(packages)
    return checksums


def _sources(run: Run) -> list[sources.Source]:
    """The sources to gather from. The user's archives are left out, as they need no bundle."""
    usable = sources.for_host(run.host, gathering_bundle=True)
    return [source for source in usable if not source.file or source.file.name.endswith((".deb", ".rpm"))]


def _same_platform(run: Run) -> dict[str, State]:
    platform = run.state.shared["platform"]
    return {name: state for name, state in run.active_hosts().items() if state.shared["platform"] == platform}
