"""Parse OpenPGP keys (RFC 4880), to check a repository's key against known fingerprints without gpg."""

import base64
import hashlib
import re
from typing import Dict, Iterator, Sequence, Tuple

from ..._common.errors import WrongKey

PUBLIC_KEY_PACKET = 6
ARMOR = re.compile(rb"BEGIN PGP PUBLIC KEY BLOCK-+\s*\n(?:[\w-]+:.*\n)*([\w+/=\s]+?)(?:\n=\S{4}\s*)?-+END")


def pinned_keys(download: bytes, fingerprints: Sequence[str], url: str) -> bytes:
    """Return a binary keyring of the expected keys alone, so that an appended key gains no trust."""
    try:
        keys = split_keys(download)
    except (ValueError, IndexError) as error:
        raise WrongKey(f"{url} is not an OpenPGP key") from error
    if not set(keys) & set(fingerprints):
        found, pinned = ", ".join(keys), " or ".join(fingerprints)
        raise WrongKey(f"the key at {url} has the fingerprint {found}, not the pinned {pinned}")
    return b"".join(key for fingerprint, key in keys.items() if fingerprint in fingerprints)


def split_keys(download: bytes) -> Dict[str, bytes]:
    """Return each primary key with its user ids, subkeys and signatures, by fingerprint."""
    blocks = ARMOR.findall(download)
    keys: Dict[str, bytes] = {}
    fingerprint = None
    for tag, packet, body in _packets(b"".join(map(base64.b64decode, blocks)) if blocks else download):
        if tag == PUBLIC_KEY_PACKET:
            fingerprint = hashlib.sha1(b"\x99" + len(body).to_bytes(2, "big") + body).hexdigest().upper()
        if fingerprint is None:
            raise ValueError("it does not start with a public key")
        keys[fingerprint] = keys.get(fingerprint, b"") + packet
    if not keys:
        raise ValueError("it is empty")
    return keys


def _packets(data: bytes) -> Iterator[Tuple[int, bytes, bytes]]:
    while data:
        tag, start, length = _header(data)
        if length > 0xFFFF or start + length > len(data):
            raise ValueError("a packet is cut short")
        yield tag, data[: start + length], data[start : start + length]
        data = data[start + length :]


def _header(data: bytes) -> Tuple[int, int, int]:
    """Return the first packet's tag, and the offset and length of its body."""
    first = data[0]
    if first & 0xC0 == 0x80 and first & 3 != 3:
        start = 1 + (1 << (first & 3))
        return first >> 2 & 0x0F, start, int.from_bytes(data[1:start], "big")
    if first & 0xC0 == 0xC0:
        if data[1] < 192:
            return first & 0x3F, 2, data[1]
        if data[1] < 224:
            return first & 0x3F, 3, ((data[1] - 192) << 8) + data[2] + 192
        if data[1] == 255:
            return first & 0x3F, 6, int.from_bytes(data[2:6], "big")
    raise ValueError("not a packet that a key holds")


def armored(keyring: bytes) -> bytes:
    """Encode a binary keyring as ASCII armor, the only form that rpm imports."""
    checksum = 0xB704CE
    for byte in keyring:
        checksum ^= byte << 16
        for _bit in range(8):
            checksum = checksum << 1 ^ (0x1864CFB if checksum & 0x800000 else 0)
    body = base64.encodebytes(keyring) + b"=" + base64.b64encode(checksum.to_bytes(3, "big"))
    return b"-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n" + body + b"\n-----END PGP PUBLIC KEY BLOCK-----\n"
