"""What cannot work fails with its cause named, and where that is known in time, before any change."""

import re
import shutil

import pytest

from tests.bed import run_playbook
from tests.bed.mirror import CURRENT, Key, Package, nsys_packages
from tests.bed.mirror.catalog import NVIDIA_KEY
from tests.bed.shell import REPOSITORY
from tests.checks import errors, findings, has_samples

from .support import DEVTOOLS, set_up

pytestmark = pytest.mark.slow


def test_a_wrong_key_on_the_mirror(bed, ubuntu):
    stranger = Key("stranger")
    bed.mirror.publish(DEVTOOLS, key=stranger)
    before = ubuntu.snapshot()
    entry = set_up(ubuntu, fails=True)
    assert errors(entry) == ["wrong_key"]
    assert stranger.fingerprint in findings(entry)["wrong_key"]
    assert NVIDIA_KEY.fingerprint in findings(entry)["wrong_key"]
    assert before.changed_files(ubuntu.snapshot()) == []


def test_without_the_importer_repair_the_run_fails_and_with_it_passes(bed, tmp_path):
    for folder in ("collections", "meta", "playbooks", "plugins", "roles"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder, symlinks=True)
    shutil.copy(REPOSITORY / "galaxy.yml", tmp_path)
    tasks = tmp_path / "roles/tools/tasks/apply.yml"
    repairs = "tools_plan.repairs"
    assert repairs in tasks.read_text()
    tasks.write_text(tasks.read_text().replace(repairs, "[]"))
    host = bed.start("debian13")
    host.variables["profiling_source"] = "distro"

    run = run_playbook(
        host,
        playbook=tmp_path / "playbooks/setup.yml",
        env={"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")},
    )

    entry = run.report["hosts"][host.name]
    assert (run.exit_code, entry["verdict"]) == (2, "not_ready")
    assert errors(entry) == ["nsys_importer_missing"]
    assert entry["proofs"][0]["result"] == "no report"
    assert has_samples(set_up(host))


def test_one_crash_of_the_real_agent_does_not_fail_the_host(ubuntu):
    await_workload = "until pgrep -u ann -f '^/bin/sh -c descend'; do sleep 0.02; done"
    ubuntu.put("/root/crash", f"{await_workload}; pkill -SEGV -u ann -f -- --start-agent")
    ubuntu.run("setsid sh /root/crash >/dev/null 2>&1 &")
    run = run_playbook(ubuntu)
    entry = run.report["hosts"][ubuntu.name]
    assert (run.exit_code, errors(entry)) == (0, [])
    assert entry["proofs"][0]["crashes"] >= 1
    assert re.search(rf"(?m)^  {ubuntu.name} .* as ann: .* after it failed (once|\d times)", run.output)
    assert has_samples(entry)
    assert ubuntu.run("pgrep -u ann -r RSD -f 'nsys|descend'", check=False).stdout == ""


def test_a_package_that_would_touch_the_driver(bed, ubuntu):
    tool = nsys_packages(CURRENT, depends=("cuda-drivers",))
    bed.mirror.publish(DEVTOOLS, [*tool, Package("cuda-drivers")])
    before = ubuntu.snapshot()
    entry = set_up(ubuntu, source="nvidia", fails=True)
    assert entry["verdict"] in ("error", "not_ready")
    assert "cuda-drivers" in "".join(findings(entry).values())
    assert before.changed_files(ubuntu.snapshot()) == []


def test_a_container_that_may_not_sample_is_told_how_to_start(bed):
    entry = set_up(bed.start("ubuntu2204", perf_events=False))
    assert entry["verdict"] == "limited"
    assert "--cap-add PERFMON" in findings(entry)["container_blocks_sampling"]
