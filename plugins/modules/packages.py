#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: packages
short_description: Install packages unless that would touch the GPU driver
version_added: 0.1.0
description:
  - Simulates the transaction with apt, dnf or zypper in a temporary package state. It refuses one that would
    install, change or remove a part of the GPU driver, or remove any package.
  - A host without a driver may receive the driver's user-space libraries; RV(driver_libraries) names them.
  - A package that is installed already is installed again if its programs or libraries are damaged.
  - Records every package and file in the host's ledger, then installs.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.source
options:
  specs:
    description: What to install, as the host's package manager names it.
    type: list
    elements: str
    default: []
  libraries:
    description:
      - Shared libraries, such as C(libdw.so.1), whose packages to find and install as well.
      - A library whose package cannot be found or installed fails nothing; RV(libraries) says why.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Install the aarch64 loader on an x86_64 Debian host
  gpulab.profiling.packages:
    specs: [libc6:arm64]
    source:
      kind: host
      architectures: {arm64: null}
"""

RETURN = r"""
packages:
  description: The C(name) of each package in the transaction, with its version C(before) and C(after).
  returned: success
  type: list
  elements: dict
driver_libraries:
  description: The driver's user-space packages among them.
  returned: success
  type: list
  elements: str
libraries:
  description: For each of O(libraries), its C(package), and the C(refusal) if it was not installed.
  returned: success
  type: dict
cause:
  description: One of V(driver_at_risk), V(source_unavailable), V(wrong_key), V(bad_file) and V(failed).
  returned: failure
  type: str
"""

from typing import Dict, Optional, Sequence

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.install import transaction, workspace
from ..module_utils._provisioner.packages.manager import SOURCE_OPTIONS, Manager
from ..module_utils._provisioner.types.packages import LibraryPackage


def find_packages(manager: Manager, libraries: Sequence[str]) -> Dict[str, LibraryPackage]:
    """Return each library's ``package``, and the ``refusal`` if that cannot be installed or there is none."""
    found = manager.library_packages(libraries) if libraries else {}
    packages = sorted(set(found.values()))
    refusals: Dict[Optional[str], Optional[str]] = {
        None: "the package manager knows no package that holds it"
    }
    if packages and transaction.dry_run(manager, packages)["refusal"]:
        refusals.update({package: transaction.dry_run(manager, [package])["refusal"] for package in packages})
    return {
        name: {"package": found.get(name), "refusal": refusals.get(found.get(name))} for name in libraries
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "specs": {"type": "list", "elements": "str", "default": []},
            "libraries": {"type": "list", "elements": "str", "default": []},
            **SOURCE_OPTIONS,
        },
        supports_check_mode=True,
    )
    with changing(module) as changes, workspace.opened(module.params) as manager:
        found = find_packages(manager, module.params["libraries"])
        extra = sorted({str(library["package"]) for library in found.values() if not library["refusal"]})
        installed = transaction.install(manager, [*module.params["specs"], *extra], changes)
    module.exit_json(**changes.result(), **installed, libraries=found)


if __name__ == "__main__":
    main()
