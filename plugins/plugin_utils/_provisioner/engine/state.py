"""What a playbook knows of one host so far: the chosen releases, planned changes, findings and test results.

Ansible runs each task in a new process, so this travels between tasks as a fact. It holds no secret, and
only its own methods change it.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, TypedDict

from ....module_utils._common.catalog import ToolName
from ....module_utils._common.shells import ShellKind
from ....module_utils._provisioner.types.measurements import Measured
from ....module_utils._provisioner.types.packages import LibraryPackage, SourceListing
from ..._common import findings
from ..._common.finding_kinds import FailOn, FindingId, Verdict
from ..._common.findings import Finding
from ..model.choice import Choice
from ..model.plan import ALL_ROLES, Plan, Role
from ..rules.decide import Decision
from ..rules.diagnosis import root_causes

Playbook = Literal["setup", "doctor", "capture", "bundle", "remove"]
# These changes are forecasts until the tools are installed, and are then planned again from the real files.
# fmt: off
FORECAST_CHANGES: tuple[FindingId, ...] = (
    "nsys_importer_missing", "injection_library_missing", "tmp_noexec", "tool_not_on_path",
    "toolkit_script_empty",
)
# fmt: on


class Change(TypedDict):
    change: str  # in words
    id: FindingId | None  # the finding that it cures
    library: str | None


class ProofEntry(Measured, total=False):
    """One test of a tool as a real user, as report.json lists it."""

    name: str
    tool: str
    status: Literal["passed", "failed", "not_run"]
    result: str
    reused: bool
    users: list[str]  # whom it speaks for; of a long list, the first
    user_count: int
    shell: ShellKind | None
    release: str | None  # of the copy that ran


class Shared(TypedDict, total=False):
    """What a host tells the others that it chooses with: one nsys for a fleet, or a platform's bundle."""

    current: str | None
    obtainable: list[str]
    platform: str
    tools: list[ToolName]
    rules: dict[str, list[list[Any]]]


