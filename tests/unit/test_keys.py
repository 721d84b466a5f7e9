"""Only a pinned key is trusted. The fingerprints here are those that GnuPG printed."""

import base64
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._common.errors import WrongKey
from plugins.module_utils._provisioner.packages import keys

from .support import sample

FIRST, SECOND = "9B25FD0FA1FE5DD3459210924F6A618F16467F74", "9D7643D5E2946E4080093ECC910C8F3C3A4896F8"
FIRSTS_SUBKEY = "F4A0852AF51EEB4E346AAA1E241D1935D99F9C8C"
URL = "https://mirror.example/nvidia.pub"
ARMORED, OTHER_ARMORED = sample("key-first.asc").encode(), sample("key-second.asc").encode()


def binary(armored):
    return base64.b64decode(b"".join(armored.splitlines()[2:-2]))


KEY, OTHER = binary(ARMORED), binary(OTHER_ARMORED)
FORMS = {
    "armored": ARMORED,
    "binary": KEY,
    "headers": ARMORED.replace(b"-\n\n", b"-\nVersion: GnuPG v2.0.22 (GNU/Linux)\nComment: a\n\n"),
    "CRLF": ARMORED.replace(b"\n", b"\r\n"),
    "no checksum": re.sub(rb"\n=....\n", b"\n", ARMORED),
    "text around": b"Our key:\n" + ARMORED + b"Thanks.\n",
    "another block after": ARMORED + OTHER_ARMORED,
    "another key before": OTHER + KEY,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_keyring_holds_the_pinned_key_whole_and_no_other(form):
    assert keys.pinned_keys(FORMS[form], [FIRST], URL) == KEY


def test_several_keys_may_be_pinned():
    assert keys.pinned_keys(KEY + OTHER, [SECOND, FIRST, "0" * 40], URL) == KEY + OTHER


@pytest.mark.parametrize("five_bytes", [False, True])
@pytest.mark.parametrize(
    ("key", "start", "fingerprint"), [(KEY, 3, FIRST), (OTHER, 2, SECOND)], ids=["RSA", "Ed25519"]
)
def test_the_new_packet_format_gives_the_same_fingerprint(key, start, fingerprint, five_bytes):
    size = int.from_bytes(key[1:start], "big")
    length = bytes([size]) if size < 192 else (0xC000 + size - 192).to_bytes(2, "big")  # RFC 4880, 4.2.2
    length = b"\xff" + size.to_bytes(4, "big") if five_bytes else length
    assert list(keys.split_keys(b"\xc6" + length + key[start:])) == [fingerprint]


@pytest.mark.parametrize("pinned", [SECOND, FIRSTS_SUBKEY])
def test_a_wrong_key_is_named_beside_the_pinned_one(pinned):
    with pytest.raises(WrongKey, match=f"{URL}.*{FIRST}.*{pinned}"):
        keys.pinned_keys(ARMORED, [pinned], URL)


@pytest.mark.parametrize(
    "download",
    [b"", b"<html>Please log in</html>", ARMORED[:400], KEY[:-1], KEY[:1], b"\xb4\x03ann"],
    ids=["empty", "a portal's page", "armor cut short", "packet cut short", "one byte", "no key first"],
)
def test_what_is_no_key_is_refused(download):
    with pytest.raises(WrongKey, match="not an OpenPGP key"):
        keys.pinned_keys(download, [FIRST], URL)


@given(st.integers(0, 271), st.integers(1, 255))
def test_a_key_with_one_damaged_byte_is_refused(at, flipped):
    damaged = bytearray(KEY[:272])  # the public key's own packet
    damaged[at] ^= flipped
    with pytest.raises(WrongKey):
        keys.pinned_keys(bytes(damaged), [FIRST], URL)


def test_armor_is_what_gnupg_writes_but_for_the_line_length():
    assert b"".join(keys.armored(KEY).split()) == b"".join(ARMORED.split())
