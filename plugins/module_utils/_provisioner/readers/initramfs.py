"""List and rebuild the initramfs images. Each holds a copy of modprobe.d, and so of the driver's options."""

import os
from pathlib import Path
from typing import List

from ..._common import commands
from ..._common.errors import Failure
from ..._common.files import ROOT

FILE_NAMES = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}")
KERNEL_PATHS = ("boot/vmlinuz-{}", "boot/vmlinux-{}", "boot/Image-{}", "lib/modules/{}/vmlinuz")
BUILDERS = (("update-initramfs", "-u", "-k", "all"), ("dracut", "--force", "--regenerate-all"))
BUILD_SECONDS = 1800


def images(root: Path = ROOT) -> List[Path]:
    """List those that can boot. The builders pass over an image that has outlived its kernel or modules."""
    with_modules = [index.parent.name for index in root.glob("lib/modules/*/modules.dep")]
    kernels = [
        kernel
        for kernel in with_modules
        if any(os.path.exists(root / path.format(kernel)) for path in KERNEL_PATHS)
    ]
    paths = [root / "boot" / name.format(kernel) for kernel in kernels for name in FILE_NAMES]
    return [path for path in paths if os.path.isfile(path)]


def rebuild() -> None:
    builder = next((builder for builder in BUILDERS if commands.find(builder[0])), None)
    if not builder:
        raise Failure("this host has neither update-initramfs nor dracut; rebuild its initramfs by hand")
    commands.output_of(builder, BUILD_SECONDS)
