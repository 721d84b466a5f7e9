"""Make bundles: one host of each platform downloads for all of that platform."""

from __future__ import annotations

import tarfile
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from ...module_utils._errors import required
from .._rules import choosing, platforms, release_rules, sources
from .._rules.choice import Choice, Chooser
from .._rules.findings import Finding, Stop
from .._rules.host import Facts, Host
from .._rules.release_rules import Rule
from .._rules.tools import remote_target
from .._rules.tools.catalog import TOOLS, Tool
from . import bundles
from .run import Run
from .state import State


def publish_needs(run: Run) -> None:
    rules = {
        name: [rule.as_list() for rule in release_rules.rules_for(run.host, TOOLS[name])]
        for name in run.tools
        if name in TOOLS
    }
    run.state.shared = {"platform": platforms.bundle_name(run.host), "rules": rules, "tools": run.tools}


def choose(run: Run) -> None:
    """Releases that suit every host of the platform. A host without a network finds none."""
    needs = [state.shared["rules"] for _name, state in _same_platform(run)]
    names = list(dict.fromkeys(name for rules in needs for name in rules))
    bare: Facts = {
        name: {"copies": [], "by_user": {}, "launchers": {}, "commands": defaultdict(str)} for name in names
    }
    host, supplier = Host({**run.facts, "tools": bare}, run.settings), run.supplier_of(names)

    def best(tool: Tool, from_others: list[Rule]) -> Choice:
        rules = [Rule.from_list(rule) for rules in needs for rule in rules.get(tool.name, ())]
        return Chooser(
            host, tool, _sources(run), supplier.survey, other_rules=[*rules, *from_others]
        ).choose()

    try:
        choices, unmet = choosing.choose_all(names, best)
    except Stop as stop:
        if stop.findings[0].id not in choosing.ONE_TOOLS_OWN:
            raise
        choices, unmet = {}, list(stop.findings)
    run.state.choices = {name: asdict(choice) for name, choice in choices.items()}
    run.state.unmet, run.state.surveys = list(map(asdict, unmet)), {}


def gather(run: Run) -> dict[str, object]:
    platform = run.state.shared["platform"]
    able = [name for name, state in _same_platform(run) if state.choices]
    if not able:
        remedy = f"Add a host or container of the platform {platform} that can reach a repository."
        problems = [finding["evidence"] for finding in run.state.unmet] or [
            "No tool with a package is asked for."
        ]
        raise Stop(*(Finding("tool_unavailable", problem, remedy) for problem in problems))
    if able[0] != run.variables["inventory_hostname"]:
        return {"msg": f"{able[0]} gathers for {platform}"}

    run.state.findings = list(run.state.unmet)
    choices, destination = run.state.chosen, bundles.archive_path(run.host)
    held = "; ".join(
        f"{TOOLS[name].label} {choice.release}, {choice.reason}" for name, choice in choices.items()
    )
    if run.check_mode:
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
    for choice in run.state.chosen.values():
        specs[by_label[required(choice.source)]].append(required(choice.offer)["spec"])
    if any("remote_target" in state.shared["tools"] for _name, state in _same_platform(run)):
        specs[sources.HOST].append(remote_target.NC_PACKAGES[str(run.host.package_manager)])
    return specs


def _download(run: Run, destination: Path) -> dict[str, str]:
    """Each source's packages into one tar file. Returns their checksums."""
    checksums: dict[str, str] = {}
    on_host = run.remote.temporary_path("bundle.tar")
    with (
        tarfile.open(destination, "w") as whole,
        tempfile.TemporaryDirectory(dir=destination.parent) as folder,
    ):
        for source, specs in _specs_by_source(run).items():
            arguments = {"specs": sorted(set(specs)), "dest": on_host, **run.supplier.arguments(source)}
            packages = run.remote.call("package_download", arguments)["files"]
            run.remote.fetch(on_host, Path(folder, "part.tar"))
            with tarfile.open(Path(folder, "part.tar")) as part:
                for member in part:
                    if member.isfile() and member.name not in checksums:
                        whole.addfile(member, part.extractfile(member))
            checksums |= packages
    return checksums


def _sources(run: Run) -> list[sources.Source]:
    """An archive has no dependencies, and reaches a host without a network as it is."""
    usable = sources.for_host(run.host, gathering_bundle=True)
    return [source for source in usable if not source.file or source.file.name.endswith((".deb", ".rpm"))]


def _same_platform(run: Run) -> list[tuple[str, State]]:
    return [
        (name, state)
        for name, state in run.others()
        if state.shared["platform"] == run.state.shared["platform"]
    ]
