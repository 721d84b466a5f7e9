"""Decide and report for many copies of a real GPU host's facts. Prints the seconds and the peak megabytes."""

import json
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from plugins.plugin_utils._provisioner.engine import saved_facts
from plugins.plugin_utils._provisioner.engine.state import State
from plugins.plugin_utils._provisioner.model.plan import ALL_ROLES
from plugins.plugin_utils._provisioner.report import file, record, summary
from plugins.plugin_utils._provisioner.rules import decide
from plugins.plugin_utils._provisioner.rules.host import Host
from plugins.plugin_utils._provisioner.rules.releases import copies_in_use
from plugins.plugin_utils._provisioner.settings import schema
from tests.on_gpu.proofs import TOOLS

SAMPLES = Path(__file__).parents[1] / "unit/samples"


def write_fleet(folder: Path, count: int) -> None:
    for number in range(count):
        facts = json.loads((SAMPLES / f"h100-facts-{('before', 'after')[number % 2]}.json").read_text())
        facts["unknown_users"] = [f"user{number}"]  # One finding that no other host shares.
        saved = saved_facts.Saved(f"node{number}", facts, {"profiling_tools": TOOLS}, {})
        saved_facts.save(folder / f"facts/{number}.json", saved)


def decide_and_report(folder: Path) -> None:
    records = {}
    for path in folder.glob("facts/*.json"):
        saved = saved_facts.load(path)
        host = Host(saved.facts, saved.over(schema.load({})))
        choices, lacking = copies_in_use.in_use(host, TOOLS)
        state = State("doctor", list(ALL_ROLES), "", [], observed=True, choices=choices)
        state.add(lacking + decide.decide(host, ALL_ROLES, choices).findings)
        records[saved.name] = record.host_record(state, saved.facts, "2026-01-01T00:00:00Z", False)
    summary.render(records)
    file.merge(Path(tempfile.mkdtemp(dir=folder)), records)


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_fleet(Path(folder), count)
        start = time.perf_counter()
        decide_and_report(Path(folder))
        seconds = time.perf_counter() - start
        # Apart, as tracing slows it. Only what the work allocates counts, and not the interpreter.
        tracemalloc.start()
        decide_and_report(Path(folder))
        print(seconds, tracemalloc.get_traced_memory()[1] / 10**6)


if __name__ == "__main__":
    main(int(sys.argv[1]))
