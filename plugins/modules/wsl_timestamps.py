#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: wsl_timestamps
short_description: Let nsys record CUDA kernels under WSL2
version_added: 0.1.0
description:
  - Adds C(CuptiUseRawGpuTimestamps=false) to a user's C(nsys-config.ini), unless that sets the key already.
    Without it, reports that are made under WSL2 lack their kernels.
  - Works with that user's rights. The earlier file is kept in the host's ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  user:
    description: Whose settings to change.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Give ann's reports their kernels
  gpulab.profiling.wsl_timestamps:
    user: ann
"""

RETURN = r""" # """

from pathlib import Path
from typing import Optional

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common import as_user
from ..module_utils._provisioner.changes import user_files
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import homes


def with_setting(text: Optional[str]) -> Optional[str]:
    # At the top, where it belongs to no section.
    return None if homes.sets_timestamps(text or "") else f"{homes.RAW_TIMESTAMPS}=false\n{text or ''}"


def main() -> None:
    module = AnsibleModule(
        argument_spec={"user": {"type": "str", "required": True}}, supports_check_mode=True
    )
    with changing(module) as changes:
        account = as_user.account_of(module.params["user"])
        user_files.edit(account, Path(account.pw_dir, homes.NSYS_CONFIGURATION), with_setting, changes)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
