"""Choose a tool's release for a host, from what it has and what its sources really offer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Callable, Optional

from .....module_utils._common.errors import required
from .....module_utils._provisioner.types.packages import Offered, Simulation, Survey
from ...._common.findings import Finding, Stop, detailed
from ...._common.release import Release, numbers
from ...model.choice import Choice
from ...model.release_rule import ANY, Rule
from ...model.tool import Tool, has_tool
from .. import failures
from ..host import Host
from ..platforms.sources import HOST, Source
from . import abilities, candidates, drawbacks, limits
from .candidates import Candidate
from .drawbacks import SUPPLY_A_FILE

# Asks a source for its offers; with a spec, for that one alone and its simulation.
Ask = Callable[[Source, Optional[str]], Survey]
# A source's packages share their dependencies, so after these the rest would be refused too.
MAX_TRIALS = 3


class Chooser:
    def __init__(
        self,
        host: Host,
        tool: Tool,
        sources: Sequence[Source] | None,  # None for the doctor, which asks no source
        survey: Ask,
        wish: str | Release | None = None,
        other_rules: Sequence[Rule] = (),
    ) -> None:
        self.host, self.tool, self.sources, self.survey = host, tool, sources or (), survey
        self._lacks_sources = sources is not None and not sources
        self.wish = wish or host.settings.version_of(tool.name)
        self.rules = [*limits.rules_for(host, tool), *other_rules]
        self.passed_over: list[tuple[str, str]] = []  # a source's label, and why
        self.refusal_causes: set[str | None] = set()
        in_use = [host.tool(tool).default, host.tool(tool).provers]
        self.installed = sorted(
            candidates.installed(host, tool),
            key=lambda found: (not self._against(found), found.release),
            reverse=True,
        )
        self.current = next(
            (found for path in in_use for found in self.installed if _path(found) == path), None
        )

    def choose(self) -> Choice:
        """Raises Stop when the host cannot have the tool, and for a wrong key or a bad file."""
        choice = self._choose()
        kept = next((found for found in self.installed if _path(found) == choice.path), None)
        if not kept or not kept.copy or not kept.copy["damaged"] or kept.copy["held"]:
            return choice
        repair = self._repair(kept, choice)
        if repair:
            return repair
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
        if best and self.wish == "latest":
            best = max(fitting, key=lambda found: found.release)
        if best and self.is_stopgap(best):
            best = max(fitting, key=self._rank)
        if best and self.wish != "latest" and not self.is_stopgap(best):
            return self._keep(best, "it is installed and fits the host")

        offer = self._best_offer()
        if offer and (not best or self._improves_on(best, offer[0])):
            return self._take(*offer)
        if best:
            return self._keep(best, f"no source offers a better one that fits{self._why_not_others()}")
        if current and not isinstance(self.wish, Release):
            return self._keep(current, f"nothing better can be had{self._why_not_others()}")
        raise Stop(self.hopeless() or self.nothing_fits())

    def is_stopgap(self, found: Candidate) -> bool:
        """Whether it serves only until a source has something better."""
        if isinstance(self.wish, Release) or self.host.settings.source == "distro":
            return False
        is_so_ruled = any(rule.effect == "stopgap" for rule in self._ruled(found))
        return is_so_ruled or bool(self._fallback(found))

    def _fallback(self, found: Candidate) -> str | None:
        return candidates.fallback(self.host, self.tool, found)

    def _rank(self, found: Candidate) -> tuple[bool, Release, bool]:
        return not self._against(found), found.release, not self._fallback(found)

    def _improves_on(self, kept: Candidate, offered: Candidate) -> bool:
        if self.is_stopgap(kept):
            return self._rank(offered) > self._rank(kept)
        return offered.release > kept.release

    def _repair(self, damaged: Candidate, choice: Choice) -> Choice | None:
        """The same choice, with the package to install again."""
        for source in self.sources:
            for found in candidates.offered(self._ask(source, None)["offers"], self.tool):
                if found.release == damaged.release and candidates.brings(
                    required(found.offer), required(damaged.copy)
                ):
                    offer, simulation = self._simulated(source, found)
                    if not simulation["refusal"]:
                        return replace(choice, offer=offer, source=source.label)
        return None

    def obtainable(self) -> set[Release]:
        """Every release that the host could be given."""
        if self.current and self.current.copy and self.current.copy["held"]:
            return {self.current.release}
        offered = [found for source in self.sources for found in self._installable(source, every=True)]
        return {found.release for found in (*self.installed, *offered) if not self.objection(found)}

    def objection(self, candidate: Candidate) -> str | None:
        wish = self.wish
        if self.is_pinned_to_another(candidate):
            return f"{wish} was asked for"
        pinned = isinstance(wish, Release) and len(wish) > 1
        barring = ("forbid",) if pinned else ("forbid", "known_bad")
        reasons = [rule.reason for rule in self._against(candidate) if rule.effect in barring]
        return candidates.wrong_build(self.host, candidate) or next(iter(reasons), None)

    def _best_offer(self) -> tuple[Candidate, Source] | None:
        """The search ends at the first source with a good release; for ``latest``, it asks them all.

        The host's own repositories end it only for a pin, as they often lag years behind NVIDIA's.
        """
        offers: list[tuple[Candidate, Source]] = []
        has_good = False
        for source in () if self.hopeless() else self.sources:
            if has_good and source.arguments["kind"] == "distro":
                break
            found = next(self._installable(source), None)
            if found:
                offers.append((found, source))
                is_good = self.wish != "latest" and not self._against(found) and not self.is_stopgap(found)
                if is_good and (source != HOST or isinstance(self.wish, Release)):
                    break
                has_good = has_good or is_good
        return max(offers, key=lambda pair: (*self._rank(pair[0]), self._is_lean(pair[0])), default=None)

    def _is_lean(self, found: Candidate) -> bool:
        return candidates.is_lean(required(found.offer), self._wants_gui)

    @property
    def _wants_gui(self) -> bool:
        return has_tool(self.host.settings.tools, "nsys_ui")

    def nothing_fits(self) -> Finding:
        label = self.tool.label
        wanted = (
            f"{label} {self.wish}"
            if isinstance(self.wish, Release)
            else f"a release of {label} that fits this host"
        )
        headline, details = f"No source offers {wanted}.", [f"{words}." for words in self._others()]
        if "driver_at_risk" in self.refusal_causes:
            return detailed("driver_at_risk", headline, details, failures.REMEDIES["driver_at_risk"])
        remedy = (
            f"Check profiling_source and {self.tool.version_setting}, or {SUPPLY_A_FILE}. "
            "A host without a network needs profiling_proxy, or a bundle."
        )
        return detailed("tool_unavailable", headline, details, remedy)

    def hopeless(self) -> Finding | None:
        """Why no release can work, so that there is no need to ask a source."""
        reasons = [rule.reason for rule in self.rules if rule.first == ANY]
        if not reasons:
            return drawbacks.of_closed_folder(self.host, self.tool) or self._barred_pin()
        evidence = f"No release of {self.tool.label} fits this host: {reasons[0]}."
        return Finding("tool_unavailable", evidence, f"Take {self.tool.name} out of its profiling_tools.")

    def _barred_pin(self) -> Finding | None:
        pin, setting = self.wish, self.tool.version_setting
        for rule in self.rules if isinstance(pin, Release) else ():
            if rule.effect == "forbid" and rule.first and not rule.last and numbers(str(pin)) >= rule.first:
                also = f" or {rule.setting}" if rule.setting else ""
                evidence = f"{setting} asks for {self.tool.label} {pin}, but {rule.reason}."
                return Finding("tool_unavailable", evidence, f"Change {setting}{also} for this host.")
        return None

    def is_pinned_to_another(self, candidate: Candidate) -> bool:
        return isinstance(self.wish, Release) and not candidate.release.within(self.wish, self.wish)

    def _installable(self, source: Source, every: bool = False) -> Iterator[Candidate]:
        """Best first. With ``every``, those after the first are taken on its word, unsimulated."""
        answer = self._ask(source, None)
        offered = candidates.offered(answer["offers"], self.tool, self._wants_gui)
        fitting = [found for found in offered if not self.objection(found)]
        fitting.sort(key=lambda found: bool(self._against(found)))
        problem = answer["error"] or self._why_none_fits(offered, answer["notes"])
        for tried, found in enumerate(fitting[:MAX_TRIALS]):
            offer, simulation = self._simulated(source, found)
            if not simulation["refusal"]:
                for rule in self._against(found)[:1]:
                    self.passed_over.append((source.label, f"{found.release}, but {rule.reason}"))
                yield replace(found, offer=offer)
                yield from fitting[tried + 1 :] if every else ()
                return
            self.refusal_causes.add(simulation["cause"])
            problem = f"{found.release}, but {simulation['refusal']}"
        self.passed_over.append((source.label, problem))

    def _why_none_fits(self, offered: list[Candidate], notes: list[str]) -> str:
        if not offered:
            return ", ".join([f"no {self.tool.label} package", *notes])
        releases = ", ".join(dict.fromkeys(str(found.release) for found in offered[:8]))
        wish = self.wish
        wished = [
            found for found in offered if isinstance(wish, Release) and found.release.within(wish, wish)
        ]
        return f"has {releases}, but {self.objection((wished or offered)[0])}"

    def _simulated(self, source: Source, found: Candidate) -> tuple[Offered, Simulation]:
        offer = required(found.offer)
        if offer["simulation"]:
            return offer, offer["simulation"]
        answer = self._ask(source, offer["spec"])
        gone = Simulation(
            refusal=answer["error"] or "it is no longer offered", cause=None, driver_libraries=[]
        )
        simulation = required(answer["offers"][0]["simulation"]) if answer["offers"] else gone
        return {**offer, "simulation": simulation}, simulation

    def _ask(self, source: Source, spec: str | None) -> Survey:
        answer = self.survey(source, spec)
        failure = failures.finding(answer["cause"], answer["error"]) if answer["error"] else None
        if failure and failure.id in failures.FOR_EVERY_SOURCE:
            raise Stop(failure)
        return answer

    def _against(self, candidate: Candidate) -> list[Rule]:
        """The rules that rank it below older releases."""
        return [rule for rule in self._ruled(candidate) if rule.effect != "stopgap"]

    def _ruled(self, candidate: Candidate) -> list[Rule]:
        rules = (
            abilities.rules_for_copy(self.host, candidate.copy, self.rules) if candidate.copy else self.rules
        )
        return limits.against(candidate.release, rules)

    def _why_not_others(self, but: str = "") -> str:
        others = self._others(but)
        return f" ({'; '.join(others)})" if others else ""

    def _others(self, but: str = "") -> list[str]:
        others = [f"{label}: {why}" for label, why in dict.fromkeys(self.passed_over) if label != but]
        if self._lacks_sources:
            source = self.host.settings.source
            setting = "profiling_files" if source == "file" else f"profiling_source={source}"
            others = [f"{setting} has nothing for this platform"]
        return others

    def _take(self, found: Candidate, source: Source) -> Choice:
        limits = sorted({rule.reason for rule in self.rules if rule.effect in ("forbid", "known_bad")})
        reason = f"the newest from {source.label} that fits the host"
        reason += f" and is {self.wish}" if isinstance(self.wish, Release) else ""
        reason += f", given that {' and '.join(limits)}" if limits else ""
        noted = [
            Finding("source_note", f"To install from {source.label}: {note}", "")
            for note in self.survey(source, None)["notes"]
        ]
        return Choice(
            str(found.release),
            reason + self._why_not_others(but=source.label),
            offer=found.offer,
            source=source.label,
            replaces=_path(self.current) if self.current else None,
            findings=noted + self.drawbacks(found),
        )

    def _keep(self, found: Candidate, reason: str, *more: Finding) -> Choice:
        replaces = _path(self.current) if self.current and self.current != found else None
        noted = [*more, *self.drawbacks(found)]
        return Choice(str(found.release), reason, path=_path(found), replaces=replaces, findings=noted)

    def _keep_held(self, found: Candidate) -> Choice:
        reason = f"the package {required(found.copy)['package']} is held"
        if self.wish != "latest" and not self.objection(found):
            return self._keep(found, reason)
        evidence = f"{self.tool.label} stays at {found.release}: {reason}."
        remedy = "To change it, lift the hold: apt-mark unhold, dnf versionlock delete or zypper removelock."
        return self._keep(found, reason, Finding("tool_held", evidence, remedy))

    def drawbacks(self, found: Candidate) -> list[Finding]:
        fallback = None if isinstance(self.wish, Release) else self._fallback(found)
        return [
            *drawbacks.of_rules(self.tool, found.release, self._ruled(found)),
            *drawbacks.of_build(self.tool, found.release, candidates.wrong_build(self.host, found)),
            *drawbacks.of_fallback(self.tool, found.release, fallback, self._why_not_others()),
        ]


def _path(candidate: Candidate) -> str | None:
    return candidate.copy["path"] if candidate.copy else None
