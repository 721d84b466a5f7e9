"""The command gpulab-profiling as one file: a shell script that finds a Python, and a zip of our source."""

from __future__ import annotations

import functools
import hashlib
import io
import json
import re
import zipfile
from pathlib import Path

from ....module_utils._profiler.record.rank_scripts import NOTE_GIVEN
from ....module_utils._provisioner.readers.host_command import OLDEST_PYTHON, PYTHONS

PLUGINS = Path(__file__).resolve().parents[3]
PACKAGE = "gpulab_profiling"
HEADER = f"""\
#!/bin/bash -p
# gpulab-profiling, from the Ansible collection gpulab.profiling (GPL-3.0-or-later).
# The rest of this file is a zip archive of its source.
# A captured program must get what the caller gave: dash drops variables, and Python ignores signals.
while read -r _field _mask && [ "$_field" != SigIgn: ]; do :; done </proc/$$/status
export GPULAB_PROFILING_IGNORED="$_mask"
{NOTE_GIVEN}\
for _python in {" ".join(PYTHONS)} python3; do
    "$_python" -I -S -c 'import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})' 2>/dev/null &&
        exec "$_python" -I -S "$0" "$@"
done
echo 'gpulab-profiling: no Python {".".join(map(str, OLDEST_PYTHON))} or newer starts here.' >&2
exit 2
"""
MAIN = f"""\
import sys

from {PACKAGE}.plugin_utils._command.main import main

sys.exit(main(sys.argv[1:], {{version!r}}))
"""
CONTROLLERS_OWN = ("_ansible", "page.py", "junit.py")


@functools.lru_cache(maxsize=None)
def content() -> bytes:
    """The same bytes on every controller, so it has no dates and no compression."""
    found = [path for top in ("module_utils", "plugin_utils") for path in (PLUGINS / top).rglob("*.py")]
    paths = {Path(PACKAGE, path.relative_to(PLUGINS)): path for path in found}
    files = {
        name: path.read_bytes() for name, path in paths.items() if not set(name.parts) & {*CONTROLLERS_OWN}
    }
    packages = {folder / "__init__.py": b"" for name in files for folder in list(name.parents)[:-1]}
    buffer = io.BytesIO(HEADER.encode())
    with zipfile.ZipFile(buffer, "a") as archive:
        main = {Path("__main__.py"): MAIN.format(version=_version()).encode()}
        for name, source in sorted({**packages, **files, **main}.items()):
            archive.writestr(zipfile.ZipInfo(name.as_posix()), source)
    return buffer.getvalue()


def sha256() -> str:
    return hashlib.sha256(content()).hexdigest()


def _version() -> str:
    """An installed collection has a manifest in place of galaxy.yml."""
    manifest = PLUGINS.parent / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_text())["collection_info"]["version"])
    return str(re.findall(r"(?m)^version: (\S+)", (PLUGINS.parent / "galaxy.yml").read_text())[0])