@dataclass
class State:
    playbook: Playbook
    roles: list[Role]  # those to plan for
    report_dir: str
    fail_on: list[FailOn]
    acknowledged: dict[str, str] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)  # the hosts to drop from the report
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    excluded: bool = False  # by profiling_hosts in the inventory
    observed: bool = False  # the host's facts are of this run, and not from a cache
    awaits_others: bool = False  # to agree on one nsys release with them
    awaits_folder: bool = False  # which another host may fill, so the releases are chosen again at the end
    without_root: str | None = None  # how root was refused, where a shared folder needs none
    left_package_indexes: bool = False  # a package module left them on the host, for the next one
    took_back: bool = False  # what dropped users and tools were given has been undone
    applied: bool = False  # all planned changes were made
    concluded: bool = False  # only the report is left to do
    stopped: bool = False  # by an error, so later steps do nothing
    root_refused: bool = False  # the doctor and captures then go on without root
    choices: dict[str, Choice] = field(default_factory=dict)  # by tool
    plan: Plan = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    kept_findings: list[Finding] = field(default_factory=list)  # which observing again would not show
    put_off: list[Finding] = field(default_factory=list)  # why this host could not fill the folder itself
    proofs: list[ProofEntry] = field(default_factory=list)
    libraries: dict[str, LibraryPackage] = field(default_factory=dict)
    source_answers: dict[str, SourceListing] = field(default_factory=dict)  # a cache, until a choice is made
    shared: Shared = field(default_factory=Shared)
    error_lines: list[str] | None = None  # those recognised in the error that the doctor was given
    replay_of: str | None = None
    # With the facts, these are what a replay needs.
    settings: dict[str, Any] = field(default_factory=dict)
    measurements: dict[str, Measured] = field(default_factory=dict)

    @classmethod
    def from_fact(cls, fact: Mapping[str, Any]) -> State:
        def with_findings(stored: Mapping[str, Any], *names: str) -> dict[str, Any]:
            return {**stored, **{name: [Finding(**found) for found in stored[name]] for name in names}}

        state = with_findings(
            {part.name: fact[part.name] for part in fields(cls)}, "findings", "kept_findings", "put_off"
        )
        choices = {
            name: Choice(**with_findings(choice, "findings")) for name, choice in fact["choices"].items()
        }
        return cls(**{**state, "choices": choices})

    def as_fact(self) -> dict[str, Any]:
        """The state as plain data, with two more keys for the playbooks' ``when`` conditions."""
        return {
            **vars(self),
            "choices": {
                name: {**vars(c), "findings": _plain(c.findings)} for name, c in self.choices.items()
            },
            "findings": _plain(self.findings),
            "kept_findings": _plain(self.kept_findings),
            "put_off": _plain(self.put_off),
            "has_work": bool(self.plan or self.awaits_others or self.awaits_folder) and not self.concluded,
            "fails": self.fails or "new" in self.fail_on,  # only the report knows what is new
        }

    @property
    def has_all_roles(self) -> bool:
        """Whether all roles take part. One that is used alone does not know all that is wanted."""
        return set(self.roles) == set(ALL_ROLES)

    @property
    def verdict(self) -> Verdict:
        return findings.verdict(finding.id for finding in self.findings)

    @property
    def open_findings(self) -> list[Finding]:
        """The findings, except the acknowledged ones and their symptoms."""
        causes = [
            cause
            for cause in root_causes.group_by_cause(self.findings)
            if cause.finding.id not in self.acknowledged
        ]
        return [finding for cause in causes for finding in (cause.finding, *cause.symptoms)]

    @property
    def fails(self) -> bool:
        """Whether the verdict is in profiling_fail_on, both with and without the acknowledged findings."""
        ids = [finding.id for finding in self.open_findings]
        # Bad settings cannot be trusted to say that bad settings are fine.
        return "bad_setting" in ids or {self.verdict, findings.verdict(ids)} <= set(self.fail_on)

    def exclude(self) -> None:
        self.excluded = True

    def note_doctors_input(self, error_lines: list[str] | None, replay_of: str | None) -> None:
        self.error_lines, self.replay_of = error_lines, replay_of

    def note_observed(self, settings: dict[str, Any]) -> None:
        self.observed, self.settings = True, settings

    def share(self, shared: Shared, *, awaits_others: bool = False) -> None:
        self.shared, self.awaits_others = {**self.shared, **shared}, awaits_others

    def await_folder(self, reasons: Iterable[Finding] = ()) -> None:
        self.awaits_folder, self.put_off = True, [*self.put_off, *reasons]

    def give_up_root(self, refusal: str) -> None:
        self.without_root = refusal

    def note_source_answer(self, key: str, answer: SourceListing) -> None:
        self.source_answers = {**self.source_answers, key: answer}

    def note_package_indexes(self, *, are_left: bool) -> None:
        self.left_package_indexes = are_left

    def add(self, more: Iterable[Finding], *, keep: bool = False) -> None:
        """Add findings. With ``keep``, they survive the next ``decide``."""
        added = list(more)
        self.findings = self.findings + added
        if keep:
            self.kept_findings = self.kept_findings + added

    def decide(self, choices: Mapping[str, Choice], decision: Decision) -> None:
        """Take a new plan. Its findings replace those of the plan before it."""
        self.choices, self.plan = dict(choices), decision.plan
        self.findings, self.source_answers, self.awaits_others = (
            self.kept_findings + decision.findings,
            {},
            False,
        )

    def note_planned_changes(self) -> None:
        """Add each change that a finding asks for to ``changes``, in place of earlier forecasts."""
        kept = [change for change in self.changes if change["id"] not in FORECAST_CHANGES]
        planned = [Change(change=f.change, id=f.id, library=f.library) for f in self.findings if f.change]
        new = [change for at, change in enumerate(planned) if change not in kept + planned[:at]]
        self.changes = kept + new

    def note_done(self, changes: Iterable[str], *, took_back: bool = False) -> None:
        """Record changes that were made though no finding asked for them."""
        self.changes = [*(Change(change=words, id=None, library=None) for words in changes), *self.changes]
        self.took_back = self.took_back or took_back

    def cancel_change(self, finding_id: FindingId) -> None:
        self.changes = [change for change in self.changes if change["id"] != finding_id]

    def note_libraries(self, holders: Mapping[str, LibraryPackage]) -> None:
        """Name the package in each change that installs a library, or drop the change if it was refused."""
        self.libraries, planned, self.changes = {**self.libraries, **holders}, self.changes, []
        for change in planned:
            holder = holders.get(change["library"] or "")
            if not holder:
                self.changes.append(change)
            elif not holder["refusal"]:
                words = f"install {holder['package']}, for {change['library']}"
                self.changes.append({**change, "change": words})

    def note_in_use(self, choices: Mapping[str, Choice]) -> None:
        """Record the copies of the tools that users keep, where the settings could not be met."""
        self.choices = dict(choices)

    def note_proof(self, entry: ProofEntry) -> None:
        self.proofs = [*self.proofs, entry]

    def note_measurement(self, name: str, measured: Measured) -> None:
        self.measurements = {**self.measurements, name: measured}

    def conclude(self, *, applied: bool = False, as_forecast: bool = False) -> None:
        """End the host's run. With ``as_forecast``, drop the findings that the plan would cure."""
        self.concluded, self.applied = True, applied
        self.findings = [finding for finding in self.findings if not (as_forecast and finding.change)]

    def stop(self, *reasons: Finding) -> None:
        """End the host's run with errors. Findings that set-up meant to cure go, or they would bury these."""
        self.conclude(as_forecast=True)
        self.add(reasons)
        self.root_refused = any(reason.id == "needs_root" for reason in reasons)
        self.stopped, self.plan, self.awaits_others = True, {}, False


def _plain(found: Iterable[Finding]) -> list[dict[str, Any]]:
    return list(map(asdict, found))
