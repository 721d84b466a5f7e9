"""What an ELF file says of itself: its architecture, and the libraries that it names."""

import mmap
import struct
from pathlib import Path
from typing import List, NamedTuple, Optional, Union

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
SHT_DYNAMIC = 6
DT_NEEDED = 1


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


def native() -> Optional[Elf]:
    return identify("/bin/sh")


def needed(path: Union[str, Path]) -> List[str]:
    """Of a 64-bit little-endian file. Unlike ldd, this runs nothing, and so works on a noexec mount."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        table, entry_bytes, count = struct.unpack_from("<40xQ10xHH", content)
        sections = [
            struct.unpack_from("<4xI16xQQI", content, table + at * entry_bytes) for at in range(count)
        ]
        starts = [
            sections[strings][1] + value
            for kind, offset, size, strings in sections
            if kind == SHT_DYNAMIC
            for tag, value in struct.iter_unpack("<qQ", content[offset : offset + size])
            if tag == DT_NEEDED
        ]
        return [content[start : content.find(b"\0", start)].decode() for start in starts]
