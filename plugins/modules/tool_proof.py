#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: tool_proof
short_description: Run one of NVIDIA's tools as a given user, and measure what it did
version_added: 0.1.0
description:
  - Runs the tool with the user's groups and login environment, and reads its output. The tools exit 0 even
    when
    they could record nothing.
  - A proof on a GPU runs a kernel of 32 threads, leaves the clocks alone, and takes a GPU that is idle.
  - Works in a temporary folder under C(/tmp), and removes it. It never reports a change, and does not judge.
author:
  - gpulab.profiling maintainers (!UNKNOWN)
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: none
options:
  proof:
    description: What to try.
    type: str
    default: nsys
    choices:
      nsys: Count the CPU samples and call stacks in a report. A capture that hangs or crashes is made again.
      nsys_gpu: Count the probe's kernels in a report.
      ncu: Read a counter of the probe's kernel.
      cuda_gdb: Stop inside the probe's kernel.
      compute_sanitizer: Catch the probe's write out of bounds.
      cupti: Load CUPTI without C(LD_LIBRARY_PATH), subscribe, and count the callbacks.
      nsys_ui: Resolve its libraries and symbols.
      ncu_ui: Resolve its libraries and symbols.
      graphics: Resolve its libraries and symbols.
      nvvp: Resolve the libraries and symbols of nvvp and nvprof.
      vscode: List the extensions, and look for the programs that the project in O(path) names.
      remote_target: Pass data through C(nc), and greet the SFTP server whose command is O(path).
      launcher: Start the launcher O(program) as far as its program's first instruction.
  user:
    description: Who runs it. Only root can act as somebody else.
    type: str
    required: true
  program:
    description: The copy to run. By default, the one that the user's login shell finds.
    type: str
  path:
    description: See O(proof).
    type: str
  timeout:
    description: The seconds that the tool may take.
    type: int
    default: 180
  prefix:
    description: A scheduler's command to run a GPU proof through. The scheduler then chooses the GPU.
    type: list
    elements: str
    default: []
  allow_busy:
    description: Whether a GPU that somebody is using will do.
    type: bool
    default: false
  allow_display:
    description: Whether a GPU that drives a display will do.
    type: bool
    default: false
  shell_setup:
    description: For the user's login shell to run first, such as C(module load cuda). Never run as root.
    type: str
  shared_files:
    description: Whether a GPU proof uses the tools' shared folders, where its lock files then stay.
    type: bool
    default: false
  keep:
    description: Keep the measurements for M(gpulab.profiling.host_facts).
    type: dict
    suboptions:
      name:
        description: Replaces what was kept under this name.
        type: str
        required: true
      digest:
        description: Of all that the result depends on.
        type: str
        required: true
"""

EXAMPLES = r"""
- name: See whether ann gets call stacks
  gpulab.profiling.tool_proof:
    user: ann
  register: proof
  failed_when: proof.measured.deep_samples | default(0) == 0
"""

RETURN = r"""
measured:
  description:
    - What the tool gave. The collection's C(docs/report.md) lists each proof's fields.
    - When it could not start there is C(error), and when no GPU could be used there is C(not_run).
  returned: success
  type: dict
  sample:
    user: ann
    ran_at: "2026-12-01T09:30:00Z"
    program: /opt/nvidia/nsight-systems-cli/2025.3.1/target-linux-x64/nsys
    report: proof.nsys-rep
    samples: 400
    deep_samples: 100
    deepest_stack: 59
"""

import os
from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import reported_by
from ..module_utils._proofs import sampling, table
from ..module_utils._proofs.request import Request
from ..module_utils._state import proofs


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "proof": {"type": "str", "default": "nsys", "choices": list(table.PROOFS)},
            "user": {"type": "str", "required": True},
            "program": {"type": "str"},
            "path": {"type": "str"},
            "timeout": {"type": "int", "default": 180},
            "prefix": {"type": "list", "elements": "str", "default": []},
            "allow_busy": {"type": "bool", "default": False},
            "allow_display": {"type": "bool", "default": False},
            "shell_setup": {"type": "str"},
            "shared_files": {"type": "bool", "default": False},
            "keep": {
                "type": "dict",
                "options": {name: {"type": "str", "required": True} for name in ("name", "digest")},
            },
        },
    )
    proof, user, keep = module.params["proof"], module.params["user"], module.params["keep"]
    with reported_by(module):
        request = Request.checked(user, **{field: module.params[field] for field in Request._fields[1:]})
    if proof in table.NEED_SQLITE and not sampling.HAS_SQLITE:
        module.fail_json(msg="this host's Python lacks the sqlite3 module, which reads the report")

    measured = request.run(partial(table.PROOFS[proof], request))
    if keep and os.geteuid() == 0:
        with reported_by(module):
            proofs.keep(keep["name"], keep["digest"], measured)
    module.exit_json(changed=False, measured=measured)


if __name__ == "__main__":
    main()
