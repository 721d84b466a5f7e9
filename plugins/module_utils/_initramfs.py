"""The initramfs holds a copy of modprobe.d, and can load the driver with the options in that copy."""

import os
from pathlib import Path
from typing import List

from . import _commands
from ._errors import Failure
from ._host.files import ROOT

FILE_NAMES = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}")
BUILDERS = (("update-initramfs", "-u", "-k", "all"), ("dracut", "--force", "--regenerate-all"))
BUILD_SECONDS = 1800


def images(root: Path = ROOT) -> List[Path]:
    kernels = [folder.name for folder in root.glob("lib/modules/*")]
    paths = [root / "boot" / name.format(kernel) for kernel in kernels for name in FILE_NAMES]
    return [path for path in paths if os.path.isfile(path)]


def rebuild() -> None:
    builder = next((builder for builder in BUILDERS if _commands.find(builder[0])), None)
    if not builder:
        raise Failure("this host has neither update-initramfs nor dracut; rebuild its initramfs by hand")
    _commands.output_of(builder, BUILD_SECONDS)
