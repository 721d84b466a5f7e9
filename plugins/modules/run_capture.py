#!/usr/bin/python
# Copyright (c) gpulab.profiling maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: run_capture
short_description: Run a command under nsys or ncu as a given user (internal)
version_added: 0.1.0
description:
  - Runs it in the login environment that the site gives the user.
  - Records it and its children for O(duration). It runs on to its own end, unless O(then_end) is set.
  - Writes the report to O(dest), without the values of variables and arguments, and measures it.
extends_documentation_fragment:
  - gpulab.profiling.common.as_user
  - gpulab.profiling.common.part
options:
  command:
    description: The program and its arguments. No shell reads them.
    type: list
    elements: str
    required: true
  dest:
    description:
      - A new file for the report. It is empty when the tool wrote none.
      - The reports of further ranks get this name with C(.1), C(.2) and so on.
      - Only the owner of the folder can read these files.
    type: path
    required: true
  tool:
    description: The profiler.
    type: str
    default: nsys
    choices: [nsys, ncu]
  options:
    description: More options for the profiler. Each replaces a default option of the same name.
    type: list
    elements: str
    default: []
  duration:
    description: The most seconds to record. V(0) records until the command ends.
    type: int
    default: 60
  then_end:
    description: End the command and its children when the recording ends.
    type: bool
    default: false
  delay:
    description: The seconds for which the command runs before nsys records it.
    type: int
    default: 0
  folder:
    description: Where the command runs. By default the user's home, which a relative path starts from.
    type: str
  environment:
    description: Variables to add to the user's.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Profile ten seconds of training
  gpulab.profiling.run_capture:
    command: [python3, train.py]
    user: ann
    duration: 10
    dest: /var/tmp/train.nsys-rep
"""

RETURN = r"""
measured:
  description:
    - The report's C(suffix), the command's C(status), whether O(then_end) has C(cut_off) it, the end of
      its C(output), and the number of C(kernels).
    - For nsys also C(samples), C(whole_stacks), C(broken_stacks), and the files in C(breaks_in) and
      C(lacks_symbols).
    - In C(ranks), where the time of each rank went. When nothing could be run, only C(error).
  returned: success
  type: dict
"""

import os
import shlex
import shutil
import tempfile
from typing import Any, BinaryIO, Dict, cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._common import as_user, limits, nsys_export, shells
from ..module_utils._common.as_user import OPTIONS
from ..module_utils._common.errors import reported_by
from ..module_utils._profiler import capture
from ..module_utils._profiler.job import Job, apply_options
from ..module_utils._profiler.record import disk_space
from ..module_utils._profiler.record.preparation import Caller
from ..module_utils._profiler.results import CaptureResult, Rank

CHUNK_BYTES = 2**20


class QuietModule(AnsibleModule):  # type: ignore[misc]
    def log(self, *_arguments: object, **_options: object) -> None:
        """Ansible would write the command and its variables to the host's journal."""


def private_file(path: str) -> BinaryIO:
    """Create a file that only its folder's owner can read, as whom Ansible fetches it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    if os.geteuid() == 0:
        os.fchown(descriptor, os.stat(os.path.dirname(os.path.abspath(path))).st_uid, -1)
    return os.fdopen(descriptor, "wb")


def caller_of(options: Dict[str, Any]) -> Caller:
    """Describe the user, whose command runs in the login environment that the site gives them."""
    account, setup = as_user.account_to_run(options["user"], options["program"]), options["shell_setup"]
    at_login = limits.at_login([account]).get(account.pw_name)

    def session_in(folder: str) -> shells.Session:
        return shells.session(account, "site", setup and f"cd {shlex.quote(folder)} && {setup}", at_login)

    return Caller(account, session_in, options["timeout"], options["program"], options["prefix"])


def capture_to(job: Job, caller: Caller, dest: str) -> CaptureResult:
    """Capture as the user. The reports come through a descriptor, so root never opens a user's file."""
    with private_file(dest) as first, tempfile.TemporaryFile(dir=os.path.dirname(dest) or ".") as rest:
        targets = [first]

        def keep(_rank: Rank, _ranks: int, report: BinaryIO) -> None:
            target = targets[0].fileno()
            start = os.lseek(target, 0, os.SEEK_CUR)
            try:
                with open(target, "wb", closefd=False) as file:
                    shutil.copyfileobj(report, file)
            except OSError:
                os.ftruncate(target, os.lseek(target, start, os.SEEK_SET))
                raise
            targets[0] = rest

        found = as_user.run_program_of(caller.account, lambda: capture.run(job, caller, keep))
        measured = cast(CaptureResult, {**found, "user": caller.account.pw_name})
        rest.seek(0)
        sizes = [rank["report_bytes"] for rank in measured.get("ranks", ()) if rank["suffix"]]
        for index, size in enumerate(sizes[1:], 1):
            with private_file(f"{dest}.{index}") as file:
                for done in range(0, size, CHUNK_BYTES):
                    file.write(rest.read(min(CHUNK_BYTES, size - done)))
    return measured


def main() -> None:
    module = QuietModule(
        argument_spec={
            **OPTIONS,
            "command": {"type": "list", "elements": "str", "required": True},
            "dest": {"type": "path", "required": True},
            "tool": {"type": "str", "default": "nsys", "choices": ["nsys", "ncu"]},
            "options": {"type": "list", "elements": "str", "default": []},
            "then_end": {"type": "bool", "default": False},
            "duration": {"type": "int", "default": 60},
            "delay": {"type": "int", "default": 0},
            "folder": {"type": "str"},
            "environment": {"type": "dict", "default": {}},
        },
    )
    with reported_by(module):
        nsys_export.require_sqlite()
        caller = caller_of(module.params)
        disk_space.require(
            os.path.dirname(module.params["dest"]) or ".", disk_space.REPORT_MIB, "the report goes there"
        )
        job, _name = apply_options(
            Job(**{name: module.params[name] for name in Job._fields if name in module.params})
        )
        measured = capture_to(job, caller, module.params["dest"])
    module.exit_json(changed=True, measured=measured)


if __name__ == "__main__":
    main()
