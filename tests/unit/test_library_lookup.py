"""From a library's name to its package. The package managers themselves are in the scenarios."""

import re
import shutil
import subprocess
import sys

import pytest

from plugins.module_utils._common import elf
from plugins.module_utils._provisioner.packages import apt_libraries

NAMES = [
    *("libdw1t64", "libdw-dev", "libdwarf1", "libglib2.0-0", "libglib2.0-dev", "libglu1-mesa"),
    *("libxcb-cursor0", "libxcb-cursor-dev", "libxkbcommon-x11-0", "libxkbcommon0", "libopengl0"),
    *("libncursesw5", "libncursesw6", "libgssapi-krb5-2", "zlib1g"),
]
CONTENTS = """\
usr/aarch64-linux-gnu/lib/libz.so.1                     libs/libz1-arm64-cross
usr/lib/firefox-esr/libsmime3.so                        web/firefox-esr
usr/lib/x86_64-linux-gnu/libsmime3.so                   libs/libnss3
lib/x86_64-linux-gnu/libz.so.1                          libs/zlib1g
lib/x86_64-linux-gnu/libz.so.1.2.13                     libs/zlib1g
usr/lib/x86_64-linux-gnu/libjack.so.0                   universe/libs/libjack-jackd2-0,universe/libs/libjack0
"""


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libdw.so.1", "libdw1t64"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libOpenGL.so.0", "libopengl0"),
        ("libncursesw.so.5", "libncursesw5"),
        ("libgssapi_krb5.so.2", "libgssapi-krb5-2"),
    ],
)
def test_a_package_that_is_named_after_its_library_is_the_first_guess(library, package):
    assert apt_libraries.likely_names(library, NAMES)[0] == package


def test_of_the_index_of_files_only_the_loaders_own_folders_count():
    assert apt_libraries.parse_contents(
        CONTENTS, ["libz.so.1", "libsmime3.so", "libjack.so.0", "libz.so"]
    ) == {
        "libz.so.1": "zlib1g",
        "libsmime3.so": "libnss3",
        "libjack.so.0": "libjack0",
    }


@pytest.mark.skipif(not shutil.which("readelf"), reason="binutils is not installed")
@pytest.mark.parametrize("program", ["/bin/ls", sys.executable])
def test_the_libraries_that_a_program_names_are_those_that_readelf_lists(program):
    listing = subprocess.run(["readelf", "--dynamic", program], capture_output=True, text=True, check=True)
    assert elf.needed(program) == re.findall(r"\(NEEDED\).*\[(.+)\]", listing.stdout) != []
