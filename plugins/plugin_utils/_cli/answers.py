"""The doctor's answer for one user: which copy of each tool they get, whether it works, and who can fix it.

The subcommands doctor, explain and monitor all show this answer, as text, JSON or metrics.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypedDict

from ...module_utils._common.catalog import ToolName
from ...module_utils._common.commands import with_library_path
from .._common.finding_kinds import KINDS, USERS_OWN, FindingId, Verdict
from .._common.findings import Finding
from .._common.text import paragraphs
from .._provisioner.engine.run import Run
from .._provisioner.flows import doctor
from .._provisioner.model.catalog import TOOLS
from .._provisioner.report import record, summary
from .._provisioner.report.record import ReportedFinding
from .._provisioner.rules.diagnosis import root_causes
from .._provisioner.rules.diagnosis.error_lines import ErrorLine
from . import local_host, manual_remedies, tool_search
from .tool_search import Found

FORMAT = 1
Status = Literal["works", "limited", "fails", "not proved"]
# On a host that set-up never saw, each of these is checked if it is there.
OPTIONAL_TOOLS: tuple[ToolName, ...] = ("ncu", "cuda_gdb", "compute_sanitizer")
# Only warnings while a proof passes. Without a proof, the quick check must take them for failures.
LIKELY_FATAL: tuple[FindingId, ...] = ("tool_damaged", "shared_files_closed")


class ToolAnswer(TypedDict):
    status: Status
    path: str | None  # what the user's shell finds
    real_path: str | None
    release: str | None
    results: list[str]


class Answer(TypedDict):
    format: int
    host: str
    user: str | None
    works: bool
    verdict: Verdict
    tools: dict[str, ToolAnswer]
    for_you: list[ReportedFinding]
    for_your_admin: list[ReportedFinding]


def examine(settings: Mapping[str, object], errors: Sequence[ErrorLine] = ()) -> tuple[Run, Answer]:
    """Run the doctor in the caller's shell. With ``errors``, keep only the findings that explain them."""
    run, elsewhere = local_host.new_run(settings), {}
    if not local_host.is_set_up():
        named = [*(error.tool for error in errors if error.tool), *run.settings.tools]
        wanted = named if "profiling_tools" in settings else [*named, *OPTIONAL_TOOLS]
        elsewhere = _add_to_path(wanted)
        present = [name for name in wanted if name in named or shutil.which(TOOLS[name].commands[0])]
        run.settings = replace(run.settings, tools=tuple(dict.fromkeys(present)))
    else:
        elsewhere = _add_to_path([name for name in run.settings.tools if name in TOOLS], modules_only=True)
    doctor.examine_caller(run, errors=errors)
    return run, _answer(run, errors, elsewhere)


def _add_to_path(tools: Sequence[ToolName], *, modules_only: bool = False) -> dict[str, Found]:
    """Put each tool that lies off PATH at the end of this process's PATH, and return those copies."""
    search = tool_search.in_a_module if modules_only else tool_search.off_the_path
    copies: dict[str, Found] = {tool: found for tool in set(tools) if (found := search(tool))}
    for found in copies.values():
        os.environ.update(with_library_path(dict(os.environ), found.library_path))
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{os.path.dirname(found.path)}"
    return copies


def _answer(run: Run, errors: Sequence[ErrorLine], elsewhere: Mapping[str, Found]) -> Answer:
    state, users_own = run.state, USERS_OWN
    tools = {name: _tool(run, name) for name in (run.tools if state.observed else ()) if name in TOOLS}
    findings = [found for found in state.findings if errors or _concerns_user(run, found)]
    if not local_host.is_set_up():
        if "nsys" not in tools or tools["nsys"]["status"] == "works":  # so the kernel's level is no obstacle
            findings = [found for found in findings if not found.id.startswith("paranoid")]
        findings = manual_remedies.reworded(findings, elsewhere)
        users_own += manual_remedies.CURED_BY_AN_OWN_COPY
    else:
        findings = [
            f for f in findings if f.tool not in elsewhere or f.id not in manual_remedies.ONLY_FOR_SET_UP
        ]
        findings += [manual_remedies.off_the_path(tool, copy) for tool, copy in elsewhere.items()]
    causes = [
        cause
        for cause in root_causes.group_by_cause(findings)
        if (cause.explains(errors) if errors else _is_worth_telling(cause))
    ]
    host_fails = any(found.id == "gpu_unusable" for found in findings) or state.verdict == "error"
    if _is_quick(run):
        host_fails |= state.verdict == "not_ready" or any(found.id in LIKELY_FATAL for found in findings)
    return {
        "format": FORMAT,
        "host": run.remote.name,
        "user": run.facts["prover"]["name"] if run.facts else None,
        "works": not host_fails and all(tool["status"] != "fails" for tool in tools.values()),
        "verdict": state.verdict,
        "tools": {str(name): tool for name, tool in tools.items()},
        "for_you": [record.reported(cause) for cause in causes if cause.finding.id in users_own],
        "for_your_admin": [record.reported(cause) for cause in causes if cause.finding.id not in users_own],
    }


