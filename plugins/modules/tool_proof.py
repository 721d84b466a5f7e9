#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: tool_proof
short_description: Run one of NVIDIA's tools as a given user, and measure what it did
version_added: 0.1.0
description:
  - Runs the tool with the user's groups, environment and limits, and reads its output. The tools exit 0
    even when they could record nothing.
  - After a failure it tries the tool in a clean environment, to find the cause. It also drops the passes of
    that proof that are stored on the host.
  - A proof on a GPU runs a kernel of 32 threads, leaves the clocks alone, and takes a GPU that is idle.
  - Works in a temporary folder under C(/tmp), and removes it. It never reports a change, and does not judge.
extends_documentation_fragment:
  - gpulab.profiling.common.as_user
options:
  proof:
    description:
      - What to try. This is a tool's name as in C(profiling_tools), V(nsys_gpu) or V(launcher).
      - V(nsys) counts CPU samples and call stacks, and V(nsys_gpu) the kernels in a report.
      - V(vscode) looks at the project in O(path), and V(remote_target) at the SFTP server in O(path).
      - V(launcher) starts the launcher O(program) as far as its program's first instruction.
    type: str
    default: nsys
  path:
    description: See O(proof).
    type: str
  allow_busy:
    description: Whether the proof may run on a GPU that somebody is using.
    type: bool
    default: false
  allow_display:
    description: Whether the proof may run on a GPU that drives a display.
    type: bool
    default: false
  shared_files:
    description: Whether the tool uses the user's C(TMPDIR) and the folders that all users share.
    type: bool
    default: false
  shell:
    description:
      - Whose environment and limits the tool gets. V(site) is the login environment that the site gives the
        user, and runs none of their own start-up files.
      - V(terminal) is the user's interactive login shell, and V(login) is one that is not interactive. Both
        run the user's own start-up files, and the result holds no value that those export.
    type: str
    choices: [site, terminal, login]
    default: site
  keep:
    description: Store the measurements on the host, for M(gpulab.profiling.host_facts).
    type: dict
    suboptions:
      name:
        description: Replaces the measurements that were stored under this name.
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


from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.as_user import OPTIONS
from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.proofs import registry
from ..module_utils._provisioner.proofs.storing import prove_and_store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **OPTIONS,
            "proof": {"type": "str", "default": "nsys"},
            "path": {"type": "str"},
            "allow_busy": {"type": "bool", "default": False},
            "allow_display": {"type": "bool", "default": False},
            "shared_files": {"type": "bool", "default": False},
            "shell": {"type": "str", "choices": ["site", "terminal", "login"], "default": "site"},
            "keep": {
                "type": "dict",
                "options": {name: {"type": "str", "required": True} for name in ("name", "digest")},
            },
        },
    )
    if module.params["proof"] not in registry.PROOFS:
        module.fail_json(
            msg=f"{module.params['proof']} is not one of the proofs {', '.join(registry.PROOFS)}"
        )
    with reported_by(module):
        measured = prove_and_store(module.params)
    module.exit_json(changed=False, measured=measured)


if __name__ == "__main__":
    main()
