#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: nsys_proof
short_description: Capture a short workload with nsys as a given user, and measure the report
version_added: 0.1.0
description:
  - Runs C(nsys profile) on a shell loop, with the user's groups and login environment, and counts the samples
    and call stacks in the report. nsys exits 0 even when it could record nothing.
  - A capture that hangs after the workload has ended is made again, and counted in C(stalls).
  - Works in a temporary folder under C(/tmp), and removes it. It never reports a change, and does not judge.
author:
  - gpulab.profiling maintainers (!UNKNOWN)
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: none
options:
  user:
    description: Who makes the capture. Only root can act as somebody else.
    type: str
    required: true
  nsys:
    description: The copy to run. By default, the one that the user's login shell finds.
    type: path
  timeout:
    description: The seconds that the capture may take.
    type: int
    default: 180
  keep_under:
    description: A digest under which to keep the measurements, for M(gpulab.profiling.host_facts).
    type: str
"""

EXAMPLES = r"""
- name: See whether ann gets call stacks
  gpulab.profiling.nsys_proof:
    user: ann
  register: proof
  failed_when: proof.measured.deep_samples | default(0) == 0
"""

RETURN = r"""
measured:
  description: What the capture gave. When it could not be attempted, only C(user), C(ran_at) and C(error).
  returned: success
  type: dict
  sample:
    user: ann
    ran_at: "2026-12-01T09:30:00Z"
    nsys: /opt/nvidia/nsight-systems-cli/2025.3.1/target-linux-x64/nsys
    report: proof.nsys-rep
    report_bytes: 131072
    exported: true
    samples: 400
    deep_samples: 100
    deepest_stack: 59
    stalls: 0
    said: "Generated: ..."
"""

import os
import pwd
import time
from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _as_user, _capture
from ..module_utils._errors import reported_by
from ..module_utils._host.files import only_root_can_change
from ..module_utils._state import proofs

# For the login shell, nsys status and cleaning up.
SPARE_SECONDS = 90


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "user": {"type": "str", "required": True},
            "nsys": {"type": "path"},
            "timeout": {"type": "int", "default": 180},
            "keep_under": {"type": "str"},
        },
    )
    user, nsys, timeout = module.params["user"], module.params["nsys"], module.params["timeout"]
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        module.fail_json(msg=f"there is no account {user}")
    if not _as_user.can_act_as(account):
        module.fail_json(msg=f"only root can act as {user}")
    if account.pw_uid == 0 and not (nsys and only_root_can_change(nsys)):
        module.fail_json(msg="as root, nsys must name a copy that no ordinary user can change")
    if not _capture.HAS_SQLITE:
        module.fail_json(msg="this host's Python lacks the sqlite3 module, which reads the report")

    (measured,) = _as_user.run_jobs(
        [(account, partial(_capture.capture, account, nsys, timeout))], timeout + SPARE_SECONDS
    )
    measured.update(user=user, ran_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    if module.params["keep_under"] and os.geteuid() == 0:
        with reported_by(module):
            proofs.keep("nsys_root" if account.pw_uid == 0 else "nsys", module.params["keep_under"], measured)
    module.exit_json(changed=False, measured=measured)


if __name__ == "__main__":
    main()
