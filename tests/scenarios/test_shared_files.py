"""The tools' files under /tmp, with the real nsys."""

import pytest

from tests.checks import findings, is_report
from tests.nsys_crashes import retry_plain_nsys

from .support import set_up

pytestmark = pytest.mark.slow

PROFILE = "umask 077; rm -f own.*; timeout 60 nsys profile -t none -s none -o own true >said 2>&1; cat said"


def can_profile(host, user):
    print(retry_plain_nsys(lambda: host.run(PROFILE, user).stdout))
    return is_report(host, user, "own.nsys-rep")


def test_a_second_user_can_profile_and_neither_a_link_nor_a_private_folder_is_opened(ubuntu):
    ubuntu.variables["profiling_prove"] = "never"
    ubuntu.run("install -d -m 700 /srv/private")
    ubuntu.run("ln -s /srv/private /tmp/nvidia", "bob")
    assert "/tmp/nvidia is a link" in findings(set_up(ubuntu))["shared_file_foreign"]
    assert ubuntu.run("stat -c %a /srv/private; ls -A /srv/private").stdout == "700\n"

    ubuntu.run("rm /tmp/nvidia")
    ubuntu.run("mkdir -m 700 /tmp/nvidia && echo private >/tmp/nvidia/notes", "ann")
    assert "/tmp/nvidia holds somebody's own files" in findings(set_up(ubuntu))["shared_file_foreign"]
    assert ubuntu.run("stat -c '%U %a' /tmp/nvidia; ls -A /tmp/nvidia").stdout == "ann 700\nnotes\n"
    assert "/tmp/nvidia" not in ubuntu.run("cat /etc/tmpfiles.d/gpulab-profiling.conf").stdout

    ubuntu.run("rm -r /tmp/nvidia")
    assert can_profile(ubuntu, "ann")
    ubuntu.run("chmod 700 /tmp/nvidia", "ann")  # as releases that go by the umask leave it
    assert not can_profile(ubuntu, "bob")

    set_up(ubuntu)

    for user in ("bob", "ann"):
        assert can_profile(ubuntu, user)
