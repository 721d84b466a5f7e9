"""A host that is set up costs little, and one that drifted is mended."""

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT
from tests.checks import differences, has_samples

from .support import modules_run, set_up

# What is done by hand, and words of the one change that repairs it. The kernel's are in test_own_kernel.
DRIFTS = {
    "gpasswd --delete ann debug": "add ann to debug",
    "rm /usr/local/bin/viewer": "write /usr/local/bin/viewer",
    "rm /usr/local/bin/nsys": "link /usr/local/bin/nsys",
    "chown bob /tmp/nvidia": "open /tmp/nvidia to all users",
    "echo '# edited' >>/etc/tmpfiles.d/gpulab-profiling.conf": "write /etc/tmpfiles.d/gpulab-profiling.conf",
    "sed -i '/^Enabled/d' /etc/apt/sources.list.d/gpulab-profiling-*": "disable /etc/apt/sources.list.d/",
    "rm /etc/apt/keyrings/gpulab-profiling-*": "write /etc/apt/keyrings/",
    f"dpkg --purge nsight-systems-cli-{CURRENT}": f"install nsight-systems-cli-{CURRENT}",
}


def test_a_rerun_asks_no_source_and_then_repairs_each_drift_and_nothing_else(bed, new_ubuntu):
    launcher = {"name": "viewer", "program": "/usr/bin/true", "library_path": ["/usr/lib"]}
    host = new_ubuntu(launchers=[launcher])
    assert has_samples(set_up(host))
    requests, settled = bed.mirror.requests(), host.snapshot()
    indexes = [request.path for request in requests if "/Packages" in request.path]
    assert (len(indexes), len(set(indexes))) == (2, 2), "a first run downloads each index once"
    assert host.run("ls /var/tmp").stdout == ""

    rerun = run_playbook(host, args=["-vvv"])

    assert modules_run(rerun.output) == ["host_facts"]
    assert (
        "TASK [gpulab.profiling." in rerun.output.replace("[gpulab.profiling.setup :", "["),
        bed.mirror.requests(),
    ) == (False, requests)
    assert settled.changed_files(host.snapshot()) == []

    # The package goes last and alone, as its install would repair the link and the key too.
    for drifts in (list(DRIFTS)[:-1], list(DRIFTS)[-1:]):
        host.run(" && ".join(drifts))
        changes = set_up(host, prove="never")["changes"]
        assert [sum(DRIFTS[drift] in change for change in changes) for drift in drifts] == [1] * len(changes)
        left = differences(settled, host.snapshot())
        assert [path for path in left if not path.startswith(("/opt/nvidia/", "/usr/local/bin/viewer"))] == []
