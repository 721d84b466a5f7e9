"""Render the summary that a playbook prints at its end: a line for each host, the changes, and each finding
with its remedy. Hosts with the same change or finding share its lines.
"""

from __future__ import annotations

import collections
from collections.abc import Mapping

from ....module_utils._provisioner.name_lists import short_list
from ..._common.finding_kinds import SEVERITIES, VERDICTS
from ..._common.text import printable
from ..engine.state import ProofEntry
from ..model.catalog import TOOLS
from ..rules.diagnosis.error_lines import ERROR_LINES
from ..rules.proofs.definitions import earlier_failures, has_samples
from .record import Record, ReportedFinding, Seen, findings_and_symptoms

OUTCOMES = ("clean", "partly undone", "done", "failed", *VERDICTS)
HEADINGS = {"remove": "Removal", "capture": "Capture"}


def render(records: Mapping[str, Record]) -> str:
    counts = collections.Counter(map(_outcome, records.values()))
    tally = ", ".join(f"{counts[word]} {word}" for word in OUTCOMES if counts[word])
    heading = next((HEADINGS[r["run"]] for r in records.values() if r["run"] in HEADINGS), "Profiling")
    sections = [
        [f"{heading}: {tally}"],
        _host_lines(records),
        _changes(records),
        *_findings(records),
        _since_last_run(records),
        _explanation(records),
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _outcome(record: Record) -> str:
    """The host's verdict. A removal or a capture gets other words, as it does not judge the host."""
    if record["run"] == "capture" and record["verdict"] not in ("error", "unreachable"):
        return "failed" if record["verdict"] == "not_ready" else "done"
    if record["run"] == "remove" and record["verdict"] not in ("error", "unreachable"):
        return "clean" if all(f["id"] == "setting_unknown" for f in record["findings"]) else "partly undone"
    return record["verdict"]


def _host_lines(records: Mapping[str, Record]) -> list[str]:
    rows = [(name, _outcome(record), platform_of(record), _tools(record)) for name, record in records.items()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def platform_of(record: Seen) -> str:
    platform = record["platform"]
    if not platform:
        return ""
    traits = [platform["arch"], *([platform["kind"]] if platform["kind"] != "generic" else [])]
    inside = {"wsl2": platform["wsl2"], "container": platform["container"], "chroot": platform["chroot"]}
    traits += [trait for trait, holds in inside.items() if holds]
    return f"{platform['distribution'].replace(' GNU/Linux', '')}, {' '.join(traits)}"


def _tools(record: Record) -> str:
    """Each tool's release and test result: in full for nsys, and in a word for the others."""
    parts = []
    for name in dict.fromkeys([*record["tools"], *(proof["tool"] for proof in record["proofs"])]):
        ran = [proof for proof in record["proofs"] if proof["tool"] == name and proof["status"] != "not_run"]
        release = next((proof.get("release") for proof in ran), record["tools"].get(name, {}).get("release"))
        label = " ".join(filter(None, [TOOLS[name].label, release])) if name in TOOLS else name
        firsts, differing = _merge_alike_groups(ran)
        results = [*map(_nsys_result if name == "nsys" else _status, firsts), *_other_groups(differing)]
        asked = record["tools"].get(name, {}).get("sources_asked")
        results = results or ["not proved"]
        results += [f"sources last asked {asked[:16].replace('T', ' ')} UTC"] if asked else []
        parts.append(f"{label} {', '.join(results)}")
    for name, tool in TOOLS.items():
        ids = {found["id"] for found in findings_and_symptoms(record) if found["tool"] == name}
        if ids and name not in record["tools"]:
            # The host may well have another release than the one that the settings ask for.
            parts.append(f"no {tool.label}{' that fits' if 'tool_unavailable' in ids else ''}")
    return "; ".join(parts)


def _merge_alike_groups(proofs: list[ProofEntry]) -> tuple[list[ProofEntry], list[ProofEntry]]:
    """Merge groups of users that fared like a test's first group into it. Also return those that differ."""
    firsts: dict[str, ProofEntry] = {}
    differing = []
    for proof in proofs:
        name = proof["name"].partition("@")[0]
        first = firsts.setdefault(name, proof)
        if proof is first:
            continue
        if (_works(proof), proof.get("release")) != (_works(first), first.get("release")) or _retries(proof):
            differing.append(proof)
        else:
            users = list(dict.fromkeys(first["users"] + proof["users"]))
            firsts[name] = {
                **first,
                "users": users,
                "user_count": len(users) + _unnamed(first) + _unnamed(proof),
            }
    return list(firsts.values()), differing


def _unnamed(proof: ProofEntry) -> int:
    """Count the users for whom the proof speaks, and whom its short list leaves out."""
    return max(0, proof.get("user_count", 0) - len(proof.get("users", ())))


def _works(proof: ProofEntry) -> bool:
    return proof["status"] == "passed" or has_samples(proof)


def _retries(proof: ProofEntry) -> str:
    return earlier_failures(proof) if _works(proof) else ""


def _other_groups(proofs: list[ProofEntry]) -> list[str]:
    users: dict[str, list[str]] = collections.defaultdict(list)
    unnamed: dict[str, int] = collections.defaultdict(int)
    for proof in proofs:
        outcome = "works" if _works(proof) else "fails"
        batch = " in batch jobs" if proof["name"].endswith("/batch") else ""
        words = f"{proof['release'] or 'it'} {outcome}{batch}{_retries(proof)}"
        users[words] = list(dict.fromkeys(users[words] + proof["users"]))
        unnamed[words] += _unnamed(proof)
    return [f"{words} for {short_list(names, unnamed[words])}" for words, names in users.items()]


def _nsys_result(proof: ProofEntry) -> str:
    if proof["name"].startswith("nsys_gpu"):
        return f"CUDA trace {_status(proof)}"
    others = len(proof.get("users", ())) + _unnamed(proof) - 1
    who = proof["user"] + (f" and {others} more" if others > 0 else "")
    return f"as {who}: {proof['result']}" + (f" (on {proof['ran_at'][:10]})" if proof["reused"] else "")


def _status(proof: ProofEntry) -> str:
    return f"{proof['status']}{' as root' if proof['name'].endswith('_root') else ''}{_retries(proof)}"


def _changes(records: Mapping[str, Record]) -> list[str]:
    sections: dict[str, dict[str, list[str]]] = {}
    for name, record in records.items():
        heading = "Changed" if record["applied"] else "Planned, but the run could not do all of it"
        if record["check_mode"]:
            heading = "Would change"
        for change in record["changes"]:
            sections.setdefault(heading, {}).setdefault(change, []).append(name)
    lines = []
    for heading, hosts_by_change in sections.items():
        lines.append(f"{heading}:")
        lines += [f"  {short_list(hosts)}: {change}" for change, hosts in hosts_by_change.items()]
    return lines


def _findings(records: Mapping[str, Record]) -> list[list[str]]:
    hosts_by_finding: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
    for name, record in records.items():
        for finding in record["findings"]:
            severity = finding["severity"] if finding["acknowledged"] is None else "acknowledged"
            lines = lines_of(finding) if finding["acknowledged"] is None else []
            hosts_by_finding[(severity, finding["id"], *lines)].append(name)
    order = (*SEVERITIES, "acknowledged")
    ordered = sorted(hosts_by_finding.items(), key=lambda pair: order.index(pair[0][0]))
    return [
        [f"[{severity}] {finding_id} on {short_list(hosts)}", *(f"  {line}" for line in lines)]
        for (severity, finding_id, *lines), hosts in ordered
    ]


def _since_last_run(records: Mapping[str, Record]) -> list[str]:
    hosts: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for name, record in records.items():
        since = record["since_last_run"]
        for word, ids in (("New", since["new_findings"]), ("Gone", since["gone_findings"])) if since else ():
            for finding_id in ids:
                hosts[word, finding_id].append(name)
    ordered = sorted(hosts.items(), key=lambda item: item[0][0] != "New")
    return [f"{word} since the last run: {name} on {short_list(names)}" for (word, name), names in ordered]


def lines_of(finding: ReportedFinding) -> list[str]:
    headline, *details = finding["lines"]
    return [
        headline,
        *(f"  {line}" for line in details),
        *(f"  As a result: {found['evidence']}" for found in finding["symptoms"]),
        *([f"Remedy: {finding['remedy']}"] if finding["remedy"] else []),
    ]


def _explanation(records: Mapping[str, Record]) -> list[str]:
    """Explain the error that the doctor was given, and say which finding causes it on each host."""
    asked = {name: record["error"] for name, record in records.items() if record["error"]}
    known_as = {line for error in asked.values() for line in error["known_as"]}
    if not known_as:
        return ["The doctor does not know this error."] if asked else []
    errors = [known for known in ERROR_LINES if known.line in known_as]
    lines = []
    for known in errors:
        lines.append(f"The error is known as: {known.line}")
        lines += [f"  {words}" for words in (known.meaning, known.advice) if words]
    if not any(known.findings for known in errors):  # no host can be the cause
        return lines
    hosts_by_answer: dict[str, list[str]] = collections.defaultdict(list)
    for name, error in asked.items():
        causes = ", ".join(error["explained_by"])
        otherwise = "none of its known causes was found" if records[name]["platform"] else "not examined"
        hosts_by_answer[f"explained by {causes}" if causes else otherwise].append(name)
    return lines + [f"  {short_list(hosts)}: {answer}" for answer, hosts in hosts_by_answer.items()]
