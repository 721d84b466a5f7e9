#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_scripts
short_description: Install the Slurm prolog and epilog that open profiling to one job (internal)
version_added: 0.2.0
description:
  - Writes the scripts below C(/usr/local/libexec/gpulab-profiling), and records them in the host's ledger.
  - It does not edit Slurm's configuration.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
options:
  programs:
    description: The folder of Slurm's commands. Slurm gives a prolog no PATH.
    type: str
    required: true
  level:
    description: The level of C(kernel.perf_event_paranoid) that a job gets.
    type: int
    default: 1
  attach:
    description: Whether a job may also attach a debugger.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install the prolog and the epilog
  gpulab.profiling.job_scripts:
    programs: /usr/bin
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes import job_scripts
from ..module_utils._provisioner.changes.change_set import changing


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "programs": {"type": "str", "required": True},
            "level": {"type": "int", "default": 1},
            "attach": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    with changing(module) as changes:
        for path, text in job_scripts.texts(**module.params).items():
            changes.write_file(Path(path), text.encode(), executable=True)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
