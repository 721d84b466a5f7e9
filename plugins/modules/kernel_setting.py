#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: kernel_setting
short_description: Set a numeric kernel setting now, at boot, or both
version_added: 0.1.0
description:
  - Writes the running kernel's value and a sysctl.d file that holds nothing else, and records both in the
    host's ledger. It needs no C(sysctl) program, and reloads no other setting.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  name:
    description: The setting's dotted name.
    type: str
    required: true
  value:
    description: The value.
    type: int
    required: true
  live:
    description: Whether to set the running kernel.
    type: bool
    default: true
  boot_file:
    description: The sysctl.d file to write. Leave it out to change the running kernel only.
    type: path
"""

EXAMPLES = r"""
- name: Let users sample their own processes
  gpulab.profiling.kernel_setting:
    name: kernel.perf_event_paranoid
    value: 1
    boot_file: /etc/sysctl.d/99-zz-gpulab-profiling.conf
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import sysctl
from ..module_utils._provisioner.state.ledger import Entry


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "required": True},
            "value": {"type": "int", "required": True},
            "live": {"type": "bool", "default": True},
            "boot_file": {"type": "path"},
        },
        supports_check_mode=True,
    )
    name, value = module.params["name"], module.params["value"]
    with changing(module) as changes:
        live = sysctl.proc_path(name)
        if module.params["live"]:
            entry = Entry("sysctl", name, int(live.read_text()), value)
            changes.make(entry, lambda: live.write_text(f"{value}\n"))
        if module.params["boot_file"]:
            text = f"# Written by gpulab.profiling.\n{name} = {value}\n"
            changes.write_file(Path(module.params["boot_file"]), text.encode())
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
