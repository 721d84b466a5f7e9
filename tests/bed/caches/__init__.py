"""Caches that spare each run of Ansible work that an earlier one has done. They change no result."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

from ..cache import ROOT, digest
from ..shell import AS_ROOT, REPOSITORY, run

HERE = Path(__file__).parent
ON_HOSTS = "/usr/lib/python3/dist-packages/usercustomize.py"
# Snapshots leave out a folder of this name.
IN_A_VM = "/var/cache/__pycache__"
USE_DISK = (
    f"mkdir {IN_A_VM} && echo '/dev/vdb {IN_A_VM} ext4' >>/etc/fstab && mount {IN_A_VM}"
    f" && cat | install -D /dev/stdin {ON_HOSTS}"
)


def _folder(name: str) -> Path:
    (ROOT / name).mkdir(parents=True, exist_ok=True)
    return ROOT / name


def container_options() -> tuple[str, ...]:
    return (
        f"--volume={HERE}/usercustomize.py:{ON_HOSTS}:ro",
        f"--volume={_folder('bytecode-hosts')}:/run/bytecode",
    )


def as_disk(folder: Path) -> Path:
    """A copy of the containers' bytecode for a VM, where compiling is very slow."""
    with tempfile.TemporaryDirectory() as copy:
        for file in _folder("bytecode-hosts").iterdir():
            if not file.suffix and os.access(file, os.R_OK):
                shutil.copy(file, copy)
        os.chmod(copy, 0o755)
        (folder / "bytecode").touch()
        run(*AS_ROOT, "mke2fs", "-q", "-t", "ext4", "-d", copy, folder / "bytecode", "1G")
    return folder / "bytecode"


def hook_for_disk() -> bytes:
    return (HERE / "usercustomize.py").read_text().replace("/run/bytecode", IN_A_VM).encode()


@functools.cache
def controller_environment(core: Path) -> dict[str, str]:
    """For runs of this clone's collection, as it is now."""
    source = digest(
        core, [(path, path.read_bytes()) for path in sorted(REPOSITORY.glob("plugins/module*/**/*.py"))]
    )
    return {
        "PYTHONPATH": str(HERE),
        "BED_BYTECODE": str(_folder("bytecode-controller")),
        "BED_PAYLOADS": str(_folder(f"payloads/{source}")),
        "ANSIBLE_CALLBACK_PLUGINS": str(HERE / "callbacks"),
    }
