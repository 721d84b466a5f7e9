#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cupti_library
short_description: Make CUPTI loadable without LD_LIBRARY_PATH
version_added: 0.1.0
description:
  - Links the libraries of CUPTI, CUDA's profiling interface, and no others of the toolkit, into a folder that
    the dynamic loader searches.
  - Records the links in the host's ledger, and runs C(ldconfig).
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  folder:
    description: The folder that holds C(libcupti.so).
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Let programs load CUDA 12.4's CUPTI
  gpulab.profiling.cupti_library:
    folder: /usr/local/cuda-12.4/extras/CUPTI/lib64
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.commands import output_of
from ..module_utils._common.files import only_root_can_change
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import libraries

LINKS = Path(libraries.CUPTI_LINKS)
CONFIGURATION = Path(libraries.CUPTI_CONFIGURATION)
OWN_LIBRARIES = ("libcupti.so*", "libnvperf_*.so", "libpcsamplingutil.so", "libcheckpoint.so")


def main() -> None:
    module = AnsibleModule(
        argument_spec={"folder": {"type": "path", "required": True}}, supports_check_mode=True
    )
    folder = Path(module.params["folder"])
    own = {path.name: path for pattern in OWN_LIBRARIES for path in folder.glob(pattern)}
    if not own and not module.check_mode:
        module.fail_json(msg=f"{folder} holds no libcupti.so")
    for path in own.values():
        if not only_root_can_change(str(path)):
            module.fail_json(msg=f"an ordinary user can change {path}, so root's programs must not load it")
    with changing(module) as changes:
        for link in sorted(LINKS.glob("*")):
            if link.name not in own and link.is_symlink():
                changes.remove(link)
        for name, path in sorted(own.items()):
            changes.write_link(LINKS / name, str(path))
        changes.write_file(CONFIGURATION, f"# Written by gpulab.profiling.\n{LINKS}\n".encode())
        cached = libraries.cached(libraries.cache()).values()
        is_cached = any(Path(path).parent == folder.resolve() for path in cached)
        if (changes.result()["changed"] or not is_cached) and changes.announce("ldconfig", "", "run\n"):
            output_of(["ldconfig"], libraries.LDCONFIG_SECONDS)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
