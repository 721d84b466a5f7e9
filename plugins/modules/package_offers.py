#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: package_offers
short_description: List what a package source offers, without changing the host (internal)
version_added: 0.1.0
description:
  - Reads the source into a temporary package state, with apt, dnf or zypper, and lists its packages.
  - It also simulates the installation of the newest package that each of O(patterns) matches.
extends_documentation_fragment:
  - gpulab.profiling.common
  - gpulab.profiling.common.part
  - gpulab.profiling.common.source
options:
  prefix:
    description: List the packages whose names start with one of these.
    type: list
    elements: str
    required: true
  patterns:
    description: Regular expressions, of which a package's whole name must match one.
    type: list
    elements: str
    default: [".*"]
  only:
    description: List only the offers that have one of these specs, to have them simulated.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: See which releases of Nsight Systems Debian has
  gpulab.profiling.package_offers:
    prefix: nsight-systems
    source:
      kind: distro
      components: [contrib, non-free]
"""

RETURN = r"""
offers:
  description:
    - Each has C(name), C(version), C(location), C(builds), and a C(spec) for M(gpulab.profiling.packages).
    - Its C(simulation) is null, or gives the C(refusal), its C(cause) and the C(driver_libraries).
  returned: success
  type: list
  elements: dict
notes:
  description: What using the source involves, and other repositories that failed.
  returned: success
  type: list
  elements: str
cause:
  description: One of V(source_unavailable), V(wrong_key), V(bad_file) and V(failed).
  returned: failure
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.install import transaction, workspace
from ..module_utils._provisioner.packages.manager import SOURCE_OPTIONS


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "prefix": {"type": "list", "elements": "str", "required": True},
            "patterns": {"type": "list", "elements": "str", "default": [".*"]},
            "only": {"type": "list", "elements": "str", "default": []},
            **SOURCE_OPTIONS,
        },
        supports_check_mode=True,
    )
    only, patterns = module.params["only"], module.params["patterns"]
    offers = []
    with reported_by(module), workspace.opened(module.params) as manager:
        for prefix in module.params["prefix"]:
            offers += transaction.list_offers(manager, prefix, only, patterns)
    module.exit_json(changed=False, offers=offers, notes=manager.notes)


if __name__ == "__main__":
    main()
