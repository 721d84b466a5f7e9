#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vscode
short_description: Give a user's VS Code the Nsight extension and project files
version_added: 0.1.0
description:
  - Installs Nsight Visual Studio Code Edition in each VS Code or VS Code server that the user has.
  - Writes project files that are absent, or that it wrote and nobody has edited. It never overwrites another.
  - Works with that user's rights, and records both in the host's ledger.
extends_documentation_fragment:
  - gpulab.profiling.common.change
options:
  user:
    description: Whose VS Code to set up.
    type: str
    required: true
  vsix:
    description: The extension as a file on the controller. By default it comes from the marketplace.
    type: path
  files:
    description: The text of each project file, by its path.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Install the extension on a host without a network
  gpulab.profiling.vscode:
    user: ann
    vsix: nsight-vscode-edition.vsix
"""

RETURN = r""" # """

import os
import pwd
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, Dict, Optional

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common import as_user
from ..module_utils._provisioner.changes import user_files
from ..module_utils._provisioner.changes.change_set import changing
from ..module_utils._provisioner.readers import homes
from ..module_utils._provisioner.state.ledger import Entry, sha256_of


def install(account: pwd.struct_passwd, editor: Dict[str, Any], vsix: Optional[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="gpulab-profiling-", dir="/var/tmp") as folder:
        extension = homes.EXTENSION
        if vsix:  # Ansible's own folder is closed to the user
            extension = shutil.copyfile(vsix, os.path.join(folder, "extension.vsix"))
            os.chmod(folder, 0o755)
            os.chmod(extension, 0o644)
        user_files.run_editor(account, editor, "--install-extension", extension)


def unless_edited(text: str, written: Optional[str], found: Optional[str]) -> Optional[str]:
    """Return the text to write, or None if the file that was found is not the one that we last wrote."""
    return text if found is None or sha256_of(found.encode(errors="surrogateescape")) == written else None


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "user": {"type": "str", "required": True},
            "vsix": {"type": "path"},
            "files": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    with changing(module) as changes:
        account, written = as_user.account_of(module.params["user"]), changes.ledger.user_files()
        user = account.pw_name
        for path, text in module.params["files"].items():
            user_files.edit(account, Path(path), partial(unless_edited, text, written.get(path)), changes)
        for editor in user_files.editors_of(account):
            if not editor["has_extension"]:
                entry = Entry("extension", editor["extensions"], None, homes.EXTENSION, {"user": user})
                changes.make(entry, partial(install, account, editor, module.params["vsix"]))
    module.exit_json(**changes.result())


if __name__ == "__main__":
    main()
