"""What the scenarios check, by means that share no code with the collection."""

import base64
import re
import sqlite3
from contextlib import closing
from typing import NamedTuple

from tests.bed import Host
from tests.bed.shell import REPOSITORY
from tests.bed.snapshot import Snapshot
from tests.nsys_crashes import retry_plain_nsys

SPIN = "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done"
# An nsys that crashes leaves processes behind, which would hold the session's output open for ever.
CAPTURE = f"""
rm -rf own; mkdir own; cd own
TMPDIR=$PWD timeout -s KILL "$limit" nsys profile -t none -b dwarf --export sqlite -o own sh -c '{SPIN}' \\
    >said 2>&1
status=$?
grep -lszxF "TMPDIR=$PWD" /proc/[0-9]*/environ | cut -d/ -f3 | xargs -r kill -KILL
cat said; rm said; exit $status
"""
REPORT_HEADER = "NVIDIA Tegra Profiler Report"
MIN_SAMPLES = 10  # The loop above, and that of set-up's proof, give over a hundred.


class Capture(NamedTuple):
    samples: int
    deepest_stack: int


def capture_as(host: Host, user: str, seconds: int = 120) -> Capture:
    """Profile a loop with the `nsys` that an ordinary user gets in a new session."""
    done = retry_plain_nsys(lambda: host.run(f"limit={seconds}{CAPTURE}", user, check=False))
    assert done.returncode == 0, done.stdout + done.stderr
    assert is_report(host, user, "own/own.nsys-rep")
    return _count(host.run("base64 own/own.sqlite && rm -rf own", user).stdout)


def is_report(host: Host, user: str, path: str) -> bool:
    """Whether a file begins as nsys's reports do."""
    return host.run(f"head --bytes=100 {path}", user, check=False).stdout.startswith(REPORT_HEADER)


def read_report(host: Host, user: str, path: str) -> Capture:
    """Have nsys export a report, which fails unless that is whole."""
    export = f"nsys export --type sqlite --force-overwrite true --output ~/export.sqlite {path} >&2"
    return _count(host.run(f"{export} && base64 ~/export.sqlite && rm ~/export.sqlite", user).stdout)


def _count(export_in_base64: str) -> Capture:
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(base64.b64decode(export_in_base64))
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        assert "ANALYSIS_DETAILS" in tables

        def number(query: str, table: str) -> int:
            return database.execute(f"SELECT {query} FROM {table}").fetchone()[0] if table in tables else 0

        samples = number("COUNT(*)", "COMPOSITE_EVENTS")
        return Capture(samples, number("MAX(stackDepth) + 1", "SAMPLING_CALLCHAINS"))


def has_samples(entry: dict) -> bool:
    """Whether the proof of nsys in a report's entry ran its program to the end, and took samples of it."""
    proof = next(proof for proof in entry["proofs"] if proof["name"] == "nsys")
    return proof["finished"] and proof["samples"] >= MIN_SAMPLES


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    """The packages and the system's files that differ, but for the traces that the manual lists."""
    section = (REPOSITORY / "docs/removal.md").read_text().partition("## Traces")[2].partition("\n## ")[0]
    traces = [path for row in re.findall(r"(?m)^\| `.*", section) for path in re.findall(r"`(.+?)`", row)]
    files = [path for path in before.changed_files(after) if re.match(r"/(etc|usr/local|opt)(/|$)", path)]
    return before.changed_packages(after) + [path for path in files if path not in traces]


def findings(entry: dict) -> dict[str, str]:
    """A report entry's findings: each id's evidence and remedy."""
    texts: dict[str, str] = {}
    for finding in entry["findings"]:
        texts[finding["id"]] = f"{texts.get(finding['id'], '')}{finding['evidence']} {finding['remedy']} "
        texts |= {symptom["id"]: symptom["evidence"] for symptom in finding.get("symptoms", ())}
    return texts


def errors(entry: dict) -> list[str]:
    return [finding["id"] for finding in entry["findings"] if finding["severity"] == "error"]


def proofs(entry: dict) -> dict[str, str]:
    return {proof["name"]: proof["status"] for proof in entry["proofs"]}
