"""Write the doctor's answer as gauges in Prometheus's text format.

Each label is a fixed word or a release's number, so none needs escaping.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

from .._common.finding_kinds import VERDICTS
from .answers import Answer, Status


def _gauge(name: str, meaning: str, values: Iterable[tuple[dict[str, object], float]]) -> str:
    lines = [f"# HELP gpulab_profiling_{name} {meaning}", f"# TYPE gpulab_profiling_{name} gauge"]
    for labels, value in values:
        pairs = ",".join(f'{label}="{text}"' for label, text in labels.items())
        lines.append(f"gpulab_profiling_{name}{pairs and f'{{{pairs}}}'} {int(value)}")
    return "".join(f"{line}\n" for line in lines)


def render(answer: Answer, now: float) -> str:
    tools = answer["tools"]
    findings = {found["id"]: found["severity"] for found in (*answer["for_you"], *answer["for_your_admin"])}
    statuses = [(name, status) for name in tools for status in get_args(Status)]
    return "".join(
        (
            _gauge("works", "Whether every tool gives a result.", [({}, answer["works"])]),
            _gauge("last_check_timestamp_seconds", "When the check ended.", [({}, now)]),
            _gauge(
                "verdict",
                "1 for the host's verdict.",
                (({"verdict": verdict}, verdict == answer["verdict"]) for verdict in VERDICTS),
            ),
            _gauge(
                "tool_status",
                "1 for each tool's status.",
                (({"tool": n, "status": s.replace(" ", "_")}, tools[n]["status"] == s) for n, s in statuses),
            ),
            _gauge(
                "tool_info",
                "The release that the user gets.",
                (
                    ({"tool": n, "release": tool["release"]}, 1)
                    for n, tool in tools.items()
                    if tool["release"]
                ),
            ),
            _gauge(
                "finding",
                "A problem that the check found.",
                (({"id": name, "severity": severity}, 1) for name, severity in sorted(findings.items())),
            ),
        )
    )
