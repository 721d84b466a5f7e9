"""Run ``host_facts`` or ``tool_proof`` from the command that set-up has installed on a host.

That takes one round trip, where a module must be packed, sent and compiled. See ``bootstrap.py``.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....module_utils._provisioner.readers.host_command import PATH
from ....module_utils._provisioner.state.store import STATE_FOLDER
from ..engine import command_file
from ..engine.remote import Result
from .bootstrap import MARK

MODULES = ("host_facts", "tool_proof")
BOOTSTRAP = Path(__file__).with_name("bootstrap.py").read_text(encoding="utf-8")
PYTHON = "/usr/bin/python3"


def run(action: Any, module: str, options: Mapping[str, object], python: str | None) -> Result | None:
    """Return the module's result, or None if the host cannot answer in this way."""
    connection = action._connection
    # The request goes through standard input, as sudo logs a command line. Other methods take a terminal.
    if (
        module not in MODULES
        or not connection.has_pipelining
        or (connection.become and connection.become.name != "sudo")
    ):
        return None
    request = {"command": PATH, "sha256": command_file.sha256(), "folder": str(STATE_FOLDER)}
    text = json.dumps(
        {**request, "may_write": not action._task.check_mode, "module": module, "options": options}
    )
    line = f"{action._compute_environment_string()} {python or PYTHON} -I -S - || cat >/dev/null"
    output = action._low_level_execute_command(line, in_data=f"{BOOTSTRAP}\nmain({text!a})\n".encode())
    answers = [line[len(MARK) :] for line in output["stdout"].splitlines() if line.startswith(MARK)]
    result: Result | None = json.loads(answers[-1]) if answers else None
    return result
