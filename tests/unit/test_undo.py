"""Undoing, on real files in a temporary folder."""

import os
import struct

import pytest

from plugins.module_utils._provisioner.changes.change_set import Changes
from plugins.module_utils._provisioner.state.ledger import (
    Entry,
    Ledger,
    sha256_of,
    tree_fingerprint,
)
from plugins.module_utils._provisioner.undo import (
    files,
    group_files,
    packages,
    removal,
)


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.setattr(Ledger.__init__, "__defaults__", (tmp_path / "state",))
    monkeypatch.setattr(files, "KEPT_VERSIONS", tmp_path / "kept")
    return Ledger()


def undo(ledger, check_mode=False):
    outcome = removal.undo(ledger.entries(), Changes(check_mode=check_mode), 0)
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
    ledger.record(Entry("tree", str(folder), None, "2025.1", {"stamp": tree_fingerprint(folder)}))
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


def test_an_edit_that_set_up_wrote_over_comes_back_and_stays_like_any_edit(ledger, tmp_path):
    path = tmp_path / "ours.rules"
    ledger.record(Entry("group", "gpulab-test", None, True))
    ledger.write_file(path, b'GROUP="gpulab-test"')
    path.write_text('GROUP="gpulab-test", MODE="0640"')
    ledger.write_file(path, b'GROUP="gpulab-test"')
    kept = {"ours.rules": files.EDITED, "gpulab-test": f"{path} stays, and uses it"}

    assert undo(ledger, check_mode=True) == undo(ledger) == ([f"put the edited version of {path} back"], kept)

    assert (path.read_text(), undo(ledger)) == ('GROUP="gpulab-test", MODE="0640"', ([], kept))


def test_an_edited_file_that_set_up_deleted_is_kept_aside_and_not_in_force(ledger, tmp_path):
    path = tmp_path / "grant"
    ledger.write_file(path, b"ours")
    path.write_text("edited")
    ledger.remove(path)
    undo(ledger)
    assert (path.exists(), [kept.read_text() for kept in tmp_path.glob("kept/*")]) == (False, ["edited"])


def test_an_edit_that_the_first_release_left_only_among_the_backups_is_kept(ledger, tmp_path):
    ledger.write_file(tmp_path / "ours", b"ours")
    ledger.back_up(b"edited")
    undo(ledger)
    ledger.discard_if_empty()
    assert [kept.read_text() for kept in tmp_path.glob("kept/*")] == ["edited"]


def test_our_own_versions_and_what_is_put_back_are_not_kept_aside(ledger, tree):
    root = tree({"theirs": "theirs"})
    for content in (b"first", b"second", b"third", b"fourth"):
        ledger.write_file(root / "theirs", content)
        ledger.write_file(root / "ours", content)
    removal.undo(ledger.entries()[:1], Changes(check_mode=False), 0)
    assert undo(ledger) == ([f"remove {root}/ours"], {})


def test_a_folder_of_ours_stays_with_a_file_that_was_put_back_in_it(ledger, tmp_path):
    ledger.make_folders(tmp_path / "new")
    (tmp_path / "new/theirs").write_text("theirs")
    ledger.write_file(tmp_path / "new/theirs", b"ours")
    assert undo(ledger, check_mode=True)[1] == undo(ledger)[1] == {"new": "it holds theirs"}
    assert (tmp_path / "new/theirs").read_text() == "theirs"


def test_check_mode_foresees_that_an_archive_goes_once_our_link_in_it_has(ledger, tree):
    folder = tree({"nsys/program": "ours"}) / "nsys"
    ledger.record(Entry("tree", str(folder), None, "2025.1", {"stamp": tree_fingerprint(folder)}))
    ledger.write_link(folder / "new/importer", "elsewhere")
    forecast = undo(ledger, check_mode=True)
    assert (undo(ledger), forecast[1], folder.exists()) == (forecast, {}, False)


def test_the_fingerprint_of_an_archive_is_the_first_releases(tree):
    program = tree({"nsys/program": "ours"}) / "nsys/program"
    os.utime(program, (1, 1))
    assert tree_fingerprint(program.parent) == sha256_of(b"[('program', 4, 1)]")[:16]


def test_a_groups_files_are_found_by_owner_or_acl_and_not_beyond_a_border(tree):
    root, nobody = tree({"a/b/dump": ""}), 0xFFFFFFFF
    dump = root / "a/b/dump"

    def first(gid, borders=()):
        return group_files.find_first(gid, [str(root)], borders, os.path.isdir)

    assert (first(dump.stat().st_gid), first(4242)) == (str(dump), None)
    # What setfacl --modify group:4242:r writes.
    rows = [(0x01, 6, nobody), (0x04, 4, nobody), (0x08, 4, 4242), (0x10, 4, nobody), (0x20, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *row) for row in rows)
    os.setxattr(dump, "system.posix_acl_access", acl)
    assert (first(4242), first(4242, [str(root / "a/b")])) == (str(dump), None)


def test_a_search_for_a_groups_files_that_does_not_end_keeps_the_group(tmp_path, monkeypatch):
    monkeypatch.setattr(group_files, "SEARCH_SECONDS", -1)
    with pytest.raises(group_files.Stays, match="did not end"):
        group_files.find_first(4242, [str(tmp_path)], (), lambda _path: False)


def test_the_file_system_on_top_counts():
    table = "/dev/sda1 /srv/my\\040data ext4 rw 0 0\nserver:/x /srv/my\\040data nfs4 rw 0 0\n"
    assert group_files.parse_mounts(table) == {"/srv/my data": "nfs4"}
