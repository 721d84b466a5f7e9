"""The ledger says what was there before, and is written before the change."""

import hashlib
import json
import os
import stat

import pytest

from plugins.module_utils._common.errors import Failure
from plugins.module_utils._provisioner.changes.change_set import Changes
from plugins.module_utils._provisioner.state import proofs, store
from plugins.module_utils._provisioner.state.ledger import Entry, Ledger


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "state")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_reading_and_recording_nothing_create_nothing(ledger, tmp_path):
    ledger.record()
    assert ledger.entries() == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("original", [4, None])
def test_the_first_before_is_kept_with_the_last_after(ledger, tmp_path, original):
    ledger.record(Entry("sysctl", "level", original, 1))
    ledger.record(Entry("sysctl", "level", 1, 0), Entry("group", "level", None, True))
    assert json.loads((tmp_path / "state/ledger.json").read_text()) == {
        "format": 1,
        "entries": [
            {"kind": "sysctl", "name": "level", "before": original, "after": 0, "previous": 1},
            {"kind": "group", "name": "level", "before": None, "after": True},
        ],
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"format": 2, "entries": []}', "format 2.*newer"),
        ('{"format": 1, "entr', "damaged"),
        ('{"entries": []}', "damaged"),
        ('{"format": 1, "entries": null}', "damaged"),
        ('{"format": 1, "entries": [{"kind": "file"}]}', "damaged"),
        ("[]", "damaged"),
        ("", "damaged"),
    ],
)
def test_a_ledger_that_cannot_be_read_stops_the_change_and_is_left_as_it_is(ledger, tree, content, words):
    root = tree({"state/ledger.json": content})
    with pytest.raises(Failure, match=words):
        ledger.write_file(root / "ours.conf", b"new")
    assert (root / "state/ledger.json").read_text() == content
    assert not (root / "ours.conf").exists()


@pytest.mark.parametrize(
    ("stored", "automatic"),
    [({}, False), ({"dependency": True}, True), ({"dependency": True, "automatic": False}, False)],
)
def test_a_package_that_the_first_release_recorded_has_the_mark_of_its_time(ledger, stored, automatic):
    ledger.record(Entry("package", "tool", None, "1", stored))
    assert ledger.entries()[0]["details"] == {**stored, "automatic": automatic, "work_folder": ""}


def test_a_replaced_file_keeps_its_mode_and_a_private_backup(ledger, tree):
    root = tree({"sources.list": "theirs"})
    path, checksum = root / "sources.list", hashlib.sha256(b"theirs").hexdigest()
    path.chmod(0o640)
    ledger.write_file(path, b"ours")
    ledger.write_file(path, b"ours again")
    (entry,) = ledger.entries()
    backup = root / "state/backups" / checksum
    assert (path.read_text(), mode_of(path)) == ("ours again", 0o640)
    assert (entry["before"]["sha256"], entry["before"]["mode"]) == (checksum, 0o640)
    assert (backup.read_text(), mode_of(backup)) == ("theirs", 0o600)


def test_new_files_and_folders_are_recorded_and_readable_whatever_the_umask(ledger, tmp_path):
    made = [tmp_path / "apt", tmp_path / "apt/keyrings", tmp_path / "apt/keyrings/key.gpg"]
    umask = os.umask(0o077)
    try:
        ledger.write_file(made[-1], b"key")
    finally:
        os.umask(umask)
    assert [(entry["name"], entry["before"]) for entry in ledger.entries()] == [
        (str(path), None) for path in made
    ]
    assert list(map(mode_of, made)) == [0o755, 0o755, 0o644]


def test_a_replaced_link_is_remembered_though_it_led_nowhere(ledger, tmp_path):
    link = tmp_path / "nsys"
    link.symlink_to("old")
    ledger.write_link(link, "new")
    (entry,) = ledger.entries()
    assert (os.readlink(link), entry["before"], entry["after"]) == ("new", {"link": "old"}, {"link": "new"})


def disk_full(*_arguments):
    raise OSError("No space left on device")


def test_a_write_that_fails_leaves_the_old_file_and_no_litter(tree, monkeypatch):
    root = tree({"file": "old"})
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        store.write_atomically(root / "file", b"new", 0o644)
    assert {path.name: path.read_text() for path in root.iterdir()} == {"file": "old"}


def changes_with(ledger, check_mode):
    changes = Changes(check_mode=check_mode)
    changes.ledger = ledger
    return changes


def test_a_change_that_is_cut_off_is_already_on_record(ledger):
    with pytest.raises(OSError, match="No space"):
        changes_with(ledger, False).make(Entry("sysctl", "level", 4, 1), disk_full)
    assert [entry["before"] for entry in ledger.entries()] == [4]


def test_check_mode_shows_a_diff_without_passwords_and_touches_nothing(ledger, tmp_path):
    changes = changes_with(ledger, True)
    changes.write_file(tmp_path / "a.list", b"deb https://ann:secret@a.example/ /\n")
    changes.write_link(tmp_path / "nsys", "target")
    changes.make(Entry("sysctl", "level", 4, 1), disk_full)
    shown = [diff["after"] for diff in changes.result()["diff"]]
    assert shown == ["deb https://a.example/ /\n", "link to target\n", "1\n"]
    assert list(tmp_path.iterdir()) == []


def test_what_is_right_already_is_no_change(ledger, tree):
    changes = changes_with(ledger, False)
    changes.write_file(tree({"file": "same"}) / "file", b"same")
    changes.make(Entry("sysctl", "level", 1, 1), disk_full)
    assert (changes.result()["changed"], ledger.entries()) == (False, [])


def test_each_proof_keeps_its_last_result_and_damage_loses_nothing_else(tree, monkeypatch):
    monkeypatch.setattr(proofs.DOCUMENT, "path", tree({"proofs.json": "damaged"}) / "proofs.json")
    assert proofs.kept() == []
    for name, digest in (("nsys", "first"), ("nsys_root", "first"), ("nsys", "second")):
        proofs.keep(name, digest, {})
    assert {proof["name"]: proof["digest"] for proof in proofs.kept()} == {
        "nsys": "second",
        "nsys_root": "first",
    }
