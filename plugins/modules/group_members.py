#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: group_members
short_description: Make sure that a local group exists and has certain members
version_added: 0.1.0
description:
  - Creates a system group if it is missing, adds the members, and records both in the host's ledger.
  - Edits the group alone, never an account. So it works for LDAP and SSSD users, and nobody loses a group.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  name:
    description: The group.
    type: str
    required: true
  members:
    description: The accounts to add. Other members stay.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Let two users debug
  gpulab.profiling.group_members:
    name: debug
    members: [ann, bob@lab.example]
"""

RETURN = r""" # """

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.commands import output_of
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import accounts
from ..module_utils._provisioner.state.ledger import Entry


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "required": True},
            "members": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    name = module.params["name"]
    with changing(module) as changes:
        group = accounts.describe_group(name)
        if group is None:
            create = partial(output_of, ["groupadd", "--system", "--", name])
            changes.make(Entry("group", name, None, "present"), create)
        new = [user for user in module.params["members"] if not group or user not in group["members"]]
        if new and changes.announce(f"members of {name}", "", "".join(f"{user}\n" for user in new)):
            changes.ledger.record(*(Entry("member", f"{name}:{user}", None, "present") for user in new))
            for user in new:
                output_of(["gpasswd", "--add", user, "--", name])
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
