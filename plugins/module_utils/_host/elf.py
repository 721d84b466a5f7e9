"""Architecture and bitness from an ELF header."""

from pathlib import Path
from typing import NamedTuple, Optional, Union

# (e_machine, bits), from the System V ABI
ARCHITECTURES = {
    (3, 32): "i386",
    (21, 64): "ppc64",
    (22, 64): "s390x",
    (40, 32): "armhf",
    (62, 32): "x32",
    (62, 64): "x86_64",
    (183, 64): "aarch64",
    (243, 64): "riscv64",
}
HEADER_BYTES = 20


class Elf(NamedTuple):
    arch: str
    bits: int


def identify(path: Union[str, Path]) -> Optional[Elf]:
    """None for anything but a readable ELF file."""
    try:
        with open(path, "rb") as file:
            header = file.read(HEADER_BYTES)
    except OSError:
        return None
    if len(header) < HEADER_BYTES or not header.startswith(b"\x7fELF"):
        return None
    bits = 64 if header[4] == 2 else 32
    little_endian = header[5] == 1
    machine = int.from_bytes(header[18:20], "little" if little_endian else "big")
    arch = ARCHITECTURES.get((machine, bits), f"elf-machine-{machine}")
    return Elf("ppc64le" if arch == "ppc64" and little_endian else arch, bits)
