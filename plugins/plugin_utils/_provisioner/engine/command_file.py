"""Pack the command gpulab-profiling into the one file that set-up installs on hosts.

The file is a shell script that finds a Python, followed by a zip archive of our source for it to run.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ....module_utils._common.inheritance import NOTE_SIGNALS, NOTE_VARIABLES
from ....module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PYTHONS

PLUGINS = Path(__file__).resolve().parents[3]
PACKAGE = "gpulab_profiling"
HEADER = f"""\
#!/bin/bash -p
# gpulab-profiling, from the Ansible collection gpulab.profiling (GPL-3.0-or-later).
# The rest of this file is a zip archive of its source.
# A captured program must get what the caller gave: dash drops variables, and Python ignores signals.
{NOTE_SIGNALS}{NOTE_VARIABLES}\
for _python in {" ".join(PYTHONS)} python3; do
    "$_python" -I -S -c 'import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})' 2>/dev/null &&
        exec "$_python" -I -S "$0" "$@"
done
echo 'gpulab-profiling: no Python {".".join(map(str, OLDEST_PYTHON))} or newer starts here.' >&2
exit 2
"""
MAIN = f"from {PACKAGE}.plugin_utils._cli.main import main\n\nraise SystemExit(main())\n"


@functools.lru_cache(maxsize=None)
def content() -> bytes:
    """Return the file. It has no dates and no compression, so the same source gives the same bytes."""
    if PLUGINS.parent.is_file():  # this code is running from such a file
        return PLUGINS.parent.read_bytes()
    sources = [path for top in ("module_utils", "plugin_utils") for path in (PLUGINS / top).rglob("*.py")]
    files = {Path(PACKAGE, path.relative_to(PLUGINS)): path.read_bytes() for path in sources}
    packages = {folder / "__init__.py": b"" for name in files for folder in list(name.parents)[:-1]}
    buffer = io.BytesIO(HEADER.encode())
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, source in sorted({**packages, **files, Path("__main__.py"): MAIN.encode()}.items()):
            archive.writestr(zipfile.ZipInfo(name.as_posix()), source)
    return buffer.getvalue()


@contextlib.contextmanager
def as_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "gpulab-profiling")
        file.write_bytes(content())
        yield file


@functools.lru_cache(maxsize=None)
def sha256() -> str:
    return hashlib.sha256(content()).hexdigest()
