#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: counter_option
short_description: Set the driver's option that keeps GPU counters for administrators
version_added: 0.1.0
description:
  - Writes C(NVreg_RestrictProfilingToAdminUsers) to its own file in modprobe.d, for the name that the
    driver's module really has, and rebuilds every initramfs that is older than that file.
  - It takes effect when the module is next loaded. This neither unloads it nor reboots.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  admin_only:
    description: V(false) opens the counters to every user, which is a side channel between them.
    type: bool
    required: true
"""

EXAMPLES = r"""
- name: Open the counters to everyone from the next boot
  gpulab.profiling.counter_option:
    admin_only: false
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import Failure
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import counters, initramfs


def main() -> None:
    module = AnsibleModule(
        argument_spec={"admin_only": {"type": "bool", "required": True}}, supports_check_mode=True
    )
    with changing(module) as changes:
        text = counters.option_file(counters.module_names(), int(module.params["admin_only"]))
        changes.write_file(Path(counters.OPTION_FILE), text.encode())
        stale = counters.describe()["stale_initramfs"]
        if stale and changes.announce("initramfs", "", "".join(f"{name} rebuilt\n" for name in stale)):
            initramfs.rebuild()
            still_stale = counters.describe()["stale_initramfs"]
            if still_stale:
                raise Failure(
                    f"/boot/{still_stale[0]} was not rebuilt, as when update-initramfs.conf turns updates "
                    "off; rebuild it by hand, or delete it if nothing boots it"
                )
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
