"""Copy a raw recording of nsys without any process's variables and arguments.

nsys records them for every process that it can read. Most lie in compressed sections, where a search of the
file does not find them. The format is undocumented, and is the same from release 2022.4 to 2026.1:

    a header, the sections, a table of the sections (protobuf), the table's offset (8 bytes), END

A compressed section is COMPRESSED and then blocks: two varints for the sizes, and LZ4 data.
Each text is overwritten with as many bytes, so no message changes its length.
"""

import ctypes
import functools
import os
import re
import struct
from typing import BinaryIO, Dict, Iterator, List, NamedTuple, Sequence, Set, Tuple

from ..._common.errors import Failure
from .secrets import Secrets

END = b"U3w[END]"
COMPRESSED = b"\x08\x08\x01\x12\x04\x08\x01\x10\x00"
EVENTS = b"Raw Events"
# An event of kind 2, its time, and the tag of the message that describes the process.
PROCESS_EVENT = re.compile(rb"\x08\x02\x10[\x80-\xff]{0,9}[\x00-\x7f]\x22")
TITLE, ARGUMENT, VARIABLE = 3, 8, 9  # that message's fields
OWN_ENVIRONMENT = b"DeviceEnvironment\x12"
FOLDER_BEFORE, LONGEST_PATH = re.compile(rb"(/[\w.+@-][\w./+@-]*)/[\w.+@-]*\Z"), 256
VARINT, BYTES, FIXED_SIZES = 0, 2, {1: 8, 5: 4}  # protobuf's wire types


class Unreadable(Failure):
    """The values cannot be removed from this file."""


class Section(NamedTuple):
    name: bytes
    offset: int
    size: int


@functools.lru_cache(maxsize=None)
def lz4() -> ctypes.CDLL:
    """apt, dnf's libarchive and systemd all need this library, so hosts have it."""
    try:
        return ctypes.CDLL("liblz4.so.1")
    except OSError as error:
        raise Failure(
            f"the library that takes secrets out of a recording cannot be loaded: {error}"
        ) from None


def copy_without_values(
    source: BinaryIO, target: BinaryIO, secrets: Secrets, canaries: Sequence[str]
) -> None:
    """``canaries`` were planted as a variable and as an argument. One that is left shows an unknown place."""
    try:
        sections, rest_of_table = _table(source)
        source.seek(0)
        target.write(source.read(sections[0].offset))
        eraser, moved = _Eraser(secrets, canaries), []
        for section in sections:
            start = target.tell()
            _copy_section(source, target, section, eraser)
            moved.append(Section(section.name, start, target.tell() - start))
    except (ValueError, IndexError, KeyError, struct.error) as error:
        raise Unreadable(f"its format is not known ({error})") from None
    table = target.tell()
    for name, offset, size in moved:
        target.write(
            b"\x0a" + _sized(b"\x0a" + _sized(name) + b"\x10" + _varint(offset) + b"\x18" + _varint(size))
        )
    target.write(rest_of_table + struct.pack("<Q", table) + END)


class _Eraser:
    def __init__(self, secrets: Secrets, canaries: Sequence[str]) -> None:
        self._long_values = secrets.in_events
        self._shown = set(map(os.fsencode, secrets.shown_command))
        self._canaries = list(map(os.fsencode, canaries))
        self._variables: Set[bytes] = set()

    def in_events(self, block: bytes) -> bytes:
        data = bytearray(block)
        for found in PROCESS_EVENT.finditer(block):
            for field, start, end in _fields_of_process(block, found.end()):
                text = block[start:end]
                if field == VARIABLE:
                    self._variables.add(text)
                    data[start:end] = _blank_variable(text)
                elif field == ARGUMENT and text not in self._shown:
                    data[start:end] = b"*" * len(text)
                elif field == TITLE:  # a process can write its whole command line there
                    data[start:end] = text.partition(b" ")[0].ljust(len(text))
        for value in self._long_values:  # as in the name of an NVTX range
            for at in (found.start() for found in re.finditer(re.escape(value), block)):
                if not _is_in_a_path(block, at):
                    data[at : at + len(value)] = b"*" * len(value)
        return self.checked(bytes(data))

    def elsewhere(self, data: bytes) -> bytes:
        """The other sections hold the environment and the command line of nsys itself."""
        at = data.find(OWN_ENVIRONMENT)
        if at >= 0:
            size, start = _read_varint(data, at + len(OWN_ENVIRONMENT))
            variables = data[start : start + size].split(b"\0")
            self._variables.update(variables)
            data = data[:start] + b"\0".join(map(_blank_variable, variables)) + data[start + size :]
        for variable in sorted(self._variables, key=len, reverse=True):
            name, _equals, value = variable.partition(b"=")
            for before in (b"\x0a" + _sized(name) + b"\x12" + _varint(len(value)), name + b"="):
                data = data.replace(before + value, before + b"*" * len(value)) if name else data
        return self.checked(data.replace(self._canaries[1], b"*" * len(self._canaries[1])))

    def checked(self, data: bytes) -> bytes:
        if any(canary in data for canary in self._canaries):
            raise Unreadable("it holds them in a place that is not known")
        return data


