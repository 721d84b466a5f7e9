#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: shared_folder
short_description: Fill or empty the folder from which nodes share the tools (internal)
version_added: 0.2.0
description:
  - Unpacks releases below C(profiling_install_dir), and writes their commands and modulefiles.
  - Needs no root. Root acts as the account that owns the folder.
  - The folder has a ledger and a lock of its own, so one node writes at a time and any node can undo it.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
  - gpulab.profiling.common.source
options:
  install_dir:
    description: The folder.
    type: str
    required: true
  module_dir:
    description: The folder of modulefiles.
    type: str
  login_user:
    description: The account that logged in, for become methods that do not pass it on, such as su.
    type: str
  state:
    description: With V(absent), remove all that the folder's ledger lists.
    type: str
    choices: [present, absent]
    default: present
  specs:
    description: The releases to unpack from O(source), each named by the folder that it gets.
    type: list
    elements: str
    default: []
  files:
    description: The commands and modulefiles to write. A file that somebody else wrote or edited stays.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: Where it belongs.
        type: str
        required: true
      link:
        description: Its target, if it is a link.
        type: str
      text:
        description: Its text. A file with neither link nor text is a copy of O(src).
        type: str
      executable:
        description: Whether it is a program.
        type: bool
        default: false
  src:
    description: The command C(gpulab-profiling), as a file on the host.
    type: path
"""

EXAMPLES = r"""
- name: Remove what set-up put into the folder
  gpulab.profiling.shared_folder:
    install_dir: /apps/nvidia
    state: absent
"""

RETURN = r""" # """

from typing import Any, List, Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.changes.change_set import Changes
from ..module_utils._provisioner.install import folder_changes
from ..module_utils._provisioner.packages.manager import SOURCE_OPTIONS
from ..module_utils._provisioner.readers import accounts
from ..module_utils._provisioner.readers.shared_folder import Folders


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "install_dir": {"type": "str", "required": True},
            "module_dir": {"type": "str"},
            "login_user": {"type": "str"},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "specs": {"type": "list", "elements": "str", "default": []},
            "files": {
                "type": "list",
                "elements": "dict",
                "default": [],
                "options": {
                    "path": {"type": "str", "required": True},
                    "link": {"type": "str"},
                    "text": {"type": "str"},
                    "executable": {"type": "bool", "default": False},
                },
            },
            "src": {"type": "path"},
            **SOURCE_OPTIONS,
        },
        supports_check_mode=True,
    )
    params = module.params
    folders = Folders.here(params["install_dir"], params["module_dir"])
    if params["state"] == "absent" and not folders.state.exists():
        module.exit_json(changed=False, diff=[], undone=[], entries=[], kept=[])

    def work(changes: Changes, sent: List[str]) -> Mapping[str, Any]:
        if params["state"] == "absent":
            return folder_changes.empty(folders, changes)
        if params["specs"]:
            return folder_changes.unpack(params, changes, sent)
        return folder_changes.write(params["files"], changes, next(iter(sent), None))

    sent = [params["src"]] if params["src"] else params["source"]["files"]
    with reported_by(module):
        caller = accounts.calling_user(params["login_user"])
        result = folder_changes.as_writer(folders, caller, work, sent, check_mode=module.check_mode)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
