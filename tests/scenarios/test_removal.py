"""Removal and taking back. Molecule removes from every bare platform; these hosts have a history."""

import pytest

from tests.bed import stand_ins, use_ubuntu_archive
from tests.bed.mirror import CURRENT, OLDER, Package, cuda_tools, file_entry, installer, nsys_packages
from tests.checks import differences, findings

from .faults import install
from .support import release_of, remove, set_up

pytestmark = pytest.mark.slow

CUDA = "compute/cuda/repos/ubuntu2204/x86_64"
OUR_LIST = "/etc/apt/sources.list.d/gpulab-profiling-*.sources"


def members(host):
    return host.run("getent group debug | cut -d: -f4").stdout.strip()


def test_a_host_that_had_nsys_and_a_debug_group_gets_both_back(ubuntu):
    ubuntu.run("apt-get update && apt-get install --yes libglib2.0-0 libelf1")
    install(*nsys_packages(OLDER, bare=None))(ubuntu)
    ubuntu.run("groupadd debug && gpasswd --add bob debug")
    before = ubuntu.snapshot()
    set_up(ubuntu, users="ann,bob", nsys_version=CURRENT, prove="never")
    assert (release_of(ubuntu), members(ubuntu)) == (CURRENT, "bob,ann")
    after_set_up = ubuntu.snapshot()

    forecast = remove(ubuntu, args=("--check",))
    assert after_set_up.changed_files(ubuntu.snapshot()) == []
    summary = remove(ubuntu)

    assert summary.startswith("Removal: 1 clean")
    assert set(forecast.replace("Would change", "Changed").splitlines()) >= set(summary.splitlines())
    assert differences(before, ubuntu.snapshot()) == []
    assert (release_of(ubuntu), members(ubuntu)) == (OLDER, "bob")
    assert "auto mode" in ubuntu.run("update-alternatives --display nsys").stdout
    ubuntu.run("mkdir /var/tmp/gpulab-profiling-packages-run-cutoff")
    assert "Changed" not in remove(ubuntu)
    assert ubuntu.run("ls -d /var/lib/gpulab* /var/tmp/gpulab*", check=False).stdout == ""


def test_foreign_loaders_and_an_archive_go_and_an_edited_source_list_comes_back(bed, new_ubuntu):
    host = new_ubuntu(source="file", files=[file_entry(installer("tar.gz"))], prove="never")
    host.run("apt-get update && apt-get install --yes libglib2.0-0 libelf1")
    use_ubuntu_archive(bed.mirror, host)
    before = host.snapshot()
    set_up(host, loaders="aarch64", ubuntu_ports_url=f"{bed.mirror.url}/ubuntu-ports")
    assert {"/etc/apt/sources.list", "libc6:arm64"} <= set(differences(before, host.snapshot()))

    assert remove(host).startswith("Removal: 1 clean")

    assert differences(before, host.snapshot()) == []
    assert host.run("dpkg --print-foreign-architectures; apt-get -qq update --error-on=any").stdout == ""


def test_what_an_admin_has_edited_or_come_to_need_stays_and_is_reported(ubuntu):
    ubuntu.run("dpkg --purge libdw1 libelf1")
    set_up(ubuntu, prove="never")
    install(Package("site-tool", depends=("libglib2.0-0",)))(ubuntu)
    ubuntu.run(f"apt-mark manual libelf1 && gpasswd --add bob debug && sed -i '/^Enabled/d' {OUR_LIST}")

    summary = remove(ubuntu)

    assert summary.startswith("Removal: 1 partly undone")
    for words in (
        "The package libglib2.0-0 stays: site-tool needs it",
        "The package libelf1 stays: somebody has asked for it since",
        "The group debug stays: it has other members: bob",
        ".sources stays: it has been edited since",
    ):
        assert words in summary
    assert (members(ubuntu), ubuntu.run("command -v nsys", check=False).stdout) == ("bob", "")
    ubuntu.run("apt-get update --error-on=any && apt-get check")

    ubuntu.run(f"dpkg --purge site-tool libelf1 && gpasswd --delete bob debug && rm {OUR_LIST}")
    ubuntu.run("install -d -g debug /srv/dumps")
    assert "The group debug stays: /srv/dumps gives it rights" in remove(ubuntu)
    ubuntu.run("chgrp root /srv/dumps")
    assert remove(ubuntu).startswith("Removal: 1 clean")


def test_a_dropped_user_and_dropped_tools_are_taken_back_on_request(bed, new_ubuntu):
    """The GPU is a stand-in."""
    bed.mirror.publish(CUDA, cuda_tools.toolkit_parts("12.9"))
    host = new_ubuntu(tools="ncu", prove="never")
    stand_ins.add_gpu(host)
    set_up(host)
    with_ncu_for_ann = host.snapshot()
    set_up(host, users="ann,bob", tools="ncu,nsys,cuda_gdb,cupti")
    assert (set_up(host)["changes"], members(host)) == (["write /etc/gpulab-profiling.json"], "ann,bob")

    in_doubt = set_up(host, users="ann,%studnets", tools="ncu,nsys,cuda_gdb,cupti", take_back=True)
    assert ("from bob" in findings(in_doubt)["take_back_put_off"], members(host)) == (True, "ann,bob")

    entry = set_up(host, take_back=True)

    assert ("take bob out of debug" in entry["changes"], entry["applied"]) == (True, True)
    left = differences(with_ncu_for_ann, host.snapshot())
    assert [path for path in left if not path.startswith(("/etc/apt/", "/etc/tmpfiles.d/"))] == []
