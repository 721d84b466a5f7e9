"""The table of proofs. A proof is a test run of a real tool as a real user; the host only measures, and each
row here says which measurements count as a pass and how to word the result.
"""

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
    """Return the words to put after a result that took more than one try."""
    count = crashes.failed_tries(measured)
    return {0: "", 1: " after it failed once"}.get(count, f" after it failed {count} times")


def _on_gpu(tool: Tool, words: GpuProof) -> Proof:
    count = functools.partial(on_gpu.count, tool.name)
    return Proof(
        required(tool.layout.trial).name or tool.name,
        tool.name,
        lambda measured: bool(count(measured)),
        lambda measured: words.success.format(count(measured)),
        lambda _measured: words.failure,
        on_gpu=True,
        can_freeze_display=words.can_freeze_display,
    )


def _linked(name: str) -> Proof:
    """Make the proof of a GUI or a launcher, which passes if all its libraries and symbols resolve."""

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
    editors = [editor for editor, has_it in measured["editors"].items() if not has_it]
    problems = [f"{editor} does not list the extension" for editor in editors]
    return "; ".join(problems + [f"{path} does not exist" for path in measured["absent"]])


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


def due(host: Host, tools: Collection[str], *, with_launchers: bool) -> list[Proof]:
    """List the proofs to run for these tools."""
    proofs = [replace(proof, arguments=_options(host, proof)) for proof in PROOFS if proof.tool in tools]
    for entry in host.settings.launchers if with_launchers else ():
        found = host.facts["launchers"][entry.path]
        if "error" not in found and not found["hides"]:
            options: ProofOptions = {"proof": LAUNCHER.name, "program": entry.path}
            proofs += [replace(LAUNCHER, name=f"launcher:{entry.name}", tool=entry.name, arguments=options)]
    return proofs


def _options(host: Host, proof: Proof) -> ProofOptions:
    if proof.name == "cupti":
        # By the name that the loader knows, which is what programs ask for.
        default, libraries = host.tool(TOOLS["cupti"]).default, host.facts["libraries"]
        return {"program": next((name for name, path in libraries.items() if path == default), None)}
    if proof.name == "vscode":
        return {"path": host.settings.vscode_folder, "user": next(iter(vscode.users_with_editor(host)), None)}
    if proof.name == "remote_target":
        return {"path": required(host.facts["remote_target"])["sftp"]}
    return {}


def for_each_group(host: Host, proof: Proof) -> list[Proof]:
    """Repeat the proof for each group of users with one environment; none if no user's shell answers."""
    if user := proof.arguments.get("user"):
        return [replace(proof, group=Group((user,)))]
    proofs: list[Proof] = []
    for group in groups.for_tool(host, proof.tool):
        suffix = f"@{group.users[0]}/batch" if group.in_batch_only else f"@{group.users[0]}"
        proofs.append(replace(proof, group=group, suffix=suffix if proofs else ""))
    return proofs


def copy_of(host: Host, proof: Proof) -> Copy | None:
    """Return the installed copy of the tool that the proof runs."""
    if proof.tool not in TOOLS or "proof" in proof.arguments:
        return None
    present = host.tool(TOOLS[proof.tool])
    has_own = proof.group and proof.group.shell and TOOLS[proof.tool].commands
    return present.copy(required(proof.group).path) if has_own else present.proved