def of_failure(user: str) -> Answer:
    """Return the answer for a check that could not be made."""
    return {
        "format": FORMAT,
        "host": os.uname().nodename,
        "user": user,
        "works": False,
        "verdict": "error",
        "tools": {},
        "for_you": [],
        "for_your_admin": [],
    }


def _is_quick(run: Run) -> bool:
    return run.state.observed and run.settings.prove == "never"


def _concerns_user(run: Run, finding: Finding) -> bool:
    return finding.id != "proof_not_run" or not _is_quick(run)


def _is_worth_telling(cause: root_causes.Cause) -> bool:
    findings = (cause.finding, *cause.symptoms)
    matters = any(KINDS[found.id].verdict != "ready" or found.id in LIKELY_FATAL for found in findings)
    return matters or cause.finding.id in USERS_OWN


def _tool(run: Run, name: str) -> ToolAnswer:
    tool, present = TOOLS[name], run.host.tool(TOOLS[name])
    on_path = next((lookup.get("present") for lookup in present.by_user.values()), None)
    copy = present.proved if on_path or not tool.commands else None
    release = copy and tool.release(copy["version"])
    proofs = [proof for proof in run.state.proofs if proof["tool"] == name]
    ran = [proof for proof in proofs if proof["status"] != "not_run"]
    # Once the user's own copy has been tried, what is wrong with another copy is not their failure.
    faults = [
        f for f in run.state.findings if f.tool == name and f.severity == "error" and (f.users or not ran)
    ]
    faults += [f for f in run.state.findings if f.tool == name and f.id in LIKELY_FATAL and _is_quick(run)]
    results = [_result(proof["name"], proof["result"], has_run=proof in ran) for proof in proofs]
    status: Status = "works" if all(proof["status"] == "passed" for proof in ran) else "limited"
    return {
        "status": "fails" if faults or not (copy or ran) else status if ran else "not proved",
        "path": on_path["path"] if on_path else copy["path"] if copy else None,
        "real_path": copy["path"] if copy else None,
        "release": str(release) if release else None,
        "results": ["The quick check runs no test program."] if _is_quick(run) else results,
    }


def _result(name: str, result: str, *, has_run: bool) -> str:
    subject = {"nsys": "On the CPU", "nsys_gpu": "On a GPU"}.get(name, "The test")
    return f"{subject}: {result}." if has_run else f"{subject}: not tried, as {result}."


def as_text(answer: Answer) -> str:
    lines = []
    for name, tool in answer["tools"].items():
        label = " ".join(filter(None, (TOOLS[name].label, tool["release"])))
        behind = (
            f", which leads to {tool['real_path']}" if tool["real_path"] not in (None, tool["path"]) else ""
        )
        copy = f"You get {tool['path']}{behind}." if tool["path"] else "It is not on your PATH."
        lines += [f"{label}: {tool['status']}", *(f"  {line}" for line in (copy, *tool["results"]))]
    return paragraphs([lines or ["No tool was checked."], *remedies(answer)])


def remedies(answer: Answer) -> list[list[str]]:
    parts = {
        "What you can do:": answer["for_you"],
        f"What to send to your admin, about {answer['user'] or 'you'} on {answer['host']}:": answer[
            "for_your_admin"
        ],
    }
    return [
        [heading, *(line for finding in findings for line in _finding(finding))]
        for heading, findings in parts.items()
        if findings
    ]


def _finding(finding: ReportedFinding) -> list[str]:
    first, *rest = summary.lines_of(finding)
    return [f"  [{finding['id']}] {first}", *(f"    {line}" for line in rest)]
