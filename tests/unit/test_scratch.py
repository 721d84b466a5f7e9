"""The package indexes that one module call leaves for the next call of the same run."""

import pytest

from plugins.module_utils._provisioner.packages import scratch


@pytest.fixture(autouse=True)
def parent(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "PARENT", tmp_path)
    monkeypatch.setattr(scratch, "PARENT_FOR_PROGRAMS", tmp_path / "opt")
    with scratch.folder(run_id="one") as folder:
        (folder / "lists").mkdir()
        (folder / "lists/Packages").touch()
        (folder / "auth.conf").touch()
        scratch.cache_indexes(folder / "lists", folder)
    return tmp_path


def gets_indexes(run_id):
    with scratch.folder(run_id=run_id) as folder:
        return (folder / scratch.CACHED_INDEXES / "Packages").exists()


def test_only_the_indexes_wait_and_they_outlast_a_call_that_uses_none(parent):
    assert [path.name for path in parent.rglob("*") if path.is_file()] == ["Packages"]
    assert scratch.index_cache_of("one").stat().st_mode & 0o077 == 0
    assert [gets_indexes("one"), gets_indexes("one")] == [True, True]


def test_any_other_call_removes_them(parent):
    assert not gets_indexes(None)
    assert list(parent.iterdir()) == []


def test_a_folder_that_somebody_else_owns_is_never_taken(monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 54321)
    assert not gets_indexes("one")
