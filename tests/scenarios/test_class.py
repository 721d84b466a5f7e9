"""A class of students on one host, with the real nsys."""

import pytest

from tests.bed import run_playbook
from tests.checks import has_samples

from .support import examine, modules_run, set_up

pytestmark = pytest.mark.slow

ENROL = """
groupadd --gid 4000 students
for n in $(seq 5001 {last}); do
    echo "s$n:*:$n:4000::/home/s$n:/bin/bash" >>/etc/passwd
    cp -r /etc/skel /home/s$n
    chown -R $n:4000 /home/s$n
done
install -m 666 /dev/null /run/logins
echo 'echo $USER >>/run/logins' >/etc/profile.d/note.sh
"""


@pytest.mark.parametrize("size", [3, pytest.param(300, marks=pytest.mark.exhaustive)])
def test_one_proof_speaks_for_all_and_a_rerun_looks_only_at_who_has_changed(new_ubuntu, size):
    host = new_ubuntu(users="%students")
    host.run(ENROL.format(last=5000 + size))

    def rerun():
        host.run(": >/run/logins")
        run = run_playbook(host, args=["-vvv"])
        return modules_run(run.output), host.run("sort -u /run/logins").stdout.split()

    entry = set_up(host)
    assert (len(entry["proofs"][0]["users"]), has_samples(entry)) == (size, True)

    host.run("echo export EDITOR=vi >>~s5002/.bashrc; touch ~s5003/.modulerc")
    assert rerun() == (["host_facts"], ["s5003"])

    # Nothing in the facts shows this failure, so only the doctor can drop the stored proof.
    assert examine(host, users="s5001", shell_setup="export PATH=/nonexistent")["verdict"] == "not_ready"
    assert rerun() == (["host_facts", "tool_proof"], ["s5001"])
