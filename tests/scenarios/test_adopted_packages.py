"""Packages of ours that somebody comes to want, with real apt, dnf and zypper and empty packages."""

import pytest

from plugins.module_utils._provisioner.undo.adopted import (
    ASKED_FOR,
    CANNOT_TELL,
)
from tests.bed.kinds import KINDS
from tests.bed.mirror import Package
from tests.bed.mirror.catalog import NVIDIA_KEY
from tests.checks import differences

from .support import DEVTOOLS, call, remove, set_up

pytestmark = pytest.mark.slow


def recommending(name, wanted):
    """A control file and a spec file spell the field alike."""
    return Package(name, provides=(f"{name}-too\nRecommends: {wanted}",))


LIBRARIES = ("asked", "recommended", "below", "long-missed", "unused")
PACKAGES = [
    Package("tool", depends=("asked", "recommended", "long-missed", "unused"), files=(("/opt/new/a/b", ""),)),
    *(Package(name) for name in LIBRARIES if name != "recommended"),
    Package("recommended", depends=("below",), provides=("feature",)),
]
EARLIER, LATER = recommending("earlier", "long-missed"), recommending("later", "feature")
ADOPTED = {
    "asked": ASKED_FOR,
    "recommended": "later makes use of it",
    "below": "recommended needs it",
}
# As a power cut would, once apt has written its marks: dpkg, apt and the module all die.
CUT = """\
#!/bin/sh
case "$DPKG_HOOK_ACTION" in {actions})
    rm /etc/dpkg/dpkg.cfg.d/cut
    kill -KILL $(grep -lxE 'dpkg|apt-get|python3.*' /proc/[0-9]*/comm | cut -d/ -f3)
esac
"""


def cut_dpkg(host, when, actions):
    host.put("/usr/local/sbin/cut", CUT.format(actions=actions), 0o755)
    host.put("/etc/dpkg/dpkg.cfg.d/cut", f"{when}=/usr/local/sbin/cut\n")


def kept(host, check_mode=False):
    return {entry["name"]: entry["reason"] for entry in call(host, "undo", check_mode=check_mode)["kept"]}


def link_where_the_tool_will_be(host):
    """The folder is ours then, and a dry run must foresee that the package leaves it empty."""
    assert call(host, "tool_link", path="/opt/new/link", target="/bin/sh")["changed"]


def with_only_the_mirror(bed):
    host = bed.start("ubuntu2204")
    host.run("find /etc/apt/sources.list.d -type f -delete")
    host.put("/etc/apt/trusted.gpg.d/mirror.asc", NVIDIA_KEY.armored)
    host.put("/etc/apt/sources.list", f"deb {bed.mirror.url}/{DEVTOOLS} /\n")
    return host


def test_apt_with_set_up_and_removal_both_cut_off(bed):
    bed.mirror.publish(DEVTOOLS, [*PACKAGES, EARLIER, LATER])
    host = with_only_the_mirror(bed)
    host.run("apt-get update && apt-get install --yes --no-install-recommends earlier")
    before = host.snapshot()
    link_where_the_tool_will_be(host)

    cut_dpkg(host, "post-invoke", "unpack")
    assert call(host, "packages", specs=["tool"])["failed"]
    assert not call(host, "packages", specs=["tool"])["failed"]
    host.run("apt-get install --yes asked later")
    cut_dpkg(host, "pre-invoke", "remove|purge")
    assert call(host, "undo")["failed"]

    assert kept(host, check_mode=True) == kept(host) == ADOPTED
    assert before.changed_packages(host.snapshot()) == sorted([*ADOPTED, "later"])
    assert "unused" not in host.run("cat /var/lib/apt/extended_states").stdout

    host.run("apt-get purge --yes asked later")
    call(host, "packages", specs=["unused"])
    host.run("apt-get purge --yes unused && apt-get install --yes unused")
    assert kept(host) == {"unused": ASKED_FOR}
    assert before.changed_packages(host.snapshot()) == ["unused"]


