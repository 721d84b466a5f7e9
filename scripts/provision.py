"""`make provision`: run setup-profiling.yml from an environment of its own. Valid Python 3.6."""

import argparse
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import environment

ENVIRONMENTS = Path(".provision").resolve()


def core_version(text: str) -> str:
    if not re.fullmatch(r"2\.(1[6-9]|[2-9]\d)", text):
        raise argparse.ArgumentTypeError(f"ANSIBLE_CORE is {text}; give 2.16 or later, as in 2.19")
    return text


def ansible_playbook(core: str) -> str:
    folder = ENVIRONMENTS / f"core-{core or 'newest'}-python-{environment.VERSION}"
    finished = folder / "installed"
    if not finished.exists():
        print(f"Installing ansible-core into {folder}.", flush=True)
        environment.create(folder, f"ansible-core~={core}.0" if core else "ansible-core>=2.16")
        finished.touch()
    return str(folder / "bin/ansible-playbook")


def sudo_needs_password() -> bool:
    """Without --reset-timestamp a password typed a moment ago would count, and Ansible cannot use that."""
    probe = ["sudo", "--non-interactive", "--reset-timestamp", "true"]
    if os.geteuid() == 0 or not shutil.which("sudo"):
        return False
    return subprocess.run(probe, stderr=subprocess.DEVNULL, check=False).returncode != 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="make provision", add_help=False, allow_abbrev=False)
    parser.add_argument("--core", type=core_version)
    parser.add_argument("-i", "--inventory", action="append", default=[])
    ours, for_ansible = parser.parse_known_args()
    if "" in ours.inventory:
        parser.error("INVENTORY is empty. To set up this machine, leave it out")
    program = ansible_playbook(ours.core)
    if not ours.inventory and os.isatty(0) and sudo_needs_password():
        for_ansible.append("--ask-become-pass")
    inventories = [f"--inventory={source}" for source in ours.inventory]
    # Ansible refuses to start in a locale that is not UTF-8, or that the machine lacks.
    variables = {**os.environ, "LC_ALL": "C.UTF-8"}
    os.execve(program, [program, "setup-profiling.yml", *inventories, *for_ansible], variables)


if __name__ == "__main__":
    main()
