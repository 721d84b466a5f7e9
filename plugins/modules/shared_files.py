#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: shared_files
short_description: Make the tools' files under /tmp work for every user
version_added: 0.1.0
description:
  - Left to themselves, NVIDIA's tools give their shared folders and locks to the first user.
  - This makes them root's and open to all, now and at every boot, and records that in the host's ledger.
  - It follows no link, and leaves alone a path that is not the folder or file it should be.
  - It also leaves alone, now and at boot, a path that holds somebody's own or private files.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  paths:
    description: Which of them, a folder before what it holds.
    type: list
    elements: str
    required: true
    choices:
      - /tmp/nvidia
      - /tmp/nvidia/nsight_systems
      - /tmp/nvidia/nsight_compute
      - /tmp/nsight-compute-lock
      - /tmp/cuda-dbg
  live:
    description: Whether to change them now as well. In a chroot, C(/tmp) is not the one that will boot.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Let a second user run ncu
  gpulab.profiling.shared_files:
    paths: [/tmp/nvidia, /tmp/nvidia/nsight_compute]
"""

RETURN = r""" # """

import contextlib
import os
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common.errors import Failure
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import shared_files
from ..module_utils._provisioner.state.ledger import Entry

NO_FOLLOW = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def share(path: str) -> None:
    """Create the path if need be, and make it root's and open to all.

    This works through descriptors, as any user can swap what is under /tmp between two calls.
    """
    shared, (parent, name) = shared_files.SHARED[path], os.path.split(path)
    with contextlib.ExitStack() as stack:
        folder = os.open(parent, os.O_DIRECTORY | (NO_FOLLOW if parent in shared_files.SHARED else 0))
        stack.callback(os.close, folder)
        with contextlib.suppress(FileExistsError):
            if shared.kind == "d":
                os.mkdir(name, dir_fd=folder)
            else:
                os.close(os.open(name, os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder))
        opened = os.open(name, NO_FOLLOW, dir_fd=folder)
        stack.callback(os.close, opened)
        if not shared_files.is_expected_kind(os.fstat(opened), shared):
            raise Failure(f"{path} was replaced while set-up ran")
        os.fchown(opened, 0, 0)
        os.fchmod(opened, shared.mode)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "paths": {
                "type": "list",
                "elements": "str",
                "required": True,
                "choices": list(shared_files.SHARED),
            },
            "live": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    paths, live = module.params["paths"], module.params["live"]
    with changing(module) as changes:
        # systemd-tmpfiles would open a folder with whatever it holds.
        paths = [path for path in paths if not live or shared_files.state_of(path) != "occupied"]
        changes.write_file(Path(shared_files.BOOT_FILE), shared_files.boot_file(paths).encode())
        for path in paths if live else []:
            state = shared_files.state_of(path)
            if state not in shared_files.LEFT_ALONE:
                before = None if state == "absent" else state
                changes.make(Entry("shared_file", path, before, "shared"), partial(share, path))
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
