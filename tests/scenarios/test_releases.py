"""Which release a host ends on."""

import pytest

from tests.bed.mirror import CURRENT, OLDER, nsys_packages
from tests.checks import errors, findings, has_samples

from .support import DEVTOOLS, entries_of, release_of, remove, set_up

pytestmark = pytest.mark.slow


def test_up_only_when_asked_down_when_pinned_and_not_when_held(bed, ubuntu):
    bed.mirror.publish(DEVTOOLS, nsys_packages("2023.4.4", OLDER, CURRENT, bare="virtual"))
    set_up(ubuntu, nsys_version="2023.4", prove="never")
    assert set_up(ubuntu, prove="never")["changes"] == []

    ubuntu.run("apt-mark hold nsight-systems-cli-2023.4.4")
    held = set_up(ubuntu, nsys_version="latest", prove="never")
    assert (held["changes"], "tool_held" in findings(held)) == ([], True)

    ubuntu.run("apt-mark unhold nsight-systems-cli-2023.4.4")
    assert "Volta" in set_up(ubuntu, nsys_version="latest", gpu="volta")["tools"]["nsys"]["reason"]
    assert release_of(ubuntu) == OLDER

    set_up(ubuntu, nsys_version="2023.4")
    assert release_of(ubuntu) == "2023.4.4"

    set_up(ubuntu, nsys_version="latest", prove="never", prune=True)
    assert ubuntu.run("ls /opt/nvidia/nsight-systems-cli").stdout.split() == ["2023.4.4", OLDER, CURRENT]
    set_up(ubuntu, prove="never", prune=True)
    assert (ubuntu.run("ls /opt/nvidia/nsight-systems-cli").stdout.split(), release_of(ubuntu)) == (
        [CURRENT],
        CURRENT,
    )


def test_a_new_release_that_fails_its_trial_leaves_users_on_the_old_one(bed, ubuntu):
    set_up(ubuntu, nsys_version=OLDER, prove="never")
    bed.mirror.publish(DEVTOOLS, nsys_packages(CURRENT, writes_report=False))
    for _run in ("installs it", "finds it installed"):
        assert errors(set_up(ubuntu, nsys_version="latest", fails=True)) == ["tool_trial_failed"]
        assert release_of(ubuntu) == OLDER


def test_the_hosts_own_entry_for_nvidia_is_reused(bed, ubuntu):
    key = (bed.mirror.root / DEVTOOLS / "nvidia.pub").read_text()
    ubuntu.put("/usr/share/keyrings/theirs.asc", key)
    line = f"deb [signed-by=/usr/share/keyrings/theirs.asc] {bed.mirror.url}/{DEVTOOLS}/ /\n"
    ubuntu.put("/etc/apt/sources.list.d/theirs.list", line)
    set_up(ubuntu, source="nvidia", prove="never")
    assert ubuntu.run("ls /etc/apt/sources.list.d").stdout.split() == ["theirs.list"]
    assert ubuntu.run("apt-get update --error-on=any").stderr == ""


def test_a_repository_that_we_add_cannot_bring_a_driver_later(bed):
    cuda = "compute/cuda/repos/ubuntu2204/x86_64"
    bed.mirror.publish(cuda)
    bed.mirror.publish(DEVTOOLS, [])
    host = bed.start("ubuntu2204")
    assert set_up(host, source="nvidia", prove="never")["tools"]["nsys"]["source"].endswith(cuda)
    host.run("apt-get update --error-on=any")
    assert host.run("apt-get install --simulate cuda-drivers", check=False).returncode != 0


@pytest.mark.parametrize("kind", ["debian12", pytest.param("rhel9", marks=pytest.mark.exhaustive)])
def test_a_fleet_can_download_a_package_once(bed, kind):
    fleet = [bed.start(kind, name) for name in ("first", "second")]
    settings = {"profiling_users": "ann", "profiling_download_once": True}

    entries = entries_of(*fleet, extra_vars=settings)

    assert [has_samples(entry) for entry in entries.values()] == [True, True]
    paths = [request.path.lower() for request in bed.mirror.requests()]
    assert sum("nsight" in path and path.endswith((".deb", ".rpm")) for path in paths) == 1
    assert remove(*fleet).startswith("Removal: 2 clean")
