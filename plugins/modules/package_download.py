#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: package_download
short_description: Download packages with all their dependencies, for hosts without a network (internal)
version_added: 0.1.0
description:
  - Resolves the packages as if nothing were installed, so that the files suit any host of this platform.
  - Installs nothing. In check mode it reads the source and downloads nothing.
extends_documentation_fragment:
  - gpulab.profiling.common
  - gpulab.profiling.common.part
  - gpulab.profiling.common.source
options:
  specs:
    description: What to download, as the host's package manager names it.
    type: list
    elements: str
    required: true
  dest:
    description: The bundle to write on the host, a tar file.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Download Debian's Nsight Systems
  gpulab.profiling.package_download:
    specs: [nsight-systems]
    source:
      kind: distro
      components: [contrib, non-free]
    dest: /var/tmp/nsight-packages.tar
"""

RETURN = r"""
files:
  description: The SHA-256 checksum of each package in the bundle, by file name.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import reported_by
from ..module_utils._provisioner.install import bundle, workspace
from ..module_utils._provisioner.packages.manager import SOURCE_OPTIONS


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "specs": {"type": "list", "elements": "str", "required": True},
            "dest": {"type": "path", "required": True},
            **SOURCE_OPTIONS,
        },
        supports_check_mode=True,
    )
    specs, dest = module.params["specs"], module.params["dest"]
    with reported_by(module), workspace.opened(module.params) as manager:
        files = {} if module.check_mode else bundle.pack(manager, specs, dest)
    module.exit_json(changed=True, files=files)


if __name__ == "__main__":
    main()
