"""A stand-in for Fedora, with real rpm and nsys. Its dnf 5 is a failing script, as set-up never runs it."""

import pytest

from tests.bed.mirror import CURRENT, RPM_DEPENDS, Key, nsys_packages
from tests.bed.mirror.catalog import NVIDIA_KEY
from tests.checks import capture_as, differences, errors, has_samples

from .support import remove, set_up

pytestmark = pytest.mark.slow

REPOSITORY = "devtools/repos/rhel9/x86_64"
AS_FEDORA = """
printf 'ID=fedora\\nVERSION_ID=43\\nPRETTY_NAME="Fedora Linux 43"\\n' >/usr/lib/os-release
printf '#!/bin/sh\\ntouch /run/dnf-ran; exit 2\\n' >/usr/bin/dnf5
chmod +x /usr/bin/dnf5 && ln -sf dnf5 /usr/bin/dnf
"""


def test_a_signed_package_is_unpacked_and_one_of_another_signer_is_refused(bed):
    host = bed.start("rhel9")
    host.run(AS_FEDORA)
    url = f"{bed.mirror.url}/{REPOSITORY}"
    source = {"url": url, "key_url": f"{url}/nvidia.pub", "fingerprints": [NVIDIA_KEY.fingerprint]}
    host.variables |= {"profiling_users": "ann", "profiling_repositories": [source]}
    before, packages = host.snapshot(), nsys_packages(CURRENT, bare=None, depends=RPM_DEPENDS)

    bed.mirror.publish(REPOSITORY, packages, Key("stranger"))
    (bed.mirror.root / REPOSITORY / "nvidia.pub").write_text(NVIDIA_KEY.armored)
    assert errors(set_up(host, fails=True)) == ["wrong_key"]
    assert host.run("ls /opt").stdout == ""

    bed.mirror.publish(REPOSITORY, packages)
    entry = set_up(host)
    assert (entry["tools"]["nsys"]["release"], has_samples(entry)) == (CURRENT, True)
    assert capture_as(host, "ann").samples > 10
    assert set_up(host)["changes"] == []

    remove(host)
    assert (differences(before, host.snapshot()), host.run("ls /run/dnf-ran", check=False).stdout) == ([], "")
