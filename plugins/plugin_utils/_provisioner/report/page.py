"""Render report.html: a table of hosts and their tools' test results, then findings, releases and changes.

The page is one file that loads nothing. Text from a host is escaped, and never read as a template.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..._common.finding_kinds import KINDS, SEVERITIES, VERDICTS
from ..model.catalog import TOOLS
from ..rules.proofs.definitions import PROOFS
from .record import Record, finding_key, findings_and_symptoms
from .summary import platform_of

HEADINGS = {name: tool.label for name, tool in TOOLS.items()}
HEADINGS.update(nsys="CPU sampling", nsys_gpu="CUDA trace", vscode="VS Code", remote_target="Remote GUI")
HEADINGS.update(compute_sanitizer="Sanitizer", graphics="Graphics")  # the columns are narrow
TOOL_OF = {proof.name: proof.tool for proof in PROOFS}


def render(records: Mapping[str, Record]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    ordered = dict(
        sorted(
            records.items(), key=lambda pair: (-VERDICTS.index(pair[1]["verdict"]), _natural_order(pair[0]))
        )
    )
    numbers = {name: number for number, name in enumerate(ordered)}
    columns = _columns(ordered)
    counts = collections.Counter(record["verdict"] for record in ordered.values())
    return environment.get_template("report.html.j2").render(
        counts={verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]},
        newest=max((record["time"] for record in ordered.values()), default=""),
        headings=[HEADINGS.get(name, name) for name in columns],
        hosts=[_row(name, record, columns) for name, record in ordered.items()],
        numbers=numbers,
        findings=_findings(ordered),
        releases=_releases(ordered),
        changes=_changes(ordered),
    )


def _natural_order(name: str) -> list[str]:
    """A sort key that puts node2 before node10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _columns(records: Mapping[str, Record]) -> list[str]:
    """The tests that get a column: those that any host ran, or whose tool has a finding."""
    seen = {_column_of(proof["name"]) for record in records.values() for proof in record["proofs"]}
    seen |= {
        str(found["tool"])
        for record in records.values()
        for found in findings_and_symptoms(record)
        if found["tool"] in TOOL_OF
    }
    return [name for name in TOOL_OF if name in seen] + sorted(seen - set(TOOL_OF))


def _column_of(proof: str) -> str:
    """A test's name without its group of users (after @), and without the mark of a retry as root."""
    return proof.partition("@")[0].removesuffix("_root")


def _row(name: str, record: Record, columns: list[str]) -> dict[str, Any]:
    known = {**record, **(record["last_seen"] or {})}
    return {
        **known,
        "name": name,
        "system": platform_of(record["last_seen"] or record),
        "cells": [_cell(record, column) for column in columns],
        "ids": list(dict.fromkeys(finding["id"] for finding in record["findings"])),
    }


def _cell(record: Record, column: str) -> dict[str, str] | None:
    """One host's result in a column. If groups of users differ, a failure is shown."""
    proofs, tool = {proof["name"]: proof for proof in record["proofs"]}, TOOL_OF.get(column, "")
    of_groups = [proof for name, proof in proofs.items() if name.partition("@")[0] == column]
    proof = min(of_groups, key=lambda proof: proof["status"] != "failed", default=None)
    if not proof:
        lacking = next(
            (found for found in findings_and_symptoms(record) if tool and found["tool"] == tool), None
        )
        return {"status": "failed", "text": "missing", "title": lacking["evidence"]} if lacking else None
    release = proof.get("release", record["tools"].get(tool, {}).get("release")) or ""
    as_root = proof["status"] == "failed" and proofs.get(f"{column}_root", {}).get("status") == "passed"
    status = "root" if as_root else proof["status"]
    return {"status": status, "text": release if column != "nsys_gpu" else "", "title": proof["result"]}


def _findings(records: Mapping[str, Record]) -> list[dict[str, Any]]:
    """Group the findings by id, gravest first. In a group, hosts with the same words share one case."""
    groups: dict[tuple[str, bool], dict[str, Any]] = {}
    for host, finding in ((name, found) for name, record in records.items() for found in record["findings"]):
        group = groups.setdefault(
            (finding["id"], finding["acknowledged"] is not None),
            {**finding, "meaning": KINDS[finding["id"]].meaning.replace("`", ""), "hosts": {}, "cases": {}},
        )
        group["severity"] = min(group["severity"], finding["severity"], key=SEVERITIES.index)
        group["hosts"][host] = None
        # Words, a command, and words again. The command gets a line of its own, so no stop follows it.
        parts = re.split(r"`([^`]*)`[.,]? ?", finding["remedy"], maxsplit=1)
        case: dict[str, Any] = {**finding, "parts": parts, "hosts": {}}
        case = group["cases"].setdefault((finding["evidence"], finding["remedy"]), case)
        case["hosts"][host] = None
        since = records[host]["standing"][finding_key(finding)]
        case["since"] = min(case.get("since", since), since)
        case["symptoms"] = list({one["id"]: one for one in finding["symptoms"] + case["symptoms"]}.values())
    return sorted(
        groups.values(),
        key=lambda group: (
            group["acknowledged"] is not None,
            SEVERITIES.index(group["severity"]),
            -len(group["hosts"]),
        ),
    )


def _releases(records: Mapping[str, Record]) -> dict[str, list[tuple[str, list[str]]]]:
    hosts: dict[str, dict[str, list[str]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for name, record in records.items():
        for tool, details in record["tools"].items():
            hosts[TOOLS[tool].label][str(details["release"])].append(name)
        if record["platform"] and record["platform"]["driver"]:
            hosts["GPU driver"][record["platform"]["driver"]].append(name)
    return {label: sorted(found.items(), key=lambda pair: -len(pair[1])) for label, found in hosts.items()}


def _changes(records: Mapping[str, Record]) -> dict[str, list[str]]:
    def shown(value: Any) -> str:
        return "none" if value in (None, []) else ", ".join(value) if isinstance(value, list) else str(value)

    hosts: dict[str, list[str]] = collections.defaultdict(list)
    for name, record in records.items():
        lines = []
        if since := record["since_last_run"]:
            lines += [f"{key}: {shown(a)} → {shown(b)}" for key, (a, b) in since["differences"].items()]
            lines += [f"new: {found}" for found in since["new_findings"]]
            lines += [f"gone: {found}" for found in since["gone_findings"]]
        lines += [f"set-up: {change}" for change in record["changes"] if record["applied"]]
        for line in lines:
            hosts[line].append(name)
    return hosts
