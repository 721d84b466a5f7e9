"""Each proof: what counts as a pass, and how to put its result in words."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ..host import Facts, Host
from ..tools import vscode
from ..tools.catalog import TOOLS
from . import sampling


@dataclass(frozen=True)
class Proof:
    name: str
    tool: str
    passed: Callable[[Facts], bool]
    success: Callable[[Facts], str]
    failure: Callable[[Facts], str]
    on_gpu: bool = False
    can_freeze_display: bool = False
    arguments: dict[str, Any] = field(default_factory=dict)  # for tool_proof, beside the usual ones

    def holds(self, measured: Facts) -> bool:
        return "error" not in measured and "not_run" not in measured and self.passed(measured)

    def describe(self, measured: Facts) -> str:
        if "error" in measured:
            return "it did not start"
        return (self.success if self.holds(measured) else self.failure)(measured)


def _on_gpu(name: str, tool: str, count: str, success: str, failure: str, freezes: bool = False) -> Proof:
    def passed(measured: Facts) -> bool:
        return bool(measured[count])

    return Proof(name, tool, passed, success.format_map, failure.format_map, True, freezes)


def _linked(name: str) -> Proof:
    def failure(measured: Facts) -> str:
        lacking = [*measured["missing"], *(f"the symbol {symbol}" for symbol in measured["undefined"])]
        return f"it lacks {', '.join(lacking)}" if lacking else "no compiled program is behind its command"

    return Proof(
        name,
        name,
        lambda measured: (
            bool(measured["libraries"]) and not measured["missing"] and not measured["undefined"]
        ),
        "{libraries} libraries and all symbols resolve".format_map,
        failure,
    )


def _callbacks(measured: Facts) -> int:
    return int((measured["probe"] or {}).get("callbacks", 0))


def _vscode_problems(measured: Facts) -> str:
    unlisted = [
        f"{editor} does not list the extension" for editor, lists in measured["editors"].items() if not lists
    ]
    return "; ".join([*unlisted, *(f"{path} does not exist" for path in measured["absent"])])


def _remote_problems(measured: Facts) -> str:
    checks = {"nc": "nc carries no data", "sftp": "SFTP does not answer"}
    return " and ".join(problem for check, problem in checks.items() if not measured[check])


PROOFS = (
    Proof("nsys", "nsys", sampling.has_call_stacks, sampling.describe, sampling.describe),
    _on_gpu("nsys_gpu", "nsys", "kernels", "the report holds the kernel", "no report holds the kernel"),
    _on_gpu(
        "ncu",
        "ncu",
        "instructions",
        "counted {instructions} instructions",
        "it read no counter",
        freezes=True,
    ),
    _on_gpu(
        "cuda_gdb",
        "cuda_gdb",
        "stops",
        "stopped in the kernel",
        "it did not stop in the kernel",
        freezes=True,
    ),
    _on_gpu(
        "compute_sanitizer",
        "compute_sanitizer",
        "bad_writes",
        "caught the write out of bounds",
        "it missed the write out of bounds",
    ),
    Proof(
        "cupti",
        "cupti",
        lambda measured: bool(_callbacks(measured)),
        lambda measured: f"a subscriber got {_callbacks(measured)} callbacks",
        lambda _measured: "a subscriber got no callback",
        on_gpu=True,
    ),
    *map(_linked, ("nsys_ui", "ncu_ui", "graphics", "nvvp")),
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
            arguments = {"proof": LAUNCHER.name, "program": entry.path}
            proofs.append(
                replace(LAUNCHER, name=f"launcher:{entry.name}", tool=entry.name, arguments=arguments)
            )
    return proofs


def _for_host(host: Host, proof: Proof) -> Proof:
    arguments: dict[str, Any] = {}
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
        arguments["path"] = host.facts["remote_target"]["sftp"]
    return replace(proof, arguments=arguments)
