"""Each fault on a host of its own, in one run: none stops another host, or the report."""

import re

import pytest

from tests.bed import Host, run_playbook
from tests.bed.mirror import CURRENT, Package
from tests.bed.mirror.deb import build_deb
from tests.bed.shell import free_port
from tests.checks import differences, errors, findings

from .faults import HOLD_LOCK, in_background
from .support import entries_of, release_of, set_up

pytestmark = pytest.mark.slow

MOUNTS = "--cap-add=SYS_ADMIN"
# MS_RDONLY, MS_REMOUNT and MS_BIND: this mount alone, and not the file system beneath it.
REMOUNT_READ_ONLY = (
    b"import ctypes; assert ctypes.CDLL(None).mount(None, b'/', None, 1 | 32 | 4096, None) == 0"
)
LATE_PYTHON = """\
#!/bin/sh
FAKETIME=-400d LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketime.so.1) exec python3 "$@"
"""
APT_WORKS = 'test -z "$(dpkg --audit)" && apt-get update --error-on=any && apt-get check'


def hold_lock(seconds):
    return in_background(f'python3 -c "{HOLD_LOCK.replace("900", str(seconds))}"')


def test_faults_that_stop_a_host_leave_it_unchanged(bed, new_ubuntu):
    hosts = {
        "lock_timeout": new_ubuntu("locked", lock_timeout=2),
        "cannot_write, full": new_ubuntu("full", "--tmpfs=/var/tmp:size=1m"),
        "cannot_write, read-only": new_ubuntu("read-only", MOUNTS, "--tmpfs=/tmp"),
        "dpkg_interrupted": new_ubuntu("interrupted"),
        "ledger_unreadable": new_ubuntu("damaged"),
        "bad_setting": new_ubuntu("crowded", users="%all"),
        "clock_wrong": bed.start("ubuntu2204", "late"),
        "needs_root": new_ubuntu("without-sudo"),
    }
    hosts["needs_root"].variables["ansible_user"] = "bob"
    hosts["lock_timeout"].run(hold_lock(900))
    hosts["cannot_write, read-only"].run("python3", stdin=REMOUNT_READ_ONLY)
    hosts["dpkg_interrupted"].put("/var/tmp/theirs.deb", build_deb(Package("somebodys-driver")))
    hosts["dpkg_interrupted"].run("dpkg --unpack /var/tmp/theirs.deb")
    hosts["ledger_unreadable"].put("/var/lib/gpulab-profiling/ledger.json", '{"format": 1, "entries": [{"ki')
    hosts["bad_setting"].run("echo all:x:4000:$(seq -s, -f u%g 50001) >>/etc/group")
    late = hosts["clock_wrong"]
    late.run("apt-get update && apt-get install --yes libfaketime")
    late.put("/usr/bin/late-python", LATE_PYTHON, 0o755)
    late.variables["ansible_python_interpreter"] = "/usr/bin/late-python"
    before = {cause: host.snapshot() for cause, host in hosts.items()}

    entries = entries_of(*hosts.values())

    found = {cause: errors(entries[host.name]) for cause, host in hosts.items()}
    assert found == {cause: [cause.partition(",")[0]] for cause in hosts}
    changed = {cause: before[cause].changed_files(host.snapshot()) for cause, host in hosts.items()}
    assert changed == {cause: [] for cause in hosts}
    assert "python3 (process" in findings(entries["locked"])["lock_timeout"]
    assert "Read-only" in findings(entries["read-only"])["cannot_write"]
    assert "MB free" in findings(entries["full"])["cannot_write"]
    assert "limit is 50000" in findings(entries["crowded"])["bad_setting"]
    assert "somebodys-driver" in findings(entries["interrupted"])["dpkg_interrupted"]
    assert "400 days behind" in findings(entries["late"])["clock_wrong"]
    refused = run_playbook(hosts["ledger_unreadable"], playbook="gpulab.profiling.remove")
    assert (refused.exit_code, "ledger.json is damaged" in refused.output) == (2, True)


def test_faults_that_set_up_gets_past(bed, new_ubuntu):
    waiting, broken, hanging = hosts = [
        new_ubuntu(name, prove="never") for name in ("waiting", "broken", "hanging")
    ]
    broken.put("/etc/apt/sources.list.d/theirs.list", f"deb {bed.mirror.url}/gone stable main\n")
    hanging.put("/usr/bin/nvidia-smi", "#!/bin/sh\ntrap '' TERM\nsleep 900\n", 0o755)
    hanging.run("touch /dev/nvidiactl")
    waiting.run(hold_lock(25))

    entries = entries_of(*hosts)

    assert [release_of(host) for host in hosts] == [CURRENT] * 3
    assert [errors(entry) for entry in entries.values()] == [[], ["gpu_unusable"], []]
    assert "/gone" in findings(entries["broken"])["source_note"]
    assert "no answer within 15 s" in findings(entries["hanging"])["gpu_unusable"]


def test_an_install_that_fails_halfway_is_taken_back(new_ubuntu):
    host = new_ubuntu("small-opt", "--tmpfs=/opt:size=5m", tools=[])
    set_up(host)
    before = host.snapshot()

    assert errors(set_up(host, tools="nsys", fails=True)) == ["cannot_write"]

    assert differences(before, host.snapshot()) == []
    host.run(APT_WORKS)


@pytest.mark.parametrize(
    "kind",
    ["ubuntu2204", *(pytest.param(kind, marks=pytest.mark.exhaustive) for kind in ("rhel9", "sles15"))],
)
def test_a_mirror_that_is_down_stalls_or_lacks_a_listed_file(bed, new_ubuntu, kind):
    host = new_ubuntu() if kind == "ubuntu2204" else bed.start(kind)
    host.variables |= {"profiling_source": "nvidia", "profiling_network_timeout": 1}
    bed.mirror.conduct.stalls_midway = kind == "sles15"  # libzypp's clock starts at the first byte
    set_up(host, tools=[])
    before = host.snapshot()

    down = Host(host.name, {**host.variables, "profiling_nvidia_url": f"http://127.0.0.1:{free_port()}"})
    assert "onnection refused" in findings(set_up(down, fails=True))["tool_unavailable"]
    for trouble, words in (("missing", "404|not found"), ("stalling", "Connection failed|timed out|Timeout")):
        setattr(bed.mirror.conduct, trouble, package := r"(?i)nsight[^/]*\.(deb|rpm)")
        asked_before = len(bed.mirror.requests())
        entry = set_up(host, fails=True)
        setattr(bed.mirror.conduct, trouble, None)

        assert re.search(words, findings(entry)["source_unavailable"])
        assert (
            1
            <= sum(bool(re.search(package, asked.path)) for asked in bed.mirror.requests()[asked_before:])
            <= 6
        )
        assert differences(before, host.snapshot()) == []
    assert errors(set_up(host, prove="never")) == []
