"""A newcomer's first command, on a machine with only Python, make, sudo and a clone."""

import json
import shlex

import pytest

from tests.checks import MIN_SAMPLES, capture_as, has_samples


@pytest.fixture
def fresh(bed):
    host = bed.start("fresh")
    host.clone()
    host.put("/etc/mirror.json", json.dumps(host.variables))
    return host


def in_clone(host, command):
    done = host.run(f"cd clone && {command} 2>&1", "admin", check=False)
    print(done.stdout)
    return done


def reported(host):
    return json.loads(host.run("cat clone/profiling-report/report.json", "admin").stdout)["hosts"][
        "localhost"
    ]


def test_make_provision_ends_with_a_users_report(fresh):
    assert in_clone(fresh, "make provision ARGS='-e @/etc/mirror.json'").returncode == 0
    assert capture_as(fresh, "admin").samples >= MIN_SAMPLES
    assert "debug" in fresh.run("id --groups --name admin").stdout.split()
    assert reported(fresh)["proofs"][0]["user"] == "admin"


@pytest.mark.slow
def test_a_mistyped_inventory_is_an_error_and_the_plain_playbook_needs_none(fresh):
    mistyped = in_clone(fresh, "make provision ANSIBLE_CORE=2.16 INVENTORY=hots.ini")
    assert mistyped.returncode != 0
    assert "hots.ini does not exist" in mistyped.stdout

    playbook = "LC_ALL=C.UTF-8 .provision/core-2.16-*/bin/ansible-playbook setup-profiling.yml"
    playbook += " -e @/etc/mirror.json -e profiling_source=nvidia"
    fresh.put("/srv/empty.ini", "[gpu]\n")
    fresh.put("/srv/broken.yml", "all: [")
    before = fresh.snapshot()
    for arguments, cause in {
        "-i /srv/empty.ini": "has no hosts",
        "-i /srv/broken.yml": "could not be parsed",
        "-i /etc/ansible/hosts": "does not exist",
        "--limit gpu": "no inventory was given",
    }.items():
        refused = in_clone(fresh, f"{playbook} {shlex.join(arguments.split())}")
        assert (refused.returncode != 0, cause in refused.stdout) == (True, True)
    assert before.changed_files(fresh.snapshot()) == []

    # Ansible ignores the ansible.cfg of a world-writable folder, as under /mnt/c in WSL2.
    assert in_clone(fresh, f"chmod o+w . && {playbook}").returncode == 0
    assert has_samples(reported(fresh))
