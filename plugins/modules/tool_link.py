#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: tool_link
short_description: Point a path at a tool's file, through the alternatives system where that manages the path
version_added: 0.1.0
description:
  - Makes a symbolic link and records it in the host's ledger. It never replaces a regular file or a folder.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  path:
    description: The link.
    type: path
    required: true
  target:
    description: What it leads to.
    type: path
    required: true
  alternative:
    description:
      - The name under which packages register O(path) with C(update-alternatives).
      - Where the host has that program, O(target) is registered and selected by hand. A package that is
        installed later then leaves the link alone.
    type: str
"""

EXAMPLES = r"""
- name: Make one release the nsys that users get
  gpulab.profiling.tool_link:
    path: /usr/local/bin/nsys
    target: /opt/nvidia/nsight-systems-cli/2025.3.1/target-linux-x64/nsys
    alternative: nsys
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common import commands
from ..module_utils._provisioner.changes import alternatives
from ..module_utils._provisioner.changes.change_set import changing


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "target": {"type": "path", "required": True},
            "alternative": {"type": "str"},
        },
        supports_check_mode=True,
    )
    path, target, name = Path(module.params["path"]), module.params["target"], module.params["alternative"]
    if path.exists() and not path.is_symlink():
        module.fail_json(
            msg=f"{path} is somebody's own file, not a link; move it away to have {target} there"
        )
    with changing(module) as changes:
        if name and commands.find(alternatives.PROGRAM):
            alternatives.select(name, path, target, changes)
        else:
            changes.write_link(path, target)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
