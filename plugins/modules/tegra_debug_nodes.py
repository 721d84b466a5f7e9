#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: tegra_debug_nodes
short_description: Open the debug device nodes of a Tegra GPU to a group
version_added: 0.1.0
description:
  - Writes a udev rule for later boots, changes the nodes that exist now, and records both in the ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  group:
    description: The group that may read and write the nodes.
    type: str
    default: debug
  live:
    description: Whether to change the nodes that exist now. In a chroot they are the builder's.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Let the debug group use the GPU's debugger and profiler
  gpulab.profiling.tegra_debug_nodes:
"""

RETURN = r""" # """

import os
import shutil
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import tegra
from ..module_utils._provisioner.state.ledger import Entry


def open_node(path: str, group: str) -> None:
    shutil.chown(path, group=group)
    os.chmod(path, tegra.NODE_MODE)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "group": {"type": "str", "default": "debug"},
            "live": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    group = module.params["group"]
    with changing(module) as changes:
        changes.write_file(Path(tegra.RULES_FILE), tegra.udev_rules(group).encode())
        for node in tegra.debug_nodes() if module.params["live"] else []:
            if not tegra.is_open_to(node, group):
                before, after = f"{node['group']} {node['mode']:04o}", f"{group} {tegra.NODE_MODE:04o}"
                entry = Entry("device", node["path"], before, after)
                changes.make(entry, partial(open_node, node["path"], group))
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
