"""A class of students on one host, with the real nsys."""

import json

import pytest

from tests.bed import run_playbook
from tests.checks import findings, has_samples

from .support import enrolment, examine, modules_run, set_up

pytestmark = pytest.mark.slow

NOTE_LOGINS = "install -m 666 /dev/null /run/logins; echo 'echo $USER >>/run/logins' >/etc/profile.d/note.sh"


def test_one_proof_speaks_for_all_and_a_rerun_looks_only_at_who_has_changed(new_ubuntu):
    host = new_ubuntu(users="%students")
    host.run(enrolment(3) + NOTE_LOGINS)

    def rerun():
        host.run(": >/run/logins")
        run = run_playbook(host, args=["-vvv"])
        return modules_run(run.output), host.run("sort -u /run/logins").stdout.split()

    entry = set_up(host)
    assert (len(entry["proofs"][0]["users"]), has_samples(entry)) == (3, True)

    host.run("echo export EDITOR=vi >>~s5002/.bashrc; touch ~s5003/.modulerc")
    assert rerun() == (["host_facts"], ["s5003"])

    # Nothing in the facts shows this failure, so only the doctor can drop the stored proof.
    assert examine(host, users="s5001", shell_setup="export PATH=/nonexistent")["verdict"] == "not_ready"
    assert rerun() == (["host_facts", "tool_proof"], ["s5001"])


def test_a_group_of_10000_is_inspected_by_kind_and_a_new_student_needs_no_writable_root(new_ubuntu):
    host = new_ubuntu("node", "--cap-add=SYS_ADMIN", "--tmpfs=/tmp", users="%students")
    host.run(enrolment(10_000) + NOTE_LOGINS)
    host.run("rmdir ~s9000; usermod --shell /usr/sbin/nologin s9001; groupadd odd; gpasswd --add s9002 odd")
    host.put("/etc/profile.d/odd.sh", "case $(id -Gn) in *odd*) PATH=/nonexistent ;; esac\n")

    entry = set_up(host, fails=True)

    inspected = set(host.run("cat /run/logins").stdout.split())
    assert ({"s5001", "s9000", "s9001", "s9002"} <= inspected, len(inspected) < 8) == (True, True)
    assert (entry["user_count"], len(entry["users"]), len(json.dumps(entry)) < 30_000) == (10_000, 100, True)
    assert (
        sum(proof.get("user_count", 0) for proof in entry["proofs"] if proof["name"] != "nsys_gpu") == 9_999
    )
    found = findings(entry)
    assert ("s9000" in found["home_unusable"], "s9001" in found["account_closed"]) == (True, True)
    assert ("s9002" in found["tool_shadowed"], host.run("getent group debug", check=False).stdout) == (
        True,
        "",
    )

    host.variables["ansible_remote_tmp"] = "/tmp/ansible"
    remount = "import ctypes; assert ctypes.CDLL(None).mount(None, b'/', None, 0x1021, None) == 0"
    host.run(f'python3 -c "{remount}"')
    entry = set_up(host, users="s5002,bob")
    assert (entry["changes"], entry["verdict"] in ("ready", "limited"), has_samples(entry)) == (
        [],
        True,
        True,
    )
