"""Accounts from real slapd through real SSSD, and homes on real FUSE mounts that stand in for NFS."""

import pytest

from tests.bed import directory, run_playbook
from tests.bed.shell import wait_until
from tests.checks import errors, findings, has_samples

from .support import set_up

pytestmark = pytest.mark.slow

# dora is a listed member of students; erik and fay have it as their primary group, and so are not listed.
USERS = {"dora": 7001, "erik": 7000, "fay": 7000, "gus": 7001}
GROUPS = {"students": (7000, ["dora"]), "staff": (7001, [])}
# A file system whose server never answers.
HANG = """\
import ctypes, os, time
options = f"fd={os.open('/dev/fuse', os.O_RDWR)},rootmode=40000,user_id=0,group_id=0,allow_other"
assert ctypes.CDLL(None).mount(b"hung", b"/home/bob", b"fuse", 0, options.encode()) == 0
if os.fork() == 0:
    os.closerange(0, 3)
    time.sleep(900)
"""


@pytest.fixture
def client(bed):
    host = bed.start("directory", podman_options=("--cap-add=SYS_ADMIN", "--device=/dev/fuse"))
    host.variables |= {"profiling_tools": [], "profiling_take_back": True}
    return host


def local_members(host):
    return set(host.run("getent -s files group debug | cut -d: -f4").stdout.strip().split(","))


def test_members_are_found_without_enumeration_and_an_outage_takes_nothing(client):
    directory.start(client, USERS, GROUPS)
    client.run("install -d -o erik /home/erik")
    assert "erik" not in client.run("getent passwd; getent group students").stdout

    run = run_playbook(client, args=["-e", "profiling_users=%students,GUS,ann"])

    assert (run.exit_code, local_members(client)) == (0, {"dora", "erik", "gus", "ann"})
    assert {"staff", "debug"} <= set(client.run("id --groups --name dora").stdout.split())

    client.run("rmdir /home/erik")
    assert set_up(client, users="%students,ann")["changes"] == ["take gus out of debug"]

    directory.stop(client, "slapd")
    directory.stop(client, "sssd")
    for users in ("%students,ann", "ann"):
        assert "directory_unreachable" in findings(set_up(client, users=users))
    directory.start_client(client)
    assert "take_back_put_off" in findings(set_up(client, users="%students,ann"))
    assert local_members(client) == {"dora", "erik", "ann"}


def test_the_report_says_when_a_groups_list_may_be_short(client):
    directory.start(client, USERS, GROUPS)

    def with_setting(edit):
        directory.stop(client, "sssd")
        client.run(f"sed -i '{edit}' /etc/sssd/sssd.conf")
        directory.start_client(client)
        wait_until(lambda: "fay" in client.run("getent passwd").stdout, "SSSD's enumeration", 60)
        return set_up(client, users="%students,%lab")

    entry = set_up(client, users="%students,%lab")
    assert entry["users"] == ["dora", "ann"]
    assert "members of %students may be short" in findings(entry)["group_incomplete"]

    entry = with_setting("s/enumerate = false/enumerate = true/")
    assert set(entry["users"]) == {"dora", "erik", "fay", "ann"}
    assert "group_incomplete" not in findings(entry)

    entry = with_setting("$a ignore_group_members = true")
    assert "dora" not in client.run("getent group students").stdout
    assert ("group_incomplete" in findings(entry), "dora" in local_members(client)) == (True, True)


def test_a_directorys_own_debug_group_gets_no_twin_even_in_an_outage(client):
    directory.start(client, {**USERS, "hal": 7002}, {**GROUPS, "debug": (7002, ["dora"])})
    client.put("/etc/udev/rules.d/60-site.rules", 'KERNEL=="ttyUSB0", GROUP="debug"\n')

    entry = set_up(client, users="dora,hal,gus", host_command=False)

    assert (entry["changes"], "debug lacks gus." in findings(entry)["group_missing"]) == ([], True)
    assert "directory_unreachable" not in findings(entry)
    directory.stop(client, "slapd")
    directory.stop(client, "sssd")
    directory.start_client(client)
    # With ann alone, who is local, no name is unknown to hint at the outage.
    for users in ("dora,hal,ann", "ann"):
        assert "directory_unreachable" in findings(set_up(client, users=users))
    assert client.run("grep -c ^debug /etc/group", check=False).stdout == "0\n"


def test_homes_that_are_absent_hung_or_closed_to_root(bed, client):
    client.run("rm /etc/sssd/sssd.conf")
    client.run("useradd --no-create-home carl && chmod 666 /dev/fuse && cp -a /home/ann /srv/ann")
    client.run("runuser -u ann -- bindfs --no-allow-other -o nonempty /srv/ann /home/ann")
    client.run("python3", stdin=HANG.encode())
    listing = "find /srv/ann -printf '%p %T@\\n'"
    home_before = client.run(listing).stdout

    entry = set_up(client, users="bob,carl,ann", tools="nsys")

    found = findings(entry)
    assert errors(entry) == []
    assert "bob (/home/bob) does not answer" in found["home_unusable"]
    assert "carl (/home/carl) does not exist" in found["home_unusable"]
    assert "ann (/home/ann) is closed to root" in found["home_closed_to_root"]
    assert (entry["proofs"][0]["user"], has_samples(entry)) == ("ann", True)
    assert client.run(listing).stdout == home_before
    assert local_members(client) == {"ann", "bob", "carl"}
