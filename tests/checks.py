"""What the scenarios check, by means that share no code with the collection."""

import base64
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple, TypeVar

from tests.bed import Host
from tests.bed.shell import REPOSITORY
from tests.bed.snapshot import Snapshot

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
CRASHED = re.compile(r"Connection to Agent (is )?lost|Local Endpoint is not available|capture_crashed")
T = TypeVar("T")


class Capture(NamedTuple):
    files: list[str]
    samples: int
    deepest_stack: int


def outlasting_crashes(capture: Callable[[], T], said: Callable[[T], str] = str) -> T:
    """On a busy machine the real nsys now and then crashes by itself. Only that gets two more tries."""
    for _ in range(2):
        result = capture()
        if not CRASHED.search(said(result)):
            return result
    return capture()


def capture_as(host: Host, user: str, seconds: int = 120) -> Capture:
    """Profile a loop with the `nsys` that an ordinary user gets in a new session."""
    done = outlasting_crashes(lambda: host.run(f"limit={seconds}{CAPTURE}", user, check=False))
    assert done.returncode == 0, done.stdout + done.stderr
    files = host.run("find own -maxdepth 1 -type f -size +0 -printf '%f\n'", user).stdout.split()
    with tempfile.NamedTemporaryFile() as export:
        export.write(base64.b64decode(host.run("base64 own/own.sqlite; rm -rf own", user).stdout))
        export.flush()
        with closing(sqlite3.connect(export.name)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}

            def number(query: str, table: str) -> int:
                return (
                    database.execute(f"SELECT {query} FROM {table}").fetchone()[0] if table in tables else 0
                )

            samples = number("COUNT(*)", "COMPOSITE_EVENTS")
            return Capture(files, samples, number("MAX(stackDepth) + 1", "SAMPLING_CALLCHAINS"))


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
