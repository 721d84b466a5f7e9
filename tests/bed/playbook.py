"""Run ansible-playbook on hosts of the bed, as a user would from a clone."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import caches
from .cleanup import scratch_folder
from .host import Host
from .shell import REPOSITORY


@dataclass(frozen=True)
class PlaybookRun:
    exit_code: int
    output: str = field(repr=False)
    report: dict | None = field(repr=False)


def write_inventory(path: Path, hosts: Iterable[Host]) -> None:
    path.write_text(json.dumps({"all": {"hosts": {host.name: host.variables for host in hosts}}}, indent=2))


def read_inventory(path: Path) -> dict[str, Host]:
    """Reach the hosts of a bed that another process keeps up."""
    entries = json.loads(path.read_text())["all"]["hosts"]
    return {name: Host(name, variables) for name, variables in entries.items()}


def run_playbook(
    *hosts: Host,
    playbook: str | Path = "setup-profiling.yml",
    extra_vars: Mapping[str, object] | None = None,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    core: Path = Path(sys.prefix),
    cwd: Path = REPOSITORY,
) -> PlaybookRun:
    """Run a playbook with the ansible-core of the Python environment `core`."""
    with scratch_folder() as scratch:
        inventory = scratch / "inventory.json"
        write_inventory(inventory, hosts)
        variables = {"profiling_report_dir": f"{scratch}/profiling-report", **(extra_vars or {})}
        argv = [core / "bin/ansible-playbook", playbook, "-i", inventory, "-e", json.dumps(variables), *args]
        is_this_clone = cwd == REPOSITORY and "ANSIBLE_COLLECTIONS_PATH" not in (env or {})
        environment = {**os.environ, **(caches.controller_environment(core) if is_this_clone else {})}
        done = subprocess.run(
            argv,
            cwd=cwd,
            # Connections of its own make each run a new login, as a later run by a user would be.
            env={**environment, "ANSIBLE_SSH_CONTROL_PATH_DIR": str(scratch), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        print(done.stdout)  # pytest shows it when the test fails.
        report = cwd / str(variables["profiling_report_dir"]) / "report.json"
        parsed = json.loads(report.read_text()) if report.exists() else None
        return PlaybookRun(done.returncode, done.stdout, parsed)
