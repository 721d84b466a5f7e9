#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: sources_off
short_description: Put the repositories that the collection added back as it left them (internal)
version_added: 0.1.0
description:
  - Set-up leaves its repositories disabled, so that no upgrade takes a GPU driver from them.
    This disables one again that somebody has enabled, and keeps the file's other edits.
  - It also writes again a source list, key or pin of the collection's that has been deleted.
  - Records the change in the host's ledger. The host's own repositories are left alone.
extends_documentation_fragment:
  - gpulab.profiling.common.change
  - gpulab.profiling.common.part
"""

EXAMPLES = r"""
- name: Keep upgrades away from NVIDIA's repository
  gpulab.profiling.sources_off:
"""

RETURN = r""" # """

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.files import ROOT
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.packages import own_sources, source_files


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    with changing(module) as changes:
        for path, content in {**source_files.lost(changes.ledger), **own_sources.enabled_files(ROOT)}.items():
            source_files.write(path, content, changes)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
