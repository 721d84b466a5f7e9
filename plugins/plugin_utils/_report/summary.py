"""The closing summary: a line a host, then the changes, then each finding with its remedy."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence
from typing import Any

from .._rules.findings import VERDICTS
from .._rules.tools.catalog import TOOLS
from .record import SEVERITIES

Record = Mapping[str, Any]
MOST_NAMES = 8


def render(records: Mapping[str, Record]) -> str:
    counts = collections.Counter(record["verdict"] for record in records.values())
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    sections = [[f"Profiling: {tally}"], _host_lines(records), _changes(records), *_findings(records)]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def printable(line: str) -> str:
    """Text from a host must not move the cursor or start a line of its own."""
    return "".join(character if character.isprintable() else " " for character in line)


def _host_lines(records: Mapping[str, Record]) -> list[str]:
    rows = [(name, record["verdict"], _platform(record), _tools(record)) for name, record in records.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _platform(record: Record) -> str:
    platform = record["platform"]
    if not platform:
        return ""
    traits = [platform["arch"], *([platform["kind"]] if platform["kind"] != "generic" else [])]
    traits += [trait for trait in ("wsl2", "container", "chroot") if platform[trait]]
    return f"{platform['distribution'].replace(' GNU/Linux', '')}, {' '.join(traits)}"


def _tools(record: Record) -> str:
    """nsys's capture in full, and a word for each other tool. report.json has the rest."""
    parts = []
    for name in dict.fromkeys([*record["tools"], *(proof["tool"] for proof in record["proofs"])]):
        release = record["tools"].get(name, {}).get("release")
        label = f"{TOOLS[name].label} {release}" if release else name
        proofs = [
            proof for proof in record["proofs"] if proof["tool"] == name and proof["status"] != "not_run"
        ]
        results = list(map(_capture if name == "nsys" else _status, proofs))
        parts.append(f"{label} {', '.join(results) or 'not proved'}")
    return "; ".join(parts)


def _capture(proof: Record) -> str:
    if proof["name"].startswith("nsys_gpu"):
        return f"CUDA trace {_status(proof)}"
    return f"as {proof['user']}: {proof['result']}" + (
        f" (on {proof['ran_at'][:10]})" if proof["reused"] else ""
    )


def _status(proof: Record) -> str:
    return f"{proof['status']}{' as root' if proof['name'].endswith('_root') else ''}"


def _changes(records: Mapping[str, Record]) -> list[str]:
    hosts_by_change: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for name, record in records.items():
        heading = (
            "Would change"
            if record["check_mode"]
            else "Changed"
            if record["applied"]
            else "Planned, not finished"
        )
        for change in record["changes"]:
            hosts_by_change[heading, change].append(name)
    lines = []
    for heading in dict.fromkeys(heading for heading, _change in hosts_by_change):
        lines.append(f"{heading}:")
        lines += [
            f"  {_names(hosts)}: {key[1]}" for key, hosts in hosts_by_change.items() if key[0] == heading
        ]
    return lines


def _findings(records: Mapping[str, Record]) -> list[list[str]]:
    hosts_by_finding: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
    for name, record in records.items():
        for finding in record["findings"]:
            hosts_by_finding[tuple(finding[key] for key in ("severity", "id", "evidence", "remedy"))].append(
                name
            )
    ordered = sorted(hosts_by_finding.items(), key=lambda pair: SEVERITIES.index(pair[0][0]))
    return [
        [f"[{severity}] {finding_id} on {_names(hosts)}", f"  {evidence}", f"  Remedy: {remedy}"]
        for (severity, finding_id, evidence, remedy), hosts in ordered
    ]


def _names(hosts: Sequence[str]) -> str:
    more = len(hosts) - MOST_NAMES
    return ", ".join(hosts[:MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
