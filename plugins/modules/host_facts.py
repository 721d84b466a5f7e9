#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: host_facts
short_description: Gather what decides whether users can profile on a host
version_added: 0.1.0
description:
  - Reads the architecture, platform, loaders, GPUs, driver, every copy of each tool, kernel settings and
    accounts.
  - Changes nothing. A tool that hangs or crashes is reported in the facts and fails nothing.
  - Reads C(/etc/profile) in bash as each user, and ends whatever that starts. By default it runs none of a
    user's own start-up files.
  - Without root it can look at the shell of the calling user only, and not at sudo's C(secure_path).
  - Can be listed in C(ansible_facts_modules).
extends_documentation_fragment:
  - gpulab.profiling.common
options:
  users:
    description:
      - Whose groups and PATH to look at. C(%name) stands for a group's members.
      - Of more than 32 users, one of each kind is inspected.
      - By default, the account that called sudo, or else the one that logged in.
    type: list
    elements: str
    default: []
  login_user:
    description: The account that logged in, for become methods that do not pass it on, such as su.
    type: str
  groups:
    description: The groups to describe.
    type: list
    elements: str
    default: [debug, video, render, gpu-counters]
  tools:
    description: The tools to look for, named as in C(profiling_tools). By default, all.
    type: list
    elements: str
  launchers:
    description: Programs whose libraries to look at, as for M(gpulab.profiling.launcher).
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: The launcher.
        type: path
        required: true
      program:
        description: What it starts.
        type: path
        required: true
      library_path:
        description: The program's own library folders.
        type: list
        elements: path
        required: true
  shell_setup:
    description: For bash to run after C(/etc/profile), such as C(module load cuda). Never run as root.
    type: str
  install_dir:
    description: The folder that holds the tools in place of the system's packages.
    type: str
  module_dir:
    description: The folder of modulefiles for the tools in O(install_dir).
    type: str
  job_access:
    description: Whether to ask Slurm how it opens profiling to a job.
    type: bool
    default: false
  personal_shells:
    description:
      - Whether to start each user's own shells too, which runs their start-up files and O(shell_setup).
        Those files are programs, and may change things.
      - It has no effect in check mode.
    type: bool
    default: false
  remember_shells:
    description:
      - Whether to reuse what was found in a user's environment, and of a tool's files, while the files
        behind that are unchanged. With O(personal_shells), every shell is started.
      - That is cached beside the ledger, if the host has one. Caching is not reported as a change.
    type: bool
    default: false
  list_ledger:
    description: Also list what the host's ledger holds.
    type: bool
    default: false
  vscode_folder:
    description: The folder of each user's VS Code project, relative to their home.
    type: str
    default: cuda-project
"""

EXAMPLES = r"""
- name: Gather the profiling facts
  gpulab.profiling.host_facts:
    users: [ann, "%students"]

- name: Show each copy of nsys
  ansible.builtin.debug:
    var: ansible_facts.gpulab_profiling.tools.nsys.copies
"""

RETURN = r"""
ansible_facts:
  description: Facts to add to C(ansible_facts).
  returned: always
  type: dict
  contains:
    gpulab_profiling:
      description: The host's state. The collection's C(docs/reference/facts.md) describes each field.
      returned: always
      type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.catalog import TOOL_NAMES
from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.facts.gather import GROUPS, gather


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "users": {"type": "list", "elements": "str", "default": []},
            "login_user": {"type": "str"},
            "groups": {"type": "list", "elements": "str", "default": list(GROUPS)},
            "tools": {"type": "list", "elements": "str"},
            "launchers": {
                "type": "list",
                "elements": "dict",
                "default": [],
                "options": {
                    "path": {"type": "path", "required": True},
                    "program": {"type": "path", "required": True},
                    "library_path": {"type": "list", "elements": "path", "required": True},
                },
            },
            "shell_setup": {"type": "str"},
            "install_dir": {"type": "str"},
            "module_dir": {"type": "str"},
            "job_access": {"type": "bool", "default": False},
            "personal_shells": {"type": "bool", "default": False},
            "remember_shells": {"type": "bool", "default": False},
            "list_ledger": {"type": "bool", "default": False},
            "vscode_folder": {"type": "str", "default": "cuda-project"},
        },
        supports_check_mode=True,
    )
    options = dict(module.params)
    options["personal_shells"] &= not module.check_mode
    tools = options.pop("tools")
    for name in set(tools or ()) - set(TOOL_NAMES):
        module.fail_json(msg=f"{name} is not one of the tools {', '.join(TOOL_NAMES)}")
    with reported_by(module):
        facts = gather(tool_names=TOOL_NAMES if tools is None else tools, **options)
    module.exit_json(changed=False, ansible_facts={"gpulab_profiling": facts})


if __name__ == "__main__":
    main()