def _is_in_a_path(block: bytes, at: int) -> bool:
    """The name of a conda environment is also in the paths of its libraries, which the importer must open."""
    before = FOLDER_BEFORE.search(block, max(0, at - LONGEST_PATH), at)
    return bool(before and os.path.isdir(before[1]))


def _blank_variable(variable: bytes) -> bytes:
    """The name goes too, so that nsys does not read the stars as a rank's number."""
    return b"_=".ljust(len(variable), b"*")[: len(variable)]


def _copy_section(source: BinaryIO, target: BinaryIO, section: Section, eraser: _Eraser) -> None:
    source.seek(section.offset)
    start = source.read(min(section.size, len(COMPRESSED)))
    if start != COMPRESSED:
        if section.name == EVENTS and section.size:
            raise ValueError("the events are compressed in another way")
        target.write(eraser.elsewhere(start + source.read(section.size - len(start))))
        return
    target.write(COMPRESSED)
    while source.tell() < section.offset + section.size:
        at, sizes = source.tell(), source.read(20)
        packed_size, used = _read_varint(sizes, 0)
        size, used = _read_varint(sizes, used)
        source.seek(at + used)
        packed = source.read(packed_size)
        block = _decompressed(packed, size)
        erased = eraser.in_events(block) if section.name == EVENTS else eraser.checked(block)
        packed = packed if erased == block else _compressed(erased)
        target.write(_varint(len(packed)) + _varint(size) + packed)


def _table(source: BinaryIO) -> Tuple[List[Section], bytes]:
    if os.fstat(source.fileno()).st_size < 16:
        raise ValueError("it is empty")
    end = source.seek(-16, os.SEEK_END)
    offset, mark = struct.unpack("<Q8s", source.read(16))
    if mark != END or offset > end:
        raise ValueError("it has no table of sections")
    source.seek(offset)
    table, sections, used = source.read(end - offset), [], 0
    for field, start, stop in _fields(table, 0, len(table)):
        if field == 1:
            spans: Dict[int, Tuple[int, int]] = {n: (a, b) for n, a, b in _fields(table, start, stop)}
            numbers = (_read_varint(table, spans[number][0])[0] for number in (2, 3))
            sections.append(Section(table[slice(*spans[1])], *numbers))
            used = stop
    if EVENTS not in (section.name for section in sections):
        raise ValueError("it has no section of events")
    return sections, table[used:]


def _fields_of_process(block: bytes, at: int) -> List[Tuple[int, int, int]]:
    """Nothing where other data only looks like the start of such an event."""
    try:
        size, start = _read_varint(block, at)
        return list(_fields(block, start, start + size)) if block[start] == 0x08 else []
    except (ValueError, IndexError):
        return []


def _fields(data: bytes, at: int, end: int) -> Iterator[Tuple[int, int, int]]:
    """Each field's number, and where its value starts and ends."""
    while at < end:
        tag, start = _read_varint(data, at)
        if tag & 7 == VARINT:
            at = _read_varint(data, start)[1]
        elif tag & 7 == BYTES:
            size, start = _read_varint(data, start)
            at = start + size
        else:
            at = start + FIXED_SIZES.get(tag & 7, end)
        if at > min(end, len(data)):
            raise ValueError("a message is cut short")
        yield tag >> 3, start, at


def _read_varint(data: bytes, at: int) -> Tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _sized(data: bytes) -> bytes:
    return _varint(len(data)) + data


def _decompressed(packed: bytes, size: int) -> bytes:
    buffer = ctypes.create_string_buffer(size)
    if lz4().LZ4_decompress_safe(packed, buffer, len(packed), size) != size:
        raise ValueError("a block is damaged")
    return buffer.raw


def _compressed(block: bytes) -> bytes:
    buffer = ctypes.create_string_buffer(lz4().LZ4_compressBound(len(block)))
    size = lz4().LZ4_compress_default(block, buffer, len(block), len(buffer))
    return buffer.raw[:size]
