"""Make bundles: one host of each platform downloads for all of that platform."""

from __future__ import annotations

import tarfile
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from ....module_utils._common.errors import required
from ....module_utils._provisioner.types.tools import ToolFacts
from ..._common.findings import Finding, Stop
from ..engine import bundles
from ..engine.remote import Result
from ..engine.run import Run, begins, continues
from ..engine.source_options import Supplier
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


@begins("bundle")
def state_needs(run: Run) -> None:
    run.observe()
    tools = [tool for tool in TOOLS.values() if tool.name in run.tools]
    rules = {str(tool.name): [rule.as_list() for rule in limits.rules_for(run.host, tool)] for tool in tools}
    run.state.share({"platform": systems.bundle_name(run.host), "rules": rules, "tools": run.tools})


@continues
def choose(run: Run) -> None:
    """Releases that suit every host of the platform. A host without a network finds none."""
    needs = [state.shared["rules"] for state in _same_platform(run).values()]
    names = list(dict.fromkeys(name for rules in needs for name in rules))
    bare = {
        name: ToolFacts(copies=[], by_user={}, launchers={}, closed_folder=None, commands=defaultdict(str))
        for name in names
    }
    host, survey = Host({**run.host.facts, "tools": bare}, run.settings), Supplier(run, names).survey

    def best(tool: Tool, from_others: list[Rule]) -> Choice:
        rules = [Rule.from_list(rule) for rules in needs for rule in rules.get(tool.name, ())]
        return Chooser(host, tool, _sources(run), survey, other_rules=[*rules, *from_others]).choose()

    try:
        choices, unmet = every_tool.choose_all(names, best)
    except Stop as stop:
        if stop.findings[0].id not in every_tool.ONE_TOOLS_OWN:
            raise
        choices, unmet = {}, list(stop.findings)
    run.state.decide(choices, Decision(unmet, {}))


@continues
def gather(run: Run) -> Result:
    platform, choices = run.state.shared["platform"], run.state.choices
    able = [name for name, state in _same_platform(run).items() if state.choices]
    if able[:1] != [run.remote.name]:
        problems = [finding.evidence for finding in run.state.findings if finding.severity == "error"]
        run.state.decide(choices, Decision([], {}))  # what this host cannot get is now another's to fetch
        if able:
            return {"msg": f"{able[0]} gathers for {platform}"}
        remedy = f"Add a host or container of the platform {platform} that can reach a repository."
        problems = problems or ["No tool with a package is asked for."]
        raise Stop(*(Finding("tool_unavailable", problem, remedy) for problem in problems))

    destination = bundles.archive_path(run.host)
    held = "; ".join(
        f"{TOOLS[name].label} {choice.release}, {choice.reason}" for name, choice in choices.items()
    )
    if run.remote.check_mode:
        return {"changed": True, "msg": f"{destination}: {held}"}
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_suffix(".partial")
    contents = {
        "platform": platform,
        "tools": {
            name: {"release": choice.release, "source": choice.source} for name, choice in choices.items()
        },
        "packages": _download(run, partial),
    }
    return {"changed": bundles.store(run.host, partial, contents), "msg": f"{destination}: {held}"}


def _specs_by_source(run: Run) -> dict[sources.Source, list[str]]:
    by_label = {source.label: source for source in _sources(run)}
    specs = defaultdict(list)
    for choice in run.state.choices.values():
        specs[by_label[required(choice.source)]].append(required(choice.offer)["spec"])
    if any("remote_target" in state.shared["tools"] for state in _same_platform(run).values()):
        specs[sources.HOST].append(remote_target.NC_PACKAGES[run.host.package_manager])
    return specs


def _download(run: Run, destination: Path) -> dict[str, str]:
    """Each source's packages into one tar file. Returns their checksums."""
    checksums: dict[str, str] = {}
    on_host = run.remote.temporary_path("bundle.tar")
    with tarfile.open(destination, "w") as whole, TemporaryDirectory(dir=destination.parent) as folder:
        for source, specs in _specs_by_source(run).items():
            arguments = {"specs": sorted(set(specs)), "dest": on_host, **Supplier(run).options(source)}
            packages = run.call("package_download", arguments)["files"]
            run.remote.fetch(on_host, Path(folder, "part.tar"))
            with tarfile.open(Path(folder, "part.tar")) as part:
                for member in part:
                    if member.isfile() and member.name not in checksums:
                        whole.addfile(member, part.extractfile(member))
            checksums.update(packages)
    return checksums


def _sources(run: Run) -> list[sources.Source]:
    """An archive has no dependencies, and reaches a host without a network as it is."""
    usable = sources.for_host(run.host, gathering_bundle=True)
    return [source for source in usable if not source.file or source.file.name.endswith((".deb", ".rpm"))]


def _same_platform(run: Run) -> dict[str, State]:
    platform = run.state.shared["platform"]
    return {name: state for name, state in run.others().items() if state.shared["platform"] == platform}
