#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: undo
short_description: Undo what the host's ledger lists (internal)
version_added: 0.1.0
description:
  - The ledger is the record of every change that this collection made on the host. This undoes each entry and
    strikes it from the ledger. With the last entry, the ledger itself goes.
  - What somebody has edited or come to need stays, on the host and in the ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
  - gpulab.profiling.common.lock
options:
  only:
    description: The entries to undo, each as C(kind name). By default, all.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Take one user out of the group again
  gpulab.profiling.undo:
    only: ["member debug:ann"]
"""

RETURN = r"""
undone:
  description: What was done, in words.
  type: list
  elements: str
  returned: success
entries:
  description: The entries that are undone, each as C(kind name).
  type: list
  elements: str
  returned: success
kept:
  description: Each entry that stays, with its C(kind), C(name) and C(reason), and whether it C(failed).
  type: list
  elements: dict
  returned: success
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.packages import scratch
from ..module_utils._provisioner.packages.manager import LOCK_SECONDS
from ..module_utils._provisioner.state.store import STATE_FOLDER
from ..module_utils._provisioner.undo import removal


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "only": {"type": "list", "elements": "str"},
            "lock_timeout": {"type": "int", "default": LOCK_SECONDS},
        },
        supports_check_mode=True,
    )
    only = module.params["only"]
    if os.geteuid() != 0 and not STATE_FOLDER.exists():  # set-up wrote to a shared folder at most
        module.exit_json(changed=False, diff=[], undone=[], entries=[], kept=[])
    with changing(module) as changes:
        entries = [e for e in changes.ledger.entries() if only is None or f"{e['kind']} {e['name']}" in only]
        outcome = removal.undo(entries, changes, module.params["lock_timeout"])
        if not module.check_mode:
            changes.ledger.discard_if_empty()
            scratch.remove_abandoned()
    module.exit_json(**changes.result(), **outcome)


if __name__ == "__main__":
    main()
