#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: launcher
short_description: Give a program a command with a library path or arguments of its own
version_added: 0.1.0
description:
  - Writes a script that starts the program, and records it in the host's ledger. Other programs see no
    change.
  - It replaces a link or an earlier launcher, and never a file that somebody else wrote.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  path:
    description: The command to write.
    type: path
    required: true
  program:
    description: What it starts.
    type: path
    required: true
  library_path:
    description: Folders to put first on the program's C(LD_LIBRARY_PATH).
    type: list
    elements: path
    default: []
  arguments:
    description: Arguments to put before the user's.
    type: list
    elements: str
    default: []
  own_tmpdir:
    description: Whether C(TMPDIR) defaults to a folder in the user's home, for a C(/tmp) with noexec.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let a viewer's own Qt win over the system's
  gpulab.profiling.launcher:
    path: /usr/local/bin/viewer
    program: /opt/viewer/bin/viewer
    library_path: [/opt/viewer/lib]
"""

RETURN = r""" # """

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common import launcher_script
from ..module_utils._common.files import read_text
from ..module_utils._provisioner.changes.change_set import changing


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "program": {"type": "path", "required": True},
            "library_path": {"type": "list", "elements": "path", "default": []},
            "arguments": {"type": "list", "elements": "str", "default": []},
            "own_tmpdir": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    path, program = Path(module.params["path"]), module.params["program"]
    if path.exists() and not path.is_symlink() and not read_text(path).startswith(launcher_script.HEADER):
        module.fail_json(msg=f"{path} is somebody's own file; move it away to have a launcher for {program}")
    options = {name: module.params[name] for name in ("library_path", "arguments", "own_tmpdir")}
    script = launcher_script.render(program, **options)
    with changing(module) as changes:
        changes.write_file(path, script.encode(), executable=True)
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
