"""Each proof: what counts as a pass, and how to put its result in words."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import TypedDict

from .....module_utils._common.errors import required
from .....module_utils._common.shells import ShellKind
from .....module_utils._provisioner.proofs import crashes, on_gpu, without_gpu
from .....module_utils._provisioner.types.measurements import Measured
from .....module_utils._provisioner.types.tools import Copy
from ...model.catalog import TOOLS
from ...model.tool import GpuProof, Tool
from ..host import Host
from ..roles.tools import vscode
from . import groups, sampling
from .groups import Group


class ProofOptions(TypedDict, total=False):
    """The options of the module tool_proof that differ from proof to proof."""

    proof: str
    user: str | None
    program: str | None
    path: str | None
    shared_files: bool
    shell: ShellKind | None
    keep: dict[str, str]


@dataclass(frozen=True)
class Proof:
    name: str
    tool: str
    passed: Callable[[Measured], bool]
    success: Callable[[Measured], str]
    failure: Callable[[Measured], str]
    on_gpu: bool = False
    can_freeze_display: bool = False
    arguments: ProofOptions = field(default_factory=ProofOptions)
    group: Group | None = None  # whom it speaks for
    suffix: str = ""  # tells its name in the report from that of another group's proof

    @property
    def label(self) -> str:
        return self.name + self.suffix

    def holds(self, measured: Measured) -> bool:
        return "error" not in measured and "not_run" not in measured and self.passed(measured)

    def describe(self, measured: Measured) -> str:
        if "error" in measured:
            return "it did not start"
        if self.holds(measured):
            return self.success(measured) + earlier_failures(measured)
        return self.failure(measured) + (earlier_failures(measured) if has_samples(measured) else "")


def has_samples(measured: Measured) -> bool:
    """Whether nsys worked. Samples without call stacks count, as only the kernel withholds the rest."""
    return bool(measured.get("samples")) and "experiment" not in measured


def earlier_failures(measured: Measured) -> str:
    """The words to put after a result that took more than one try."""
    count = crashes.failed_tries(measured)
    return {0: "", 1: " after it failed once"}.get(count, f" after it failed {count} times")


def _on_gpu(tool: Tool, words: GpuProof) -> Proof:
    trial = required(tool.layout.trial)

    count = functools.partial(on_gpu.count, tool.name)

    return Proof(
        trial.name or tool.name,
        tool.name,
        lambda measured: bool(count(measured)),
        lambda measured: words.success.format(count(measured)),
        lambda _measured: words.failure,
        on_gpu=True,
        can_freeze_display=words.can_freeze_display,
    )


def _linked(name: str) -> Proof:
    def failure(measured: Measured) -> str:
        lacking = [*measured["missing"], *(f"the symbol {symbol}" for symbol in measured["undefined"])]
        return f"it lacks {', '.join(lacking)}" if lacking else "no compiled program is behind its command"

    return Proof(
        name,
        name,
        without_gpu.resolves,
        lambda measured: f"{measured['libraries']} libraries and all symbols resolve",
        failure,
    )


def _vscode_problems(measured: Measured) -> str:
    unlisted = [
        f"{editor} does not list the extension" for editor, lists in measured["editors"].items() if not lists
    ]
    return "; ".join([*unlisted, *(f"{path} does not exist" for path in measured["absent"])])


def _remote_problems(measured: Measured) -> str:
    checks = {"nc carries no data": measured["nc"], "SFTP does not answer": measured["sftp"]}
    return " and ".join(problem for problem, works in checks.items() if not works)


PROOFS = (
    Proof("nsys", "nsys", sampling.has_call_stacks, sampling.describe, sampling.describe),
    *(_on_gpu(tool, tool.gpu_proof) if tool.gpu_proof else _linked(tool.name) for tool in TOOLS.values()),
    Proof(
        "vscode",
        "vscode",
        lambda measured: bool(measured["editors"]) and not _vscode_problems(measured),
        lambda _measured: "the extension is listed, and the project's paths exist",
        lambda measured: _vscode_problems(measured) or "no VS Code was found",
    ),
    Proof(
        "remote_target",
        "remote_target",
        lambda measured: not _remote_problems(measured),
        lambda _measured: "nc carries data, and SFTP answers",
        _remote_problems,
    ),
)
LAUNCHER = _linked("launcher")


def main_proof(tool: str) -> Proof:
    return next(proof for proof in PROOFS if proof.tool == tool)


def due(host: Host, tools: Collection[str], with_launchers: bool) -> list[Proof]:
    proofs = [_for_host(host, proof) for proof in PROOFS if proof.tool in tools]
    for entry in host.settings.launchers if with_launchers else ():
        found = host.facts["launchers"][entry.path]
        if "error" not in found and not found["hides"]:
            arguments: ProofOptions = {"proof": LAUNCHER.name, "program": entry.path}
            proofs.append(
                replace(LAUNCHER, name=f"launcher:{entry.name}", tool=entry.name, arguments=arguments)
            )
    return proofs


def for_each_group(host: Host, proof: Proof) -> list[Proof]:
    """Empty when no listed user has a shell that answers."""
    if proof.arguments.get("user"):
        return [replace(proof, group=Group((str(proof.arguments["user"]),)))]
    return [
        replace(proof, group=group, suffix=f"@{group.users[0]}{'/batch' * group.in_batch_only}" if at else "")
        for at, group in enumerate(groups.for_tool(host, proof.tool))
    ]


def copy_of(host: Host, proof: Proof) -> Copy | None:
    """The copy that the proof runs."""
    if proof.tool not in TOOLS or "proof" in proof.arguments:
        return None
    present = host.tool(TOOLS[proof.tool])
    has_own = proof.group and proof.group.shell and TOOLS[proof.tool].commands
    return present.copy(required(proof.group).path) if has_own else present.proved


def _for_host(host: Host, proof: Proof) -> Proof:
    arguments: ProofOptions = {}
    if proof.name == "cupti":
        # By the name that the loader knows, which is what programs ask for.
        default = host.tool(TOOLS["cupti"]).default
        arguments["program"] = next(
            (name for name, path in host.facts["libraries"].items() if path == default), None
        )
    elif proof.name == "vscode":
        arguments = {
            "path": host.settings.vscode_folder,
            "user": next(iter(vscode.users_with_editor(host)), None),
        }
    elif proof.name == "remote_target":
        arguments["path"] = required(host.facts["remote_target"])["sftp"]
    return replace(proof, arguments=arguments)
