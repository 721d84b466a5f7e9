"""What the command tells a user: which copy of each tool they get, whether it works, and who can fix it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

from .._common.finding_kinds import KINDS, USERS_OWN, FindingId, Verdict
from .._common.findings import Finding
from .._provisioner.engine.run import Run
from .._provisioner.model.catalog import TOOLS
from .._provisioner.report import record, summary
from .._provisioner.report.record import ReportedFinding
from .._provisioner.rules.diagnosis import root_causes
from .._provisioner.rules.diagnosis.error_lines import ErrorLine

FORMAT = 1
Status = Literal["works", "limited", "fails", "not proved"]
# Outside Tegra the group debug opens nothing, so a user who is not in it lacks nothing.
OF_THE_GROUP: tuple[FindingId, ...] = ("group_missing", "group_in_directory")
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


def of_run(run: Run, errors: Sequence[ErrorLine] = ()) -> Answer:
    """With ``errors``, it holds only the findings that explain them."""
    state = run.state
    tools = {name: _tool(run, name) for name in (run.tools if state.observed else ()) if name in TOOLS}
    findings = [found for found in state.findings if errors or _concerns_user(run, found)]
    causes = [
        cause
        for cause in root_causes.fold(findings)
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
        "for_you": [record.reported(cause) for cause in causes if cause.finding.id in USERS_OWN],
        "for_your_admin": [record.reported(cause) for cause in causes if cause.finding.id not in USERS_OWN],
    }


def of_failure(user: str) -> Answer:
    """For a check that could not be made."""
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
    if finding.id == "proof_not_run" and _is_quick(run):
        return False
    return finding.id not in OF_THE_GROUP or run.host.is_tegra or run.settings.gpu_counters == "users"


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
    results = [_result(proof["name"], proof["result"], proof in ran) for proof in proofs]
    status: Status = "works" if all(proof["status"] == "passed" for proof in ran) else "limited"
    return {
        "status": "fails" if faults or not (copy or ran) else status if ran else "not proved",
        "path": on_path["path"] if on_path else copy["path"] if copy else None,
        "real_path": copy["path"] if copy else None,
        "release": str(release) if release else None,
        "results": ["The quick check runs no test program."] if _is_quick(run) else results,
    }


def _result(name: str, result: str, has_run: bool) -> str:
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
    return _text([lines or ["No tool was checked."], *_remedies(answer)])


def explanation(errors: Sequence[ErrorLine], answer: Answer | None) -> str:
    """``answer`` is None when nothing on a host can cause these errors."""
    sections = [
        [f"Known as: {known.line}", *(f"  {words}" for words in (known.meaning, known.advice) if words)]
        for known in errors
    ]
    if answer:
        sections += _remedies(answer) or [[_nothing_found(answer)]]
    return _text(sections)


def _nothing_found(answer: Answer) -> str:
    working = [TOOLS[name].label for name, tool in answer["tools"].items() if tool["status"] == "works"]
    tried = f" A test of {' and '.join(working)} passed here." if working else ""
    absent = [TOOLS[name].label for name, tool in answer["tools"].items() if not tool["path"]]
    more = "" if answer["works"] else " Something else is wrong, which `gpulab-profiling doctor` shows."
    if absent:
        more = f" You have no {' and no '.join(absent)} here, so run this where the error happened."
    return f"None of this error's known causes was found on {answer['host']} in this shell.{tried}{more}"


def _remedies(answer: Answer) -> list[list[str]]:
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


def _text(sections: Sequence[Sequence[str]]) -> str:
    return "\n\n".join("\n".join(map(summary.printable, lines)) for lines in sections) + "\n"
