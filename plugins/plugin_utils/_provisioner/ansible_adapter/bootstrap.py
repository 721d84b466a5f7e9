"""The program that set-up sends to a host's Python, to run a module's work from the installed command.

It trusts that file only if it is this collection's own, byte for byte, and only root can change it.
Otherwise it prints nothing, and set-up sends the module. It can import nothing of ours before that check.
"""

import contextlib
import glob
import hashlib
import importlib
import json
import marshal
import os
import sys
from importlib.util import MAGIC_NUMBER

MARK = "gpulab-profiling result: "
HOST_CODE = "gpulab_profiling/module_utils/"
UNCHECKED_BYTECODE = MAGIC_NUMBER + b"\x01" + bytes(11)  # the header of PEP 552, which skips the source


def only_root_can_change(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    is_closed = status.st_uid == 0 and not status.st_mode & (0o022 if status.st_gid else 0o002)
    return is_closed and (path == "/" or only_root_can_change(os.path.dirname(path)))


def compile_into(bytecode: str, command: str) -> None:
    """Write the command's code for hosts with its bytecode, as Python keeps none for a zip archive."""
    import zipfile

    for older in glob.glob(f"{os.path.dirname(bytecode)}/bytecode-*"):
        os.unlink(older)
    partial = f"{bytecode}.{os.getpid()}"
    file = os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb")
    with file, zipfile.ZipFile(command) as source, zipfile.ZipFile(file, "w") as compiled:
        for name in source.namelist():
            if name.startswith(HOST_CODE) or name == "gpulab_profiling/__init__.py":
                code = compile(source.read(name), f"{bytecode}/{name}", "exec", dont_inherit=True)
                compiled.writestr(name, source.read(name))
                compiled.writestr(f"{name}c", UNCHECKED_BYTECODE + marshal.dumps(code))
    os.replace(partial, bytecode)


def main(text: str) -> None:
    request = json.loads(text)
    command = os.path.realpath(request["command"])
    if sys.version_info < (3, 8) or not only_root_can_change(command):
        return
    with open(command, "rb") as file:
        if hashlib.sha256(file.read()).hexdigest() != request["sha256"]:
            return
    folder = os.path.realpath(request["folder"])
    bytecode = f"{folder}/bytecode-{sys.implementation.cache_tag}-{request['sha256'][:16]}.zip"
    if request["may_write"] and not os.path.lexists(bytecode) and only_root_can_change(folder):
        with contextlib.suppress(OSError):  # the source serves too
            compile_into(bytecode, command)
    is_compiled = only_root_can_change(bytecode) and os.access(bytecode, os.R_OK)
    sys.path.insert(0, bytecode if is_compiled else command)
    calls = importlib.import_module("gpulab_profiling.module_utils._provisioner.facts.module_calls")
    sys.stdout.write(f"\n{MARK}{json.dumps(calls.call(request['module'], request['options']))}\n")
