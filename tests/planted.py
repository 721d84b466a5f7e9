"""Search a capture's files for planted values, by means that share no code with the collection."""

import contextlib
import ctypes
import re
from pathlib import Path

LZ4 = ctypes.CDLL("liblz4.so.1")
VARINT = rb"[\x80-\xff]{0,3}[\x00-\x7f]"
TWO_SIZES = re.compile(rb"(?=(%s)(%s))" % (VARINT, VARINT))
MAX_BYTES = 2**24


def _number(varint):
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(varint))


def unpacked(data):
    """Each LZ4 block that follows its two sizes, wherever it lies. nsys compresses most of a report so."""
    buffer, done = ctypes.create_string_buffer(MAX_BYTES), 0
    address = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value
    while found := TWO_SIZES.search(data, done):
        start, done = found.end(2), found.start() + 1
        packed, size = _number(found[1]), _number(found[2])
        fits = 16 < packed <= min(len(data) - start, size + size // 100 + 16) and size <= MAX_BYTES
        if fits and LZ4.LZ4_decompress_safe(ctypes.c_void_p(address + start), buffer, packed, size) == size:
            done = start + packed
            yield ctypes.string_at(buffer, size)


def found_in(data, values):
    texts = [data, *unpacked(data)]
    return {value for value in values if any(value.encode() in text for text in texts)}


def found_below(folder, values):
    """The values by the name of the file that holds them."""
    found = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        with contextlib.suppress(FileNotFoundError):
            found[path.name] = found_in(path.read_bytes(), values)
    return {name: held for name, held in found.items() if held}
