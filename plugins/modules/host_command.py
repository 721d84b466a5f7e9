#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: host_command
short_description: Install the command gpulab-profiling and its settings (internal)
version_added: 0.1.0
description:
  - Writes C(/usr/local/bin/gpulab-profiling) and C(/etc/gpulab-profiling.json), and records both in the
    host's ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
options:
  src:
    description: The command, as a file on the host. Without it, the installed command is left as it is.
    type: path
  settings:
    description: The settings that the command judges by. Every user can read them.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Tell the command which tools to check
  gpulab.profiling.host_command:
    settings: {profiling_tools: [nsys, ncu]}
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers.host_command import PATH, SETTINGS


def main() -> None:
    module = AnsibleModule(
        argument_spec={"src": {"type": "path"}, "settings": {"type": "dict", "required": True}},
        supports_check_mode=True,
    )
    with changing(module) as changes:
        changes.write_file(SETTINGS.path, SETTINGS.render(module.params["settings"]))
        if module.params["src"]:
            changes.write_file(Path(PATH), Path(module.params["src"]).read_bytes(), executable=True)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
