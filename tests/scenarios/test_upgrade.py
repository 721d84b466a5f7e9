"""What earlier releases left on hosts and on the controller, taken over by this one."""

import json
import shutil
from unittest.mock import ANY

import jsonschema
import pytest

from plugins.plugin_utils._provisioner.engine import command_file
from tests.bed import Host, run_playbook
from tests.bed.mirror import CURRENT
from tests.bed.release import earlier_release
from tests.checks import MIN_SAMPLES, differences, errors, findings, has_samples
from tests.unit.records import SCHEMA

from .support import DOCTOR, TRAIN, capture_in_shell, release_of, remove, set_up

pytestmark = pytest.mark.slow

FIRST_RELEASE, SECOND_RELEASE = "f7b7067", "963cdcb"
COMMAND, STATE = "/usr/local/bin/gpulab-profiling", "/var/lib/gpulab-profiling"
# Keys of the second release's JSON that CHANGELOG.md lists as gone.
GONE = {".capture.measured.secrets"}


def checkout(commit, parent):
    folder = earlier_release(commit, parent / commit)
    if not folder:
        pytest.skip(f"this clone lacks the commit {commit}; fetch its whole history")
    return folder


def replay(facts, **options):
    """Run the doctor on saved facts, and return the report's entries."""
    absent = Host("absent", {"ansible_host": "127.0.0.1", "ansible_port": 9, "profiling_replay": str(facts)})
    return run_playbook(absent, playbook=DOCTOR, **options).report["hosts"]


def keys(value, path=""):
    """The path of every key in a JSON value, such as .measured.samples. A list's items share their paths."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in {f"{path}.{name}", *keys(item, f"{path}.{name}")}
        }
    return set()


def keys_of_the_commands_json(host):
    done, capture = capture_in_shell(host, "-- python3 /srv/train.py 1")
    assert (done.returncode, capture["measured"]["samples"] >= MIN_SAMPLES) == (0, True)
    doctor = json.loads(host.run("gpulab-profiling doctor --format json", "ann").stdout)
    return keys({"capture": capture, "doctor": doctor})


def test_a_host_of_the_first_release_is_replayed_moved_off_debians_nsys_and_undone(bed, tmp_path):
    first_release = checkout(FIRST_RELEASE, tmp_path)
    host, reports = bed.start("debian12"), tmp_path / "report"
    host.variables |= {"profiling_users": "ann", "profiling_report_dir": str(reports)}
    options = {"extra_vars": {"profiling_report_dir": str(reports)}}
    bare = host.snapshot()
    old = run_playbook(host, cwd=first_release, **options).report["hosts"][host.name]
    assert (old["applied"], release_of(host)) == (True, "2022.4.2")
    saved = shutil.copy(reports / f"facts/{host.name}.json", tmp_path / "saved.json")

    report = replay(saved, **options)
    replayed = report[f"{host.name} (replay)"]
    migrated = json.loads(json.dumps(old).replace('"driver_libraries_added"', '"source_note"'))
    for finding in migrated["findings"]:
        finding["symptoms"] = [{"tool": None} | symptom for symptom in finding["symptoms"]]
    assert report[host.name] == migrated | {"users": [], "user_count": 0, "complete": True, "standing": ANY}
    assert set(findings(migrated)) - {"source_note"} <= set(findings(replayed))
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


def test_a_host_of_the_second_release_is_replayed_gets_the_new_command_and_is_undone(ubuntu, tmp_path):
    host, reports = ubuntu, tmp_path / "report"
    host.variables |= {"profiling_tools": "nsys,remote_target", "profiling_perf_event_paranoid": 0}
    options = {"extra_vars": {"profiling_report_dir": str(reports)}}
    host.put("/srv/train.py", TRAIN)
    bare = host.snapshot()
    old = run_playbook(host, cwd=checkout(SECOND_RELEASE, tmp_path), **options).report["hosts"][host.name]
    assert has_samples(old)
    host.run(f"cd {STATE} && ls ledger.json proofs.json shells.json")
    old_keys = keys_of_the_commands_json(host)

    report = replay(shutil.copy(reports / f"facts/{host.name}.json", tmp_path / "saved.json"), **options)
    replayed = report[f"{host.name} (replay)"]
    assert report[host.name] == old | {"user_count": 1}
    assert (replayed["verdict"], errors(replayed)) == (old["verdict"], [])
    assert replayed["proofs"][0]["samples"] == old["proofs"][0]["samples"]

    host.put("/srv/new-command", command_file.content(), 0o755)
    host.run("/srv/new-command doctor --quick --save-facts facts.json", "ann")
    settings = json.loads(host.run("cat facts.json", "ann").stdout)["host"]["settings"]
    assert str(settings["profiling_perf_event_paranoid"]) == "0", "from the old /etc/gpulab-profiling.json"

    rerun = run_playbook(host, **options)
    entry = rerun.report["hosts"][host.name]
    jsonschema.validate(rerun.report, SCHEMA)
    assert (rerun.exit_code, entry["changes"], has_samples(entry)) == (0, [f"install {COMMAND}"], True)
    assert (entry["since_last_run"]["differences"], entry["since_last_run"]["new_findings"]) == ({}, [])
    # The proof of nsys is repeated, as the old one ran in the user's own shell.
    assert [proof["name"] for proof in entry["proofs"] if proof.get("reused")] == ["remote_target"]
    host.run(f"cmp {COMMAND} /srv/new-command")
    assert old_keys - keys_of_the_commands_json(host) == GONE

    # That release marked what it asked for as an admin would, so apt cannot tell the two apart.
    assert "The package netcat-openbsd stays: the host cannot show" in remove(host)
    host.run("dpkg --purge netcat-openbsd")
    assert differences(bare, host.snapshot()) == []


@pytest.mark.parametrize("commit", [FIRST_RELEASE, SECOND_RELEASE])
def test_an_earlier_releases_bundle_sets_up_a_host_without_a_network(bed, tmp_path, commit):
    earlier = checkout(commit, tmp_path)
    in_bundle = {"profiling_bundle_dir": str(tmp_path / "bundle"), "profiling_source": "nvidia"}
    gatherer, offline = (bed.start("ubuntu_full", name, network=name) for name in ("host", "none"))
    gathered = run_playbook(gatherer, playbook="gpulab.profiling.bundle", cwd=earlier, extra_vars=in_bundle)
    assert gathered.exit_code == 0

    entry = set_up(offline, users="ann", source="bundle", bundle_dir=str(tmp_path / "bundle"))

    assert (release_of(offline), has_samples(entry)) == (CURRENT, True)
