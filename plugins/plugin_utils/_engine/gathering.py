"""Make bundles: one host of each platform downloads for all of that platform."""

from __future__ import annotations

from dataclasses import asdict

from .._rules import platforms, release_rules, sources
from .._rules.choice import Chooser
from .._rules.findings import Finding, Stop
from .._rules.host import Host
from .._rules.release_rules import Rule
from . import bundles
from .run import Run
from .state import State


def publish_needs(run: Run) -> None:
    rules = [rule.as_list() for rule in release_rules.rules_for(run.host)]
    run.state.shared = {"platform": platforms.bundle_name(run.host), "rules": rules}


def choose(run: Run) -> None:
    """A release that suits every host of the platform. A host without a network finds none."""
    rules = [Rule.from_list(rule) for _name, state in _same_platform(run) for rule in state.shared["rules"]]
    as_if_bare = {**run.facts, "tools": {"nsys": {**run.host.nsys, "copies": []}}}
    chooser = Chooser(Host(as_if_bare, run.settings), _sources(run), run.supplier.survey, other_rules=rules)
    choice = chooser.best_offer()
    run.state.choice = asdict(choice) if choice else None
    run.state.shared = {**run.state.shared, "problem": None if choice else chooser.nothing_fits().evidence}
    run.state.surveys = {}


def gather(run: Run) -> dict[str, object]:
    platform = run.state.shared["platform"]
    able = [name for name, state in _same_platform(run) if state.choice]
    if not able:
        remedy = f"Add a host or container of the platform {platform} that can reach a repository."
        raise Stop(Finding("nsys_unavailable", run.state.shared["problem"], remedy))
    choice = run.state.chosen
    if able[0] != run.variables["inventory_hostname"] or not choice or not choice.offer:
        return {"msg": f"{able[0]} gathers for {platform}"}

    destination = bundles.archive_path(run.host)
    message = f"{destination}: nsys {choice.release}, {choice.reason}"
    if run.check_mode:
        return {"changed": True, "msg": message}
    source = next(source for source in _sources(run) if source.label == choice.source)
    on_host = run.remote.temporary_path("bundle.tar")
    arguments = {"specs": [choice.offer["spec"]], "dest": on_host, **run.supplier.arguments(source)}
    packages = run.remote.call("package_download", arguments)["files"]
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_suffix(".partial")
    run.remote.fetch(on_host, partial)
    contents = {
        "platform": platform,
        "release": choice.release,
        "source": choice.source,
        "packages": packages,
    }
    return {"changed": bundles.store(run.host, partial, contents), "msg": message}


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
