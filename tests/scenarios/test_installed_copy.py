"""A rerun asks the host's installed copy of our code, and still notices what has changed."""

import re

import pytest

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT

from .support import set_up

pytestmark = pytest.mark.slow

COMMAND = "/usr/local/bin/gpulab-profiling"
NSYS = f"/opt/nvidia/nsight-systems-cli/{CURRENT}/target-linux-x64/nsys"
# What is done by hand, and words of the change that the next run then makes.
DRIFTS = {
    "dpkg --purge --force-depends libdw1": "install libdw1",
    f"cp /bin/false {NSYS}": f"reinstall nsight-systems-cli-{CURRENT}",
    "gpasswd --add bob lab": "add bob to debug",
}
PLANT = f"""import zipfile
with zipfile.ZipFile("{COMMAND}", "a") as file:
    file.writestr("gpulab_profiling/__init__.py", "open('/run/ran', 'w')")
"""


def rerun(host, *args):
    run = run_playbook(host, args=["-vvv", *args])
    ways = re.findall(r"Using (module file|the installed copy) \S*(?:of )?host_facts", run.output)
    return ways[0], run.report["hosts"][host.name]


def test_each_change_is_noticed_through_the_installed_copy(new_ubuntu):
    host = new_ubuntu(users="%lab")
    set_up(host)
    way, entry = rerun(host)
    assert (way, entry["changes"], entry["proofs"][0]["reused"]) == ("the installed copy", [], True)

    for drift, change in DRIFTS.items():
        host.run(drift)
        way, entry = rerun(host)
        assert (way, any(change in words for words in entry["changes"])) == ("the installed copy", True), (
            drift
        )


def test_a_copy_that_is_not_ours_or_that_others_can_write_is_never_run(new_ubuntu):
    host = new_ubuntu(prove="never")
    set_up(host)
    host.put("/root/plant.py", PLANT)
    plant = "python3 /root/plant.py && rm /var/lib/gpulab-profiling/bytecode-*"
    for tampering in (plant, f"chown ann {COMMAND}", "chmod o+w /usr/local/bin"):
        host.run(tampering)
        assert rerun(host, "--check")[0] == "module file", tampering
        host.run("chmod o-w /usr/local/bin")
        set_up(host)
        assert host.run(f"stat -c %U {COMMAND}").stdout == "root\n"
        assert rerun(host)[0] == "the installed copy"

    host.run("for f in /var/lib/gpulab-profiling/bytecode-*; do echo junk >$f; chown ann $f; done")
    assert rerun(host)[0] == "the installed copy"  # from its source
    assert host.run("ls /run/ran", check=False).stdout == ""
