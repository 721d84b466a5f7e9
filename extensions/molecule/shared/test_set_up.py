"""What holds on every host after set-up."""

import pytest

from tests.checks import capture_as, errors, findings


def test_the_listed_users_are_in_debug_and_keep_their_groups(host):
    assert {"lab", "debug"} <= set(host.user("ann").groups)
    assert "debug" in host.user("admin").groups
    assert "debug" not in host.user("bob").groups


def test_the_loader_is_real(host, reported):
    loaders = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}
    assert "GLIBC" in host.check_output("%s --version", loaders[reported("converge")["platform"]["arch"]])


@pytest.mark.parametrize(
    ("user", "command"),
    [("ann", "nsys --version"), ("ann", "bash -lc 'nsys --version'"), ("root", "sudo nsys --version")],
    ids=["over ssh", "in a login shell", "under sudo"],
)
def test_the_chosen_release_is_on_path(machine, reported, user, command):
    assert reported("converge")["tools"]["nsys"]["release"] in machine.run(command, user).stdout


def test_the_package_manager_still_works(host, machine):
    refresh = {
        "apt-get": "apt-get update --error-on=any --print-uris && apt-get check",
        "dnf": "dnf --quiet makecache",
        "zypper": "zypper --non-interactive refresh",
    }
    [command] = [command for program, command in refresh.items() if host.exists(program)]
    assert machine.run(command).stderr == ""


def test_the_proof_left_nothing(machine):
    # That file is set-up's own, under WSL2.
    ours = "\\( -iname '*nsys*' -o -name '*gpulab*' \\) ! -name nsys-config.ini"
    assert machine.run(f"find /tmp /dev/shm /home -mindepth 1 {ours}").stdout == ""
    assert machine.run("find /tmp /dev/shm -mindepth 1 ! -user root").stdout == ""


def test_a_users_own_capture_agrees_with_the_verdict(machine, reported):
    entry = reported("converge")
    emulated = entry["platform"]["arch"] == "aarch64"
    capture = capture_as(machine, "ann", seconds=600 if emulated else 120)

    assert errors(entry) == []
    assert entry["verdict"] in ("ready", "limited")
    assert (capture.samples == 0) == emulated == ("container_blocks_sampling" in findings(entry))
    assert (capture.deepest_stack >= 8) == (entry["proofs"][0]["status"] == "passed")


def test_a_rerun_plans_nothing(reported):
    assert reported("rerun")["changes"] == []
    assert reported("rerun")["tools"]["nsys"]["release"] == reported("converge")["tools"]["nsys"]["release"]
