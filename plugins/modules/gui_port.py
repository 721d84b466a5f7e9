#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: gui_port
short_description: Open the port that a remote Nsight Systems GUI connects to
version_added: 0.1.0
description:
  - Opens TCP port 45555 in firewalld or ufw, whichever is active, and records that in the host's ledger.
  - The traffic on that port is not encrypted.
extends_documentation_fragment:
  - gpulab.profiling.common.change
"""

EXAMPLES = r"""
- name: Let a GUI on another machine connect
  gpulab.profiling.gui_port:
"""

RETURN = r""" # """

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import remote_target
from ..module_utils._provisioner.state.ledger import Entry


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    with changing(module) as changes:
        firewall = remote_target.firewall()
        if firewall and not firewall["open"]:
            entry = Entry("port", f"{remote_target.GUI_PORT}/tcp", None, firewall["name"])
            changes.make(entry, partial(remote_target.set_port, firewall["name"], True))
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