@pytest.mark.parametrize(
    ("kind", "install", "ask_for"),
    [
        ("rhel9", "dnf install --assumeyes --setopt=install_weak_deps=0", "dnf mark install"),
        ("sles15", "zypper -n install --no-recommends", "zypper -n install --force"),
    ],
)
def test_dnf_and_zypper(bed, kind, install, ask_for):
    bed.mirror.publish("baseos", [*PACKAGES, EARLIER, LATER])
    bed.mirror.publish(KINDS[kind].repositories[0], [Package("nsight-systems")])
    host = bed.start(kind)
    host.run(f"{install} earlier")
    link_where_the_tool_will_be(host)
    assert not call(host, "packages", specs=["tool"])["failed"]
    host.run(f"{install} later && {ask_for} asked")

    assert kept(host, check_mode=True) == kept(host) == ADOPTED
    left = host.run("rpm --query --all --queryformat '%{NAME}\\n'").stdout.split()
    assert {package.name for package in PACKAGES} & set(left) == set(ADOPTED)


def test_apt_keeps_a_library_that_the_admin_asks_for_after_set_up(ubuntu):
    ubuntu.run("dpkg --purge libdw1 libelf1")
    before = ubuntu.snapshot()
    assert "install libdw1, for libdw.so.1" in set_up(ubuntu, prove="never")["changes"]
    installed = ubuntu.snapshot()
    ubuntu.run("apt-get autoremove --yes")
    assert installed.changed_packages(ubuntu.snapshot()) == []

    ubuntu.run("apt-get install --yes libdw1")

    assert "The package libdw1 stays: somebody has asked for it since" in remove(ubuntu)
    left = [name.partition(":")[0] for name in before.changed_packages(ubuntu.snapshot())]
    assert left == ["libdw1", "libelf1"]
    ubuntu.run("apt-mark auto libdw1")
    assert remove(ubuntu).startswith("Removal: 1 clean")
    assert differences(before, ubuntu.snapshot()) == []


def test_apt_with_an_upgrade_a_virtual_name_and_a_request_of_our_own(bed):
    names = ("upgraded", "twice", "lib++1.0")
    packages = [*map(Package, names), Package("real", provides=("virtual",))]
    bed.mirror.publish(DEVTOOLS, packages)
    host = with_only_the_mirror(bed)
    for specs in (["upgraded", "twice"], ["twice", "lib++1.0"], ["virtual"]):
        assert not call(host, "packages", specs=specs)["failed"]
    assert "Remv" not in host.run("apt-get --simulate autoremove").stdout
    bed.mirror.publish(DEVTOOLS, [*packages[1:], Package("upgraded", "2.0-1")])
    host.run("apt-get update && apt-get install --yes upgraded && gzip -S .1.gz /var/log/apt/history.log")

    assert kept(host) == {"upgraded": ASKED_FOR, "real": CANNOT_TELL}


@pytest.mark.parametrize(
    ("kind", "install", "log", "owner"),
    [
        ("rhel9", "dnf install --assumeyes", "dnf.log", "/usr/bin/owned"),
        ("sles15", "zypper -n in", "zypper.log", "owner.x86_64"),
    ],
)
def test_a_plain_request_under_dnf_and_zypper_and_a_log_that_is_gone(bed, kind, install, log, owner):
    below = [Package(name) for name in ("plain", "globbed", "plain-not")]
    below += [Package("provider", provides=("feature",)), Package("owner", files=(("/usr/bin/owned", ""),))]
    tool = Package("nsight-tool", depends=tuple(package.name for package in below))
    bed.mirror.publish("baseos", [tool, *below, Package("named")])
    bed.mirror.publish(KINDS[kind].repositories[0], [Package("nsight-systems")])
    host = bed.start(kind)
    host.run(f"{install} plain-not && rpm --erase plain-not")  # before set-up, so it does not count
    assert not call(host, "packages", specs=["nsight-tool", "named"])["failed"]
    assert kept(host, check_mode=True) == {}
    host.run(f"{install} named plain-1.0 && gzip -S .1.gz /var/log/{log}")
    host.run(f"{install} 'glob*' feature {owner}")

    asked = dict.fromkeys(("named", "plain", "globbed", "provider", "owner"), ASKED_FOR)
    assert kept(host, check_mode=True) == asked
    host.run(f"rm /var/log/{log}*")
    assert kept(host) == dict.fromkeys([*asked, "plain-not"], CANNOT_TELL)
    assert host.run("rpm --query nsight-tool", check=False).returncode == 1
