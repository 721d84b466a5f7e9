"""``Run``, the argument of every step of a playbook: one host's connection, settings, facts and state.

The decorators ``first_step`` and ``later_step`` skip a host that has stopped, and turn errors into findings.
"""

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

LIST_OF_SETTINGS = "The collection's docs/reference/settings.md describes every setting."


class Play(NamedTuple):
    """What a step knows of the Ansible play around its host."""

    variables: Mapping[str, Any]  # the host's, with the settings' templates expanded
    secret: Collection[str] = ()  # the settings that came from a vault
    as_typed: Mapping[str, str] = {}  # the settings before their templates were expanded
    selects: Callable[[str], bool] = lambda _pattern: True  # whether a host pattern includes this host
    states: Callable[[], Mapping[str, State]] = dict  # of every host, as the last step left them
    batch_size: int = 1
    left_out_with: Callable[[str], Sequence[str]] = lambda _setting: ()  # the other hosts that set it
    by_tags: bool = False  # the roles were chosen by tags, and not by a play that uses one role alone


class Run:
    def __init__(
        self, remote: Remote, play: Play, state: State | None = None, facts: Facts | None = None
    ) -> None:
        self.remote, self.play, self.facts = remote, play, facts
        self.state = state or self.new_state("setup")

    def new_state(self, playbook: Playbook, roles: Sequence[Role] = ALL_ROLES) -> State:
        def valid_or(name: str, otherwise: object) -> Any:
            try:
                return schema.load_one(name, self.play.variables)
            except ValueError:  # even a host with bad settings must reach the report
                return otherwise

        return State(
            playbook,
            list(roles),
            report_dir=str(valid_or("profiling_report_dir", "")),
            fail_on=list(valid_or("profiling_fail_on", schema.CLEAN_DEFAULTS["profiling_fail_on"])),
            acknowledged=valid_or("profiling_acknowledged", {}),
            retired=list(valid_or("profiling_retired_hosts", ())),
        )

    @functools.cached_property
    def settings(self) -> schema.Settings:
        """The parsed settings. A step may replace them. Raises Stop if any is bad."""
        try:
            return schema.load(self.play.variables, self.play.secret)
        except schema.BadSettings as error:
            remedy = f"Correct the setting. Nothing was changed on this host. {LIST_OF_SETTINGS}"
            raise Stop(*(Finding("bad_setting", problem, remedy) for problem in error.problems)) from error

    @property
    def host(self) -> Host:
        return Host(required(self.facts), self.settings)

    @property
    def tools(self) -> list[ToolName]:
        return decide.wanted_tools(self.settings, self.state.roles)

    def active_hosts(self) -> dict[str, State]:
        """The state of every host that is still going through the same playbook, this one too."""
        states = self.play.states().items()
        active = {name: state for name, state in states if not state.stopped and not state.excluded}
        return {name: state for name, state in active.items() if state.playbook == self.state.playbook}

    def call(self, module: str, options: Mapping[str, object]) -> Result:
        """Run one of the collection's modules on the host. Raises Stop when it fails."""
        try:
            result = self.remote.run(module, options)
        except Stop as stop:
            refusal = stop.findings[0]
            if not self.settings.install_dir or self.state.without_root or not failures.has_no_sudo(refusal):
                raise
            self.state.give_up_root(refusal.evidence)
            self.remote.give_up_root()
            result = self.remote.run(module, options)
        if result.get("failed"):
            raise Stop(failures.finding(result.get("cause"), describe_failure(result)))
        return result

    def observe(
        self, *, list_ledger: bool = False, remember_shells: bool = False, personal_shells: bool = False
    ) -> None:
        """Gather the host's facts in one module call. Raises Stop for a host that must be left alone."""
        settings, roles = self.settings, self.state.roles
        options = {
            "users": list(map(str, settings.users)),
            "login_user": self.remote.login_user,
            "tools": self.tools or (list(settings.tools) if has_role(roles, "loaders") else []),
            "launchers": [entry.as_options() for entry in settings.launchers if has_role(roles, "tools")],
            "vscode_folder": settings.vscode_folder,
            "shell_setup": settings.shell_setup,
            "install_dir": settings.install_dir,
            "module_dir": settings.module_dir,
            "job_access": settings.access == "job",
            "list_ledger": list_ledger,
            "remember_shells": remember_shells and not self.remote.check_mode,
            "personal_shells": personal_shells and not self.remote.check_mode,
        }
        facts: HostFacts = self.call("host_facts", options)["ansible_facts"]["gpulab_profiling"]
        offset = round(facts["system"]["time"] - time.time())
        self.take_facts({**facts, "clock_offset": offset, "is_controller": self.remote.is_controller})

    def share_package_indexes(self) -> str | None:
        """Return the id under which set-up's modules keep package indexes on the host, to fetch each once."""
        self.state.note_package_indexes(are_left=self.state.playbook == "setup" and not self.host.folder)
        return self.state.id if self.state.left_package_indexes else None

    def remove_package_indexes(self) -> None:
        if self.state.left_package_indexes and self.state.concluded:
            self.remote.discard(str(scratch.index_cache_of(self.state.id)))
            self.state.note_package_indexes(are_left=False)

    def take_facts(self, facts: Facts) -> None:
        self.facts = facts
        self.state.note_observed(saved_facts.settings_to_save(self.settings, self.play.variables))
        decide.admit(self.host)


Step = Callable[..., Optional[Result]]


def first_step(playbook: Playbook, *, allows_replay: bool = False) -> Callable[[Step], Step]:
    """Decorate a playbook's first step: start a new state, and check the settings before the step runs."""

    def decorate(step: Step) -> Step:
        @later_step
        def checked(run: Run) -> Result | None:
            if not _is_selected(run):
                run.state.exclude()
                return None
            if run.settings.replay and not allows_replay:
                evidence = "profiling_replay is for the doctor only"
                raise Stop(Finding("bad_setting", evidence, "Run the doctor instead."))
            unknown = spelling.unknown_names(run.play.variables, schema.FIELDS)
            run.state.add(map(_unknown_setting, unknown), keep=True)
            return step(run)

        @functools.wraps(step)
        def start(run: Run, roles: Sequence[Role] = ALL_ROLES) -> Result | None:
            run.state = run.new_state(playbook, roles)
            return checked(run)

        return start

    return decorate


def later_step(step: Step) -> Step:
    """Decorate a step: skip it for a host that has stopped, and record any error in the host's state.

    The task itself does not fail, as the host must still reach the report.
    """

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
            run.remove_package_indexes()
        return None

    return guarded


def _is_selected(run: Run) -> bool:
    """Whether the tags and profiling_hosts include this host."""
    if not run.state.roles:
        return False
    if not run.state.has_all_roles and not run.play.by_tags:  # a role that is used alone
        return True
    try:  # a play's hosts are fixed before inventory variables are read, so the setting acts here too
        return run.play.selects(",".join(run.settings.hosts))
    except ValueError as error:
        raise Stop(Finding("bad_setting", str(error), "Name a host or group of the inventory.")) from error


def _unknown_setting(name: str) -> Finding:
    remedy = f"If it is meant to be a setting, correct its name. {LIST_OF_SETTINGS}"
    return Finding("setting_unknown", f"The variable {name} is not a setting, and has no effect.", remedy)
