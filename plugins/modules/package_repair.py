#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: package_repair
short_description: Finish an install of this collection's that was cut off (internal)
version_added: 0.1.0
description:
  - Lets dpkg configure the packages in the host's ledger that it left unfinished, and removes
    those that are new to the host and cannot be configured.
  - It fails if somebody else's package is unfinished too.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
  - gpulab.profiling.common.lock
"""

EXAMPLES = r"""
- name: Finish what dpkg was doing
  gpulab.profiling.package_repair:
"""

RETURN = r""" # """

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes import host_lock
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.packages import dpkg_repair
from ..module_utils._provisioner.packages.manager import LOCK_SECONDS


def main() -> None:
    module = AnsibleModule(
        argument_spec={"lock_timeout": {"type": "int", "default": LOCK_SECONDS}}, supports_check_mode=True
    )
    with changing(module) as changes:
        host_lock.wait_for_package_lock(module.params["lock_timeout"])
        if dpkg_repair.is_needed() and changes.announce("dpkg", "interrupted\n", "finished\n"):
            dpkg_repair.repair()
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
