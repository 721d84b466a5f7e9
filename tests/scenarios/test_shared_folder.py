"""Nodes that share a folder of tools, with the real nsys, Lmod and Environment Modules."""

import re

import pytest

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT, OLDER, file_entry, installer
from tests.checks import CAPTURE, findings, has_samples
from tests.nsys_crashes import retry_plain_nsys

from .support import capture_on, entries_of, examine, remove, set_up

pytestmark = pytest.mark.slow

FOLDERS = {"profiling_install_dir": "/apps/nvidia", "profiling_module_dir": "/apps/modules"}
INSTALL = "apt-get update && apt-get install --yes --no-install-recommends libdw1 libglib2.0-0"
TREES = "find /apps/nvidia -name QdstrmImporter | wc -l"
LISTING = "find /apps -printf '%p %C@\\n' | sort"


@pytest.fixture
def node(bed, tmp_path):
    """Starts a node with a module system. Ansible logs in as bob, who owns /apps and has no sudo."""
    shared = tmp_path / "apps"
    shared.mkdir()

    def start(name, module_system, *podman_options):
        host = bed.start("debian12", name, podman_options=(f"--volume={shared}:/apps", *podman_options))
        host.run(f"{INSTALL} {module_system} && chown bob /apps && chmod 755 /apps")
        host.put("/etc/profile.d/zz-site.sh", "module use /apps/modules\n")
        host.run("install -d -o bob /apps/modules")
        host.variables |= FOLDERS | {"ansible_user": "bob"}
        started.append(host)
        return host

    started = []
    yield start
    started[0].run("rm -rf /apps/* /apps/.??*; chmod 777 /apps")


def in_login(host, line, user="ann"):
    return host.run("bash -l", user, stdin=line.encode(), check=False)


def loaded_release(host, module="nsight-systems"):
    done = in_login(host, f"module load {module} && nsys --version")
    return re.search(r"20\d\d\.\d+\.\d+|$", done.stdout).group()


def outside_the_folders(before, after):
    """What changed, but for the traces of a login and of Ansible."""
    return [
        path
        for path in before.changed_files(after)
        if not re.match(r"/apps|/tmp/ansible|/home/\w+/\.(ansible|cache)", path)
    ]


def test_two_nodes_without_sudo_share_one_release_that_both_module_systems_load(bed, node, tmp_path):
    nodes = [node("lmod", "lmod"), node("tcl", "environment-modules")]
    before, pin = [host.snapshot() for host in nodes], {"profiling_nsys_version": OLDER}

    forecast = entries_of(*nodes, extra_vars=pin, args=["--check"])
    assert f"unpack nsight-systems-cli-{OLDER}" in forecast["tcl"]["changes"][0]
    assert nodes[0].run("ls -A /apps").stdout == "modules\n"

    entries = entries_of(*nodes, extra_vars=pin)

    downloads = [request.path for request in bed.mirror.requests() if request.path.endswith(".deb")]
    assert (len(downloads), nodes[0].run(TREES).stdout) == (1, "1\n")
    for host, earlier in zip(nodes, before, strict=True):
        assert (entries[host.name]["fails"], has_samples(entries[host.name])) == (False, True)
        assert outside_the_folders(earlier, host.snapshot()) == []
        line = f"module load nsight-systems || exit\nlimit=120{CAPTURE}"
        assert retry_plain_nsys(lambda host=host, line=line: in_login(host, line)).returncode == 0
        own = in_login(host, "module load gpulab-profiling nsight-systems && gpulab-profiling doctor")
        assert (own.returncode, f"nsys {OLDER}" in own.stdout) == (0, True)

    settled = nodes[0].run(LISTING).stdout
    rerun = run_playbook(*nodes, extra_vars=pin)
    assert (rerun.output.count(" changed=0 "), nodes[0].run(LISTING).stdout) == (2, settled)

    # A second release lies beside the first, and the default follows the settings, also downwards.
    for wanted in (CURRENT, OLDER):
        assert set_up(nodes[0], nsys_version=wanted)["applied"]
        assert [loaded_release(host) for host in nodes] == [wanted, wanted]
    assert [loaded_release(host, f"nsight-systems/{CURRENT}") for host in nodes] == [CURRENT, CURRENT]
    assert capture_on(nodes[1], tmp_path / "reports", command="sleep 1").summary["measured"]["exported"]

    nodes[0].put("/apps/modules/nsight-systems/2019.1", "#%Module\n")
    partial = run_playbook(*nodes, playbook="gpulab.profiling.remove", args=["--limit", "lmod"])
    assert "/apps/nvidia stays, as tcl may use it too" in partial.output
    remove(*nodes)
    left = nodes[0].run("find /apps ! -type d ! -path '*/.gpulab-profiling/*'").stdout
    assert left == "/apps/modules/nsight-systems/2019.1\n"
    nodes[0].run(f"rm {left}")
    remove(*nodes)
    assert nodes[0].run("find /apps").stdout == "/apps\n/apps/modules\n"


def test_a_node_with_a_read_only_root_proves_what_another_writes_and_root_writes_as_the_owner(node):
    writer, reader = (
        node("writer", "lmod"),
        node("reader", "lmod mount", "--cap-add=SYS_ADMIN", "--tmpfs=/tmp"),
    )
    reader.run("mount -o remount,bind,ro /apps && mount -o remount,bind,ro /")
    own_file = file_entry(installer("deb", CURRENT))
    for host in (writer, reader):
        host.variables |= {"ansible_user": "admin", "ansible_remote_tmp": "/tmp/ansible"}
        host.variables |= {
            "profiling_users": "ann",
            "profiling_files": [own_file],
            "profiling_source": "file",
        }

    alone = set_up(reader, fails=True)
    assert "/apps is mounted read-only" in findings(alone)["cannot_write"]
    before = writer.snapshot()

    entries = entries_of(reader, writer)

    assert [(entry["fails"], has_samples(entry)) for entry in entries.values()] == [(False, True)] * 2
    assert entries["reader"]["changes"] == []
    assert writer.run("find /apps/nvidia ! -user bob").stdout == ""
    assert outside_the_folders(before, writer.snapshot()) == []

    writer.run("rm /apps/nvidia/*/*/*/host-linux-x64/QdstrmImporter")
    assert has_samples(set_up(writer))


def test_a_sites_own_module_is_found_proved_and_named_and_never_linked(node):
    host = node("site", "lmod")
    host.put("/root/nsys.deb", installer("deb", CURRENT))
    host.run("dpkg-deb --extract /root/nsys.deb /root/x && mkdir /sw && mv /root/x/opt/nvidia/*/* /sw/nsys")
    host.put("/apps/modules/Nsight-Systems/2026", "#%Module\nprepend-path PATH /sw/nsys/target-linux-x64\n")
    host.variables = {name: value for name, value in host.variables.items() if name not in FOLDERS}
    host.variables |= {"ansible_user": "admin", "profiling_users": "ann"}

    for entry in (set_up(host), examine(host, shell_setup="module load Nsight-Systems # the site's")):
        assert "the site's module Nsight-Systems/2026" in findings(entry)["tool_from_module"]
        assert has_samples(entry)
        assert not {"tool_shadowed", "tool_not_on_path"} & set(findings(entry))
    assert host.run("ls /usr/local/bin /opt").stdout.split() == [
        "/opt:",
        "/usr/local/bin:",
        "gpulab-profiling",
    ]
    assert "run `module load Nsight-Systems`" in in_login(host, "gpulab-profiling doctor").stdout
