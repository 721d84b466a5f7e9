"""What the modules really answered on a Debian 12 container, given out again in the same order.

Run as a program, this file stands in for a host's Python: it answers Ansible, and runs no module.
"""

import json
import re
import sys
import time
from pathlib import Path


def recorded(*names):
    """Each module's answers, by module."""
    answers = {}
    for name in names:
        for call in json.loads((Path(__file__).parent / f"samples/debian12-{name}.json").read_text()):
            answers.setdefault(call["module"], []).append(call["result"])
    for result in answers.get("host_facts", ()):
        facts_in(result)["system"]["time"] = int(time.time())  # or the host's clock would seem wrong
        if facts_in(result)["command"]["sha256"]:  # or any edit of the source would outdate the recordings
            facts_in(result)["command"]["sha256"] = _current_command()
    return answers


def _current_command():
    from plugins.plugin_utils._provisioner.engine import command_file

    return command_file.sha256()


def facts_in(result):
    return result["ansible_facts"]["gpulab_profiling"]


def answer(answers, module, earlier_calls):
    """The last answer of a module repeats."""
    return answers[module][min(earlier_calls.count(module), len(answers[module]) - 1)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    name = re.search(r"plugins\.modules\.(\w+)", sys.stdin.read()).group(1)
    with (folder / "calls").open("a+") as calls:
        calls.seek(0)
        print(json.dumps(answer(json.loads((folder / "answers").read_text()), name, calls.read().split())))
        print(name, file=calls)
