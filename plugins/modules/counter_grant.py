#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: counter_grant
short_description: Open the GPU's counters to one group, on drivers that allow it
version_added: 0.1.0
description:
  - From R610 the driver has a device node whose readers may use the performance counters. This gives it to a
    group, now and, through a systemd unit, at every boot. It records both in the host's ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  group:
    description: The group. Leave it out to take an earlier grant back.
    type: str
  live:
    description: Whether to change the node now as well. In a chroot it is the builder's.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Let one group read the counters
  gpulab.profiling.counter_grant:
    group: gpu-counters
"""

RETURN = r""" # """

import os
import re
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.commands import output_of
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import counters
from ..module_utils._provisioner.state.ledger import Entry


def restrict_to_root(path: str) -> None:
    os.chown(path, 0, 0)
    os.chmod(path, 0o400)


def main() -> None:
    module = AnsibleModule(
        argument_spec={"group": {"type": "str"}, "live": {"type": "bool", "default": True}},
        supports_check_mode=True,
    )
    group = module.params["group"]
    if group and not re.fullmatch(r"\w[\w.-]*", group):
        module.fail_json(msg=f"{group!r} is not a plain group name")
    with changing(module) as changes:
        node = counters.grant_node() if module.params["live"] else None
        now = f"{node['group']} {node['mode']:04o}" if node and node["group"] else None
        if group:
            for path, text in counters.grant_files(group).items():
                changes.write_file(Path(path), text.encode(), executable=path == counters.GRANT_SCRIPT)
            changes.write_link(Path(counters.GRANT_ENABLED), counters.GRANT_UNIT)
            if node:
                grant = partial(output_of, [counters.GRANT_SCRIPT])
                changes.make(Entry("device", node["path"], now, f"{group} 0440"), grant)
        else:
            if node and now:
                changes.make(
                    Entry("device", node["path"], now, "root 0400"), partial(restrict_to_root, node["path"])
                )
            for path in (counters.GRANT_ENABLED, counters.GRANT_UNIT, counters.GRANT_SCRIPT):
                changes.remove(Path(path))
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
