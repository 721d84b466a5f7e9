"""Undoing, on real files in a temporary folder."""

import os

import pytest
from ansible_collections.gpulab.profiling.plugins.module_utils._changes import Changes
from ansible_collections.gpulab.profiling.plugins.module_utils._host.files import tree_stamp
from ansible_collections.gpulab.profiling.plugins.module_utils._state.ledger import Entry, Ledger, sha256_of
from ansible_collections.gpulab.profiling.plugins.module_utils._undo import packages, removal


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.setattr(Ledger.__init__, "__defaults__", (tmp_path / "state",))
    return Ledger()


def undo(ledger, check_mode=False):
    outcome = removal.undo(ledger.entries(), Changes(check_mode), 0)
    return outcome["undone"], {os.path.basename(kept["name"]): kept["reason"] for kept in outcome["kept"]}


def test_files_links_and_folders_go_or_come_back_as_check_mode_foretells(ledger, tree):
    root = tree({"theirs": "theirs", "gone": "gone"})
    (root / "theirs").chmod(0o640)
    (root / "link").symlink_to("old")
    ledger.write_file(root / "theirs", b"ours")
    ledger.write_file(root / "new/deep/ours", b"ours")
    ledger.write_link(root / "link", "new")
    ledger.remove(root / "gone")

    forecast = undo(ledger, check_mode=True)
    assert (root / "new/deep/ours").exists()

    assert undo(ledger) == forecast
    assert [(root / name).read_text() for name in ("theirs", "gone")] == ["theirs", "gone"]
    assert ((root / "theirs").stat().st_mode & 0o777, os.readlink(root / "link")) == (0o640, "old")
    assert ((root / "new").exists(), ledger.entries()) == (False, [])


def test_what_was_edited_or_added_since_stays_on_the_host_and_in_the_ledger(ledger, tmp_path):
    ledger.write_file(tmp_path / "new/ours", b"ours")
    ledger.write_link(tmp_path / "link", "ours")
    (tmp_path / "new/ours").write_text("edited")
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("theirs")

    edited = "it has been edited since"
    assert undo(ledger) == ([], {"link": edited, "ours": edited, "new": "it holds ours"})
    assert len(ledger.entries()) == 3


def test_an_owners_edit_between_two_of_ours_is_not_lost(ledger, tree):
    path = tree({"theirs": "first"}) / "theirs"
    ledger.write_file(path, b"first, ours")
    path.write_text("first, ours, second")
    ledger.write_file(path, b"first, ours, second, ours")
    undo(ledger)
    assert path.read_text() == "first, ours, second"


def test_a_change_that_was_recorded_and_never_made_is_no_edit(ledger, tmp_path):
    ledger.write_file(tmp_path / "ours", b"first")
    ledger.record(Entry("file", str(tmp_path / "ours"), None, {"sha256": sha256_of(b"second")}))
    ledger.record(Entry("file", str(tmp_path / "never"), None, {"sha256": sha256_of(b"")}))
    assert undo(ledger) == ([f"remove {tmp_path}/ours"], {})


def test_a_damaged_backup_fails_its_own_entry_only(ledger, tree):
    root = tree({"theirs": "theirs"})
    ledger.write_file(root / "theirs", b"ours")
    ledger.write_file(root / "ours", b"ours")
    (root / "state/backups" / sha256_of(b"theirs")).write_text("rotten")
    undone, kept = undo(ledger)
    assert (undone, "is damaged" in kept["theirs"]) == ([f"remove {root}/ours"], True)
    assert (root / "theirs").read_text() == "ours"


@pytest.mark.parametrize(("added", "stays"), [("__pycache__/a.pyc", False), ("plugins/site.py", True)])
def test_an_unpacked_archive_stays_once_somebody_adds_to_it(ledger, tree, added, stays):
    folder = tree({"nsys/program": "ours"}) / "nsys"
    ledger.record(Entry("tree", str(folder), None, "2025.1", {"stamp": tree_stamp(folder)}))
    tree({f"nsys/{added}": "later"})
    undo(ledger)
    assert folder.exists() == stays


def test_a_group_stays_with_an_edited_udev_rule_that_names_it(ledger, tmp_path):
    ledger.record(Entry("group", "gpulab-test", None, True))
    ledger.write_file(tmp_path / "ours.rules", b'GROUP="gpulab-test"')
    (tmp_path / "ours.rules").write_text('GROUP="gpulab-test", MODE="0640"')
    assert undo(ledger)[1]["gpulab-test"] == f"{tmp_path}/ours.rules stays, and uses it"


def test_a_kind_from_a_newer_release_is_left(ledger):
    ledger.record(Entry("novelty", "thing", None, True))
    assert undo(ledger) == ([], {"thing": "only a newer gpulab.profiling can undo it"})


def test_a_package_stays_with_all_that_it_needs():
    needs = {"theirs": {"glib"}, "glib": {"pcre"}, "nsys": {"glib", "elf"}}

    def dependents(names):
        return {name for name, needed in needs.items() if needed & names} - names

    assert packages.needed_by_others({"nsys", "glib", "pcre", "elf"}, dependents) == {
        "glib": "theirs needs it",
        "pcre": "glib needs it",
    }
