"""What the first release left on hosts and on the controller, taken over by this one."""

import json
import shutil
from unittest.mock import ANY

import jsonschema
import pytest

from tests.bed import Host, run_playbook
from tests.bed.mirror import CURRENT
from tests.bed.release import earlier_release
from tests.checks import differences, errors, findings
from tests.unit.records import SCHEMA

from .support import DOCTOR, release_of, remove, set_up

pytestmark = pytest.mark.slow

FIRST_RELEASE = "f7b7067"


@pytest.fixture
def first_release(tmp_path):
    folder = earlier_release(FIRST_RELEASE, tmp_path / "first")
    if not folder:
        pytest.skip(f"this clone lacks the commit {FIRST_RELEASE}; fetch its whole history")
    return folder


def test_its_host_is_replayed_moved_off_debians_nsys_and_undone(bed, first_release, tmp_path):
    host, reports = bed.start("debian12"), tmp_path / "report"
    host.variables |= {"profiling_users": "ann", "profiling_report_dir": str(reports)}
    options = {"extra_vars": {"profiling_report_dir": str(reports)}}
    bare = host.snapshot()
    old = run_playbook(host, cwd=first_release, **options).report["hosts"][host.name]
    assert (old["applied"], release_of(host)) == (True, "2022.4.2")
    saved = shutil.copy(reports / f"facts/{host.name}.json", tmp_path / "saved.json")

    absent = Host("absent", {"ansible_host": "127.0.0.1", "ansible_port": 9, "profiling_replay": str(saved)})
    report = run_playbook(absent, playbook=DOCTOR, **options).report["hosts"]
    replayed = report[f"{host.name} (replay)"]
    assert report[host.name] == old | {"users": [], "complete": True, "standing": ANY}
    assert set(findings(old)) - {"source_note", "driver_libraries_added"} <= set(findings(replayed))
    assert (replayed["tools"]["nsys"]["release"], errors(replayed)) == ("2022.4.2", errors(old))
    assert replayed["proofs"][0]["samples"] == old["proofs"][0]["samples"]

    rerun = run_playbook(host, **options)
    entry = rerun.report["hosts"][host.name]
    jsonschema.validate(rerun.report, SCHEMA)
    assert (rerun.exit_code, release_of(host)) == (0, CURRENT)
    assert entry["since_last_run"]["differences"]["nsys"] == ["2022.4.2", CURRENT]
    assert json.loads((reports / f"facts/{host.name}.json").read_text())["format"] == 1

    assert remove(host).startswith("Removal: 1 clean")
    host.run("groupdel rdma")  # the one trace in /etc/group that the manual lists
    assert differences(bare, host.snapshot()) == []


def test_its_bundle_sets_up_a_host_without_a_network(bed, first_release, tmp_path):
    in_bundle = {"profiling_bundle_dir": str(tmp_path / "bundle"), "profiling_source": "nvidia"}
    gatherer, offline = (bed.start("ubuntu_full", name, network=name) for name in ("host", "none"))
    gathered = run_playbook(
        gatherer, playbook="gpulab.profiling.bundle", cwd=first_release, extra_vars=in_bundle
    )
    assert gathered.exit_code == 0

    entry = set_up(offline, users="ann", source="bundle", bundle_dir=str(tmp_path / "bundle"))

    assert (release_of(offline), entry["proofs"][0]["report"]) == (CURRENT, "proof.nsys-rep")
