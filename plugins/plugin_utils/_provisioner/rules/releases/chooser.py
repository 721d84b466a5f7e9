"""Choose the release of one tool for one host. An installed copy that fits is kept. Otherwise the package
sources are asked in turn, and the newest release that fits the hardware and passes a dry run is taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Callable, Optional

from .....module_utils._common.errors import required
from .....module_utils._provisioner.types.packages import Offered, Simulation, SourceListing
from ...._common.findings import Finding, Stop, detailed
from ...._common.release import Release
from ...model.choice import Choice
from ...model.release_rule import ANY, Rule
from ...model.tool import Tool, has_tool
from .. import failures
from ..host import Host
from ..platforms.sources import HOST, Source
from . import candidates, drawbacks, limits
from .candidates import Candidate
from .drawbacks import SUPPLY_A_FILE

# Asks a source for its offers; given one package's name, for that one and a dry run of it.
QuerySource = Callable[[Source, Optional[str]], SourceListing]
# A source's packages share their dependencies, so after a few refusals the rest would be refused too.
MAX_DRY_RUNS = 3


class Chooser:
    """``wanted_release`` is a release or "latest", and overrides the setting. ``current`` is on PATH."""

    def __init__(
        self,
        host: Host,
        tool: Tool,
        sources: Sequence[Source] | None,  # None to ask no source
        query_source: QuerySource,
        wanted_release: str | Release | None = None,
        other_rules: Sequence[Rule] = (),
    ) -> None:
        self.host, self.tool, self.sources, self.query_source = host, tool, sources or (), query_source
        self._lacks_sources = sources is not None and not sources
        self._wants_gui = has_tool(host.settings.tools, "nsys_ui")
        wanted_release = wanted_release or host.settings.version_of(tool.name)
        self.pin = wanted_release if isinstance(wanted_release, Release) else None
        self.wants_latest = wanted_release == "latest"
        self.rules = [*limits.rules_for(host, tool), *other_rules]
        self.passed_over: list[tuple[str, str]] = []  # a source's label, and why
        self.refusal_causes: set[str | None] = set()
        self.installed = candidates.installed(host, tool)
        self.installed.sort(key=lambda found: (not self._against(found), found.release), reverse=True)
        self.current = self._at(host.tool(tool).default) or self._at(host.tool(tool).for_user)

    @classmethod
    def among_installed(cls, host: Host, tool: Tool, other_rules: Sequence[Rule] = ()) -> Chooser:
        """Make a chooser that asks no source, and so takes one of the host's own copies."""
        nothing = SourceListing(offers=[], notes=[], error=None, cause=None)
        return cls(host, tool, None, lambda _source, _spec: nothing, other_rules=other_rules)

    def _at(self, path: str | None) -> Candidate | None:
        return next((found for found in self.installed if found.path == path), None)

    def choose(self) -> Choice:
        """Choose, and repair or replace a damaged copy. Raises Stop if the host cannot have the tool."""
        choice = self._choose()
        kept = self._at(choice.path)
        if not kept or not kept.copy or not kept.copy["damaged"] or kept.copy["held"]:
            return choice
        for source in self.sources:
            for found in candidates.offered(self._ask(source, None)["offers"], self.tool):
                if found.release == kept.release and candidates.brings(required(found.offer), kept.copy):
                    offer, simulation = self._simulated(source, found)
                    if not simulation["refusal"]:
                        return replace(choice, offer=offer, source=source.label)
        # No source has its package any more, so choose as if it were not there.
        self.installed.remove(kept)
        self.current = None if self.current == kept else self.current
        try:
            return self.choose()
        except Stop as stop:
            if stop.findings[0].id != "tool_unavailable":
                raise
            return choice

    def _choose(self) -> Choice:
        current = self.current
        if current and current.copy and current.copy["held"]:
            return self._keep_held(current)
        fitting = [found for found in (current, *self.installed) if found and not self.objection(found)]
        best = next(iter(fitting), None)
        if best and self.wants_latest:
            best = max(fitting, key=lambda found: found.release)
        if best and self.is_stopgap(best):
            best = max(fitting, key=self._rank)
        if best and not self.wants_latest and not self.is_stopgap(best):
            return self._choice_of(best, "it is installed and fits the host")

        offer = self._best_offer()
        if offer and (not best or self._improves_on(best, offer[0])):
            return self._take(*offer)
        if best:
            return self._choice_of(best, f"no source offers a better one that fits{self._why_not_others()}")
        if current and not self.pin:
            return self._choice_of(current, f"nothing better can be had{self._why_not_others()}")
        raise Stop(self.hopeless() or self._nothing_fits())

    def is_stopgap(self, found: Candidate) -> bool:
        """Whether the release serves only until a source has something better."""
        if self.pin or self.host.settings.source == "distro":
            return False
        return any(rule.effect == "stopgap" for rule in self._ruled(found)) or bool(self._fallback(found))

    def _fallback(self, found: Candidate) -> str | None:
        return candidates.fallback(self.host, self.tool, found)

    def _rank(self, found: Candidate) -> tuple[bool, Release, bool, bool]:
        is_lean = bool(found.offer and candidates.is_lean(found.offer, with_gui=self._wants_gui))
        return not self._against(found), found.release, not self._fallback(found), is_lean

    def _improves_on(self, kept: Candidate, offered: Candidate) -> bool:
        if self.is_stopgap(kept):
            return self._rank(offered)[:3] > self._rank(kept)[:3]  # a smaller package is no reason to switch
        return offered.release > kept.release

    def obtainable(self) -> set[Release]:
        """Return every release that the host could be given."""
        if self.current and self.current.copy and self.current.copy["held"]:
            return {self.current.release}
        offered = [found for source in self.sources for found in self._installable(source)]
        return {found.release for found in (*self.installed, *offered) if not self.objection(found)}

    def objection(self, candidate: Candidate) -> str | None:
        """Say why the release may not be chosen; None if it may."""
        if self.is_pinned_to_another(candidate):
            return f"{self.pin} was asked for"
        # A pin that names more than the year, such as 2020.5, overrules a known defect.
        barring = ("forbid",) if self.pin and len(self.pin) > 1 else ("forbid", "known_bad")
        reasons = [rule.reason for rule in self._against(candidate) if rule.effect in barring]
        return candidates.wrong_build(self.host, candidate) or next(iter(reasons), None)

    def _best_offer(self) -> tuple[Candidate, Source] | None:
        """Search the sources up to the first with a good release, or all of them for ``latest``.

        The host's own repositories end the search only for a pin, as they often lag years behind NVIDIA's.
        """
        offers: list[tuple[Candidate, Source]] = []
        has_good = False
        for source in () if self.hopeless() else self.sources:
            if has_good and source.arguments["kind"] == "distro":
                break
            if found := next(iter(self._installable(source)), None):
                offers.append((found, source))
                is_good = not self.wants_latest and not self._against(found) and not self.is_stopgap(found)
                if is_good and (source != HOST or self.pin):
                    break
                has_good = has_good or is_good
        return max(offers, key=lambda pair: self._rank(pair[0]), default=None)

    def _nothing_fits(self) -> Finding:
        label = self.tool.label
        wanted = f"{label} {self.pin}" if self.pin else f"a release of {label} that fits this host"
        headline, details = f"No source offers {wanted}.", [f"{words}." for words in self._others()]
        if "driver_at_risk" in self.refusal_causes:
            return detailed("driver_at_risk", headline, details, failures.REMEDIES["driver_at_risk"])
        remedy = (
            f"Check profiling_source and {self.tool.version_setting}, or {SUPPLY_A_FILE}. "
            "A host without a network needs profiling_proxy, or a bundle."
        )
        return detailed("tool_unavailable", headline, details, remedy)

    def hopeless(self) -> Finding | None:
        """Say why no release can work, so that there is no need to ask a source; None if one may."""
        tool, setting = self.tool, self.tool.version_setting
        if reasons := [rule.reason for rule in self.rules if rule.first == ANY]:
            evidence = f"No release of {tool.label} fits this host: {reasons[0]}."
            return Finding("tool_unavailable", evidence, f"Take {tool.name} out of its profiling_tools.")
        if closed := drawbacks.of_closed_folder(self.host, tool):
            return closed
        for rule in limits.against(self.pin, self.rules) if self.pin else ():
            if rule.effect == "forbid" and rule.first and not rule.last:
                also = f" or {rule.setting}" if rule.setting else ""
                evidence = f"{setting} asks for {tool.label} {self.pin}, but {rule.reason}."
                return Finding("tool_unavailable", evidence, f"Change {setting}{also} for this host.")
        return None

    def is_pinned_to_another(self, candidate: Candidate) -> bool:
        return not candidate.release.within(self.pin, self.pin)

    def _installable(self, source: Source) -> list[Candidate]:
        """List a source's fitting releases, best first. Only the first is known to pass a dry run."""
        answer = self._ask(source, None)
        offered = candidates.offered(answer["offers"], self.tool, with_gui=self._wants_gui)
        fitting = [found for found in offered if not self.objection(found)]
        fitting.sort(key=lambda found: bool(self._against(found)))
        problem = answer["error"] or self._why_none_fits(offered, answer["notes"])
        for tried, found in enumerate(fitting[:MAX_DRY_RUNS]):
            offer, simulation = self._simulated(source, found)
            if not simulation["refusal"]:
                if against := self._against(found):
                    self.passed_over.append((source.label, f"{found.release}, but {against[0].reason}"))
                return [replace(found, offer=offer), *fitting[tried + 1 :]]
            self.refusal_causes.add(simulation["cause"])
            problem = f"{found.release}, but {simulation['refusal']}"
        self.passed_over.append((source.label, problem))
        return []

    def _why_none_fits(self, offered: list[Candidate], notes: list[str]) -> str:
        if not offered:
            return ", ".join([f"no {self.tool.label} package", *notes])
        releases = ", ".join(dict.fromkeys(str(found.release) for found in offered[:8]))
        wished = next((found for found in offered if not self.is_pinned_to_another(found)), offered[0])
        return f"has {releases}, but {self.objection(wished)}"

    def _simulated(self, source: Source, found: Candidate) -> tuple[Offered, Simulation]:
        offer = required(found.offer)
        if offer["simulation"]:
            return offer, offer["simulation"]
        answer = self._ask(source, offer["spec"])
        why = answer["error"] or "it is no longer offered"
        gone = Simulation(refusal=why, cause=None, driver_libraries=[])
        simulation = required(answer["offers"][0]["simulation"]) if answer["offers"] else gone
        return {**offer, "simulation": simulation}, simulation

    def _ask(self, source: Source, spec: str | None) -> SourceListing:
        answer = self.query_source(source, spec)
        failure = failures.finding(answer["cause"], answer["error"]) if answer["error"] else None
        if failure and failure.id in failures.FOR_EVERY_SOURCE:
            raise Stop(failure)
        return answer

    def _against(self, candidate: Candidate) -> list[Rule]:
        """Return the rules that rank the release below older ones."""
        return [rule for rule in self._ruled(candidate) if rule.effect != "stopgap"]

    def _ruled(self, found: Candidate) -> list[Rule]:
        rules = limits.rules_for_copy(self.host, found.copy, self.rules) if found.copy else self.rules
        return limits.against(found.release, rules)

    def _others(self, but: str = "") -> list[str]:
        """Say why each source was passed over."""
        if self._lacks_sources:
            source = self.host.settings.source
            setting = "profiling_files" if source == "file" else f"profiling_source={source}"
            return [f"{setting} has nothing for this platform"]
        return [f"{label}: {why}" for label, why in dict.fromkeys(self.passed_over) if label != but]

    def _take(self, found: Candidate, source: Source) -> Choice:
        barred = sorted({rule.reason for rule in self.rules if rule.effect in ("forbid", "known_bad")})
        reason = f"the newest from {source.label} that fits the host"
        reason += f" and is {self.pin}" if self.pin else ""
        reason += f", given that {' and '.join(barred)}" if barred else ""
        notes = self.query_source(source, None)["notes"]
        noted = [Finding("source_note", f"To install from {source.label}: {note}", "") for note in notes]
        choice = self._choice_of(found, reason + self._why_not_others(but=source.label), *noted)
        return replace(choice, offer=found.offer, source=source.label)

    def _choice_of(self, found: Candidate, reason: str, *more: Finding) -> Choice:
        replaces = self.current.path if self.current and self.current != found else None
        noted = [*more, *self.drawbacks(found)]
        others = list(map(list, dict.fromkeys(self.passed_over)))
        return Choice(
            str(found.release), reason, found.path, replaces=replaces, passed_over=others, findings=noted
        )

    def _keep_held(self, found: Candidate) -> Choice:
        reason = f"the package {required(found.copy)['package']} is held"
        if not self.wants_latest and not self.objection(found):
            return self._choice_of(found, reason)
        evidence = f"{self.tool.label} stays at {found.release}: {reason}."
        remedy = "To change it, lift the hold: apt-mark unhold, dnf versionlock delete or zypper removelock."
        return self._choice_of(found, reason, Finding("tool_held", evidence, remedy))

    def drawbacks(self, found: Candidate) -> Iterator[Finding]:
        yield from drawbacks.of_release(self.host, self.tool, found, self._ruled(found))
        if not self.pin and (fallback := self._fallback(found)):
            yield drawbacks.of_fallback(self.tool, found.release, fallback, self._why_not_others())

    def _why_not_others(self, but: str = "") -> str:
        others = self._others(but)
        return f" ({'; '.join(others)})" if others else ""
