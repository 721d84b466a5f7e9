"""The types of a plan: for each Ansible role, the steps that its tasks/apply.yml carries out on a host."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any, Dict, Iterator, Literal, NamedTuple, TypedDict, Union, cast, get_args

from ....module_utils._common.catalog import ToolName
from ..._common.findings import Finding

Role = Literal["nsight_systems", "tools", "kernel", "debug_access", "loaders", "gpu_counters"]
ALL_ROLES: tuple[Role, ...] = get_args(Role)


def has_role(in_run: Collection[Role], *roles: Role) -> bool:
    """Whether any of the roles is in the run. Unlike ``in``, this lets mypy check the names."""
    return any(role in in_run for role in roles)


class KernelStep(TypedDict):
    name: str
    value: int
    live: bool
    boot_file: str | None


class Membership(TypedDict):
    name: str
    members: list[str]


class Grant(TypedDict):
    """Opens device nodes to a group. A group of None takes an earlier grant back."""

    group: str | None
    live: bool


class SharedPaths(TypedDict):
    paths: list[str]
    live: bool


class EditorStep(TypedDict):
    user: str
    files: dict[str, str]
    vsix: str | None


class DriverOption(TypedDict):
    admin_only: bool


class Install(TypedDict):
    specs: list[str]
    source: str | None


class Link(TypedDict, total=False):
    path: str
    target: str
    alternative: str


class LauncherStep(TypedDict, total=False):
    path: str
    program: str
    library_path: list[str]
    arguments: list[str]
    own_tmpdir: bool


class TimerStep(TypedDict):
    user: str
    folder: str
    live: bool


class JobScripts(TypedDict):
    programs: str
    level: int
    attach: bool


class FolderFile(TypedDict, total=False):
    """A command or modulefile of the shared folder. With neither link nor text, it is our own command."""

    path: str
    link: str
    text: str
    executable: bool


class Steps(TypedDict, total=False):
    # kernel
    settings: list[KernelStep]
    job_scripts: list[JobScripts]
    # debug_access
    groups: list[Membership]
    debug_nodes: Grant | None
    # loaders
    specs: list[str]
    libraries: list[str]
    architectures: dict[str, str | None]
    # tools
    holds: list[Link]
    installs: list[Install]
    sources_off: list[str]
    repairs: list[Link]
    shared_files: list[SharedPaths]
    wsl_users: list[str]
    trials: list[ToolName]
    launchers: list[LauncherStep]
    links: list[Link]
    folder_files: list[FolderFile]
    cupti_folders: list[str]
    ports: list[int]
    commands: list[str]
    timers: list[TimerStep]
    editors: list[EditorStep]
    # gpu_counters
    options: list[DriverOption]
    grants: list[Grant]
    reboots: list[bool]
    # take_back
    entries: list[str]


Plan = Dict[Literal[Role, "take_back"], Steps]  # a role with nothing to do is left out
# What a rule yields: each problem that it finds and, where set-up can fix one, the steps that do so.
FindingsAndSteps = Iterator[Union[Finding, Steps]]


class Outcome(NamedTuple):
    """The problems that one role's rules found on a host, and the steps that fix them."""

    findings: list[Finding]
    plan: Steps

    @classmethod
    def of(cls, *rules: Iterable[Finding | Steps]) -> Outcome:
        """Collect what the rules yield. Two tools of one package may repeat a finding, which is kept once."""
        findings = []
        plan: dict[str, Any] = {}
        for item in chain(*rules):
            if isinstance(item, Finding):
                findings.append(item)
            else:
                plan.update({kind: plan.get(kind, []) + steps for kind, steps in item.items() if steps})
        return cls(list(dict.fromkeys(findings)), cast(Steps, plan))

    @classmethod
    def merged(cls, *parts: Outcome) -> Outcome:
        return cls.of(*(part.findings for part in parts), [part.plan for part in parts])
