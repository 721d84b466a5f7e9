"""Each role alone, for its own concern only."""

import pytest

from tests.bed import use_ubuntu_archive
from tests.bed.mirror import CURRENT

from .support import release_of, run_play

LOADERS = {
    "/lib/ld-linux-armhf.so.3": "libc6:armhf",
    "/lib/ld-linux-aarch64.so.1": "libc6:arm64",
    "/lib/ld-linux.so.2": "libc6:i386",
}


def use_twice(host, role, **settings):
    """Return the first run's output, once the second has changed nothing."""
    play = {"roles": [f"gpulab.profiling.{role}"], "vars": settings}
    first, second = run_play(host, play=play), run_play(host, play=play)
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert "changed=0" in second.output
    return first.output


def test_nsight_systems(ubuntu):
    assert f"nsys {CURRENT} as ann" in use_twice(ubuntu, "nsight_systems")
    assert release_of(ubuntu) == CURRENT
    assert ubuntu.run("getent group debug", check=False).stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ubuntu2204", pytest.param("debian12", marks=pytest.mark.exhaustive)])
def test_case_a_arm_loaders_on_x86_64(bed, kind):
    host = bed.start(kind)
    if kind == "ubuntu2204":
        use_ubuntu_archive(bed.mirror, host)
    ports = f"{bed.mirror.url}/ubuntu-ports"

    output = use_twice(
        host, "loaders", profiling_loaders="armhf,aarch64,i386", profiling_ubuntu_ports_url=ports
    )

    for path, package in LOADERS.items():
        assert host.run(f"dpkg --search {path}").stdout.startswith(f"{package}: ")
        assert host.run(f"head --bytes=4 {path}").stdout == "\x7fELF"
    assert host.run("apt-get update --error-on=any").stderr == ""
    assert "taken this host for Arm" in output
