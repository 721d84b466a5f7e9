"""What set-up is to do on a host. Each role's apply.yml carries out its steps."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Dict, Literal, NamedTuple, TypedDict, cast, get_args

from ....module_utils._common.catalog import ToolName
from ..._common.findings import Finding

Role = Literal["nsight_systems", "tools", "kernel", "debug_access", "loaders", "gpu_counters"]
ALL_ROLES: tuple[Role, ...] = get_args(Role)


def has_role(concerns: Collection[Role], *roles: Role) -> bool:
    """Any of them. Unlike ``in``, this lets mypy check the names."""
    return any(role in concerns for role in roles)


class KernelStep(TypedDict):
    name: str
    value: int
    live: bool
    boot_file: str | None


class Membership(TypedDict):
    name: str
    members: list[str]


class Grant(TypedDict):
    """Of device nodes to a group. None takes an earlier grant back."""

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


class Steps(TypedDict, total=False):
    # kernel
    settings: list[KernelStep]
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


class Outcome(NamedTuple):
    """What the rules of one role conclude."""

    findings: list[Finding]
    plan: Steps

    @classmethod
    def merged(cls, *parts: Outcome) -> Outcome:
        """For plans that hold lists of steps. Two tools of one package may say the same thing."""
        plan: dict[str, Any] = {}
        for kind, steps in (item for part in parts for item in part.plan.items() if item[1]):
            plan.setdefault(kind, []).extend(steps)
        findings = dict.fromkeys(finding for part in parts for finding in part.findings)
        return cls(list(findings), cast(Steps, plan))
