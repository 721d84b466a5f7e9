"""One host's way through observe and decide. Each task resumes it from the host's variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError

from .._release import Release
from .._rules import choosing, counters, decide, sources
from .._rules.choice import Choice, Chooser
from .._rules.findings import Finding, Stop
from .._rules.host import Facts, Host
from .._rules.release_rules import Rule
from .._rules.tools import forecast
from .._rules.tools.catalog import TOOLS, Tool
from .._settings import schema
from .remote import Remote
from .state import FACT, HOST_FACT, State
from .supplier import Supplier

# These are forecasts until the tools are installed, and are then planned again from the real files.
REPLANNED = ("nsys_importer_missing", "injection_library_missing", "tool_not_on_path")


class Run:
    def __init__(self, action: Any, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.remote = Remote(action, variables)
        self.check_mode: bool = action._task.check_mode
        self._is_local: bool = action._connection.transport.endswith("local")
        self._templar = action._templar
        self.state = State.of(variables) or self.new_state([])
        self.facts: Facts = variables.get("ansible_facts", {}).get(HOST_FACT, {})

    def new_state(self, concerns: Sequence[str]) -> State:
        """Even a host with bad settings must reach the report, so these two fall back to their defaults."""

        def lenient(name: str) -> Any:
            try:
                return schema.load_one(name, self.variables, self.expand)
            except ValueError:
                return None

        default_fail_on = schema.load_one("profiling_fail_on", {}, self.expand)
        fail_on = lenient("profiling_fail_on")
        folder = lenient("profiling_report_dir")
        return State(list(concerns), str(folder or ""), list(default_fail_on if fail_on is None else fail_on))

    def expand(self, value: Any) -> Any:
        try:
            return None if value is None else self._templar.template(value)
        except AnsibleError as error:
            raise ValueError(f"its template fails: {error.message}") from error

    @cached_property
    def settings(self) -> schema.Settings:
        try:
            return schema.load(self.variables, self.expand)
        except schema.BadSettings as error:
            remedy = "Correct it; docs/settings.md lists every setting. Nothing was changed on this host."
            raise Stop(*(Finding("bad_setting", problem, remedy) for problem in error.problems)) from error

    @property
    def host(self) -> Host:
        return Host(self.facts, self.settings, is_controller=self._is_local)

    @property
    def tools(self) -> list[str]:
        return decide.wanted_tools(self.settings, self.state.concerns)

    @cached_property
    def supplier(self) -> Supplier:
        return self.supplier_of(self.tools)

    def supplier_of(self, tools: Sequence[str]) -> Supplier:
        self.state.surveys = dict(self.state.surveys)
        prefixes = [prefix for name in tools if name in TOOLS for prefix in TOOLS[name].prefixes]
        return Supplier(self.remote, self.host, list(dict.fromkeys(prefixes)), self.state.surveys)

    def others(self) -> Iterator[tuple[str, State]]:
        """Every host of the play that is still going, this one too, as the last task left it."""
        for name in self.variables["ansible_play_batch"]:
            state = State.of(self.variables["hostvars"].raw_get(name))
            if state and not state.stopped and not state.excluded:
                yield name, state

    def observe(self) -> None:
        settings, concerns = self.settings, self.state.concerns
        arguments = {
            "users": list(settings.users),
            "login_user": self.expand(self.variables.get("ansible_user")),
            "tools": self.tools or (list(settings.tools) if "loaders" in concerns else []),
            "launchers": [entry.as_options() for entry in settings.launchers if "tools" in concerns],
            "vscode_folder": settings.vscode_folder,
        }
        result = self.remote.first_call("host_facts", arguments)
        self.facts, self.state.observed = result["ansible_facts"][HOST_FACT], True
        decide.admit(self.host)

    def chooser(self, tool: Tool, wish: Release | None = None, other_rules: Sequence[Rule] = ()) -> Chooser:
        return Chooser(self.host, tool, sources.for_host(self.host), self.supplier.survey, wish, other_rules)

    def choose_and_plan(self, settled: Mapping[str, Choice] | None = None) -> None:
        def choose(tool: Tool, rules: list[Rule]) -> Choice:
            return self.chooser(tool, other_rules=rules).choose()

        choices, unmet = choosing.choose_all(self.tools, choose, settled)
        self.state.unmet = list(map(asdict, unmet))
        self._plan(choices)

    def _plan(self, choices: Mapping[str, Choice]) -> None:
        decision = decide.decide(self.host, self.state.concerns, choices)
        self.state.choices = {name: asdict(choice) for name, choice in choices.items()}
        self.state.plan, self.state.findings = decision.plan, list(self.state.unmet)
        self.state.surveys, self.state.awaits_others = {}, False
        self.state.add(decision.findings)

    def note_changes(self) -> None:
        kept = [change for change in self.state.changes if change["id"] not in REPLANNED]
        planned = [{"id": found.id, "change": found.change} for found in self.state.found if found.change]
        self.state.changes = kept + [
            change for at, change in enumerate(planned) if change not in kept + planned[:at]
        ]

    def look_again(self) -> None:
        """After a change: the same choices, against the host as it now is."""
        self.observe()
        choices = self.state.chosen
        for name, choice in choices.items():
            choice.path = choice.path or forecast.find_installed(self.host, TOOLS[name], choice)
        self._plan(choices)

    def reconsider_reboot(self) -> None:
        """Minutes may have passed since the node was seen drained."""
        self.look_again()
        if "reboots" not in self.state.plan.get("gpu_counters", {}):
            self.state.changes = [
                change for change in self.state.changes if change["change"] != counters.REBOOT
            ]

    def as_facts(self) -> Mapping[str, Any]:
        observed = {HOST_FACT: self.facts} if self.state.observed else {}
        return {**self.remote.learnt_facts, **observed, FACT: vars(self.state)}
