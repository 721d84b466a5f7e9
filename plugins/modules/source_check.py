#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: source_check
short_description: Note that the package sources had nothing better than the host's fallback (internal)
version_added: 0.2.0
description:
  - Stores the note beside the host's ledger, for M(gpulab.profiling.host_facts). It never reports a change.
extends_documentation_fragment:
  - gpulab.profiling.common
  - gpulab.profiling.common.part
options:
  digest:
    description: Of all that the sources' answers depend on.
    type: str
    required: true
  passed_over:
    description: For each tool, each source's label and why it was passed over.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Note that NVIDIA's repository could not be reached
  gpulab.profiling.source_check:
    digest: 0a1b2c
    passed_over: {nsys: [[the mirror, no route to host]]}
"""

RETURN = r""" # """

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.state import source_checks


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "digest": {"type": "str", "required": True},
            "passed_over": {"type": "dict", "required": True, "no_log": False},
        },
        supports_check_mode=True,
    )
    with reported_by(module):
        if not module.check_mode:
            source_checks.keep(module.params["digest"], module.params["passed_over"])
    module.exit_json(changed=False)


if __name__ == "__main__":
    main()
