"""Python runs this at start. It caches bytecode for Ansible, which compiles its modules anew for every call.

It changes only the time taken, so the benchmark goes without it. It must load in Python 3.6.
"""

import _imp
import builtins
import marshal
import os
import sys

FOLDER = os.environ.get("BED_BYTECODE", "/run/bytecode")
compile_afresh = builtins.compile


def compile_once(source, filename, mode, flags=0, dont_inherit=False, *more, **options):
    # Both of Ansible's loaders pass bytes. A module's arguments are in neither's files.
    is_ansibles = isinstance(filename, str) and (".zip/" in filename or "/ansible_collections/" in filename)
    if flags or mode != "exec" or not is_ansibles or not isinstance(source, bytes):
        return compile_afresh(source, filename, mode, flags, dont_inherit, *more, **options)
    import _blake2

    path = os.path.join(FOLDER, _blake2.blake2b(sys.version.encode() + source, digest_size=16).hexdigest())
    if os.access(path, os.R_OK):
        with open(path, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, filename)
        return code
    code = compile_afresh(source, filename, mode, dont_inherit=True)
    if os.access(FOLDER, os.W_OK):
        partial = f"{path}.{os.urandom(8).hex()}"
        with open(partial, "wb") as file:
            file.write(marshal.dumps(code))
        os.chmod(partial, 0o644)  # All hosts share it, whatever their umask.
        os.rename(partial, path)
    return code


builtins.compile = compile_once
