"""What every flow works with: one host, its settings, its facts and the state of its run."""

from __future__ import annotations

import functools
import time
import traceback
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Callable, NamedTuple, Optional

from ....module_utils._common.catalog import ToolName
from ....module_utils._common.errors import required, without_secrets
from ....module_utils._provisioner.packages import scratch
from ....module_utils._provisioner.types.facts import Facts, HostFacts
from ..._common.findings import Finding, Stop
from ..model.plan import ALL_ROLES, Role, has_role
from ..rules import decide, failures
from ..rules.host import Host
from ..settings import schema, spelling
from . import saved_facts
from .remote import Remote, Result, describe_failure
from .state import Playbook, State

LIST_OF_SETTINGS = "The collection's docs/settings.md describes every setting."


class Play(NamedTuple):
    """What a flow knows of the run around its host."""

    written: Mapping[str, Any]  # the host's variables
    secret: Collection[str] = ()  # the settings that came from a vault
    as_typed: Mapping[str, str] = {}  # the settings before their templates were expanded
    selects: Callable[[str], bool] = lambda _pattern: True  # raises ValueError for an unknown name
    states: Callable[[], Mapping[str, State]] = dict  # of every host, as the last step left them
    batch_size: int = 1
    by_tags: bool = False  # the concerns were chosen by tags, and not by a role that is used alone


class Run:
    def __init__(
        self, remote: Remote, play: Play, state: State | None = None, facts: Facts | None = None
    ) -> None:
        self.remote, self.play, self.facts = remote, play, facts
        self.state = state or self.new_state("setup")

    def new_state(self, playbook: Playbook, concerns: Sequence[Role] | None = None) -> State:
        def lenient(name: str, otherwise: object) -> Any:
            """Even a host with bad settings must reach the report."""
            try:
                return schema.load_one(name, self.play.written)
            except ValueError:
                return otherwise

        fail_on = lenient("profiling_fail_on", schema.CLEAN_DEFAULTS["profiling_fail_on"])
        report_dir, acknowledged = lenient("profiling_report_dir", ""), lenient("profiling_acknowledged", {})
        roles, retired = ALL_ROLES if concerns is None else concerns, lenient("profiling_retired_hosts", ())
        return State(playbook, list(roles), str(report_dir), list(fail_on), acknowledged, list(retired))

    @functools.cached_property
    def settings(self) -> schema.Settings:
        """As they are written. A flow may replace them with what its playbook implies."""
        try:
            return schema.load(self.play.written, self.play.secret)
        except schema.BadSettings as error:
            remedy = f"Correct the setting. Nothing was changed on this host. {LIST_OF_SETTINGS}"
            raise Stop(*(Finding("bad_setting", problem, remedy) for problem in error.problems)) from error

    @property
    def host(self) -> Host:
        return Host(required(self.facts), self.settings)

    @property
    def tools(self) -> list[ToolName]:
        return decide.wanted_tools(self.settings, self.state.concerns)

    def others(self) -> dict[str, State]:
        """Every host that is still going through the same playbook, this one too."""
        states = self.play.states().items()
        going = {name: state for name, state in states if not state.stopped and not state.excluded}
        return {name: state for name, state in going.items() if state.playbook == self.state.playbook}

    def call(self, module: str, options: Mapping[str, object]) -> Result:
        """Raises Stop when the module fails."""
        result = self.remote.run(module, options)
        if result.get("failed"):
            raise Stop(failures.finding(result.get("cause"), describe_failure(result)))
        return result

    def observe(
        self, list_ledger: bool = False, remember_shells: bool = False, personal_shells: bool = False
    ) -> None:
        """The one remote call of a rerun. Raises Stop for a host that must be left alone."""
        settings, concerns = self.settings, self.state.concerns
        options = {
            "users": list(map(str, settings.users)),
            "login_user": self.remote.login_user,
            "tools": self.tools or (list(settings.tools) if has_role(concerns, "loaders") else []),
            "launchers": [entry.as_options() for entry in settings.launchers if has_role(concerns, "tools")],
            "vscode_folder": settings.vscode_folder,
            "shell_setup": settings.shell_setup,
            "list_ledger": list_ledger,
            "remember_shells": remember_shells and not self.remote.check_mode,
            "personal_shells": personal_shells and not self.remote.check_mode,
        }
        facts: HostFacts = self.call("host_facts", options)["ansible_facts"]["gpulab_profiling"]
        offset = round(facts["system"]["time"] - time.time())
        self.admit({**facts, "clock_offset": offset, "is_controller": self.remote.is_controller})

    def share_indexes(self) -> str | None:
        """The id by which set-up's package modules hand their indexes on, so that each is downloaded once."""
        self.state.note_indexes(are_left=self.state.playbook == "setup")
        return self.state.id if self.state.left_indexes else None

    def fail(self, reason: Finding) -> None:
        """For a task that failed between two steps."""
        self.state.stop(reason)
        self.tidy_up()

    def tidy_up(self) -> None:
        if self.state.left_indexes and self.state.concluded:
            self.remote.discard(str(scratch.between_calls(self.state.id)))
            self.state.note_indexes(are_left=False)

    def admit(self, facts: Facts) -> None:
        self.facts = facts
        self.state.note_observed(saved_facts.settings_to_save(self.settings, self.play.written))
        decide.admit(self.host)


Step = Callable[..., Optional[Result]]


def begins(playbook: Playbook, replays: bool = False) -> Callable[[Step], Step]:
    """Marks a flow's first step. It starts afresh, on a host that is selected and has good settings."""

    def mark(step: Step) -> Step:
        @continues
        def checked(run: Run) -> Result | None:
            if not run.state.concerns or ((run.state.is_whole or run.play.by_tags) and not _is_selected(run)):
                run.state.exclude()
                return None
            if run.settings.replay and not replays:
                raise Stop(
                    Finding(
                        "bad_setting", "profiling_replay is for the doctor only", "Run the doctor instead."
                    )
                )
            run.state.add(
                map(_unknown_setting, spelling.unknown_names(run.play.written, schema.FIELDS)), True
            )
            return step(run)

        @functools.wraps(step)
        def first(run: Run, concerns: Sequence[Role] | None = None) -> Result | None:
            run.state = run.new_state(playbook, concerns)
            return checked(run)

        return first

    return mark


def continues(step: Step) -> Step:
    """Marks a later step. A host that must stop does not fail here, as its findings must reach the report."""

    @functools.wraps(step)
    def guarded(run: Run, **options: object) -> Result | None:
        try:
            return None if run.state.stopped or run.state.excluded else step(run, **options)
        except Stop as stop:
            run.state.stop(*stop.findings)
        except Exception as error:  # a bug of ours
            run.remote.log(without_secrets(traceback.format_exc()))
            run.state.stop(failures.crash(error))
        finally:
            run.tidy_up()
        return None

    return guarded


def _is_selected(run: Run) -> bool:
    """A play's hosts are fixed before inventory variables are read, so profiling_hosts acts here too."""
    try:
        return run.play.selects(",".join(run.settings.hosts))
    except ValueError as error:
        raise Stop(Finding("bad_setting", str(error), "Name a host or group of the inventory.")) from error


def _unknown_setting(name: str) -> Finding:
    remedy = f"If it is meant to be a setting, correct its name. {LIST_OF_SETTINGS}"
    return Finding("setting_unknown", f"The variable {name} is not a setting, and has no effect.", remedy)
