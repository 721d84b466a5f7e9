"""Which of the tools' paths under /tmp may be opened to every user."""

import pytest

from plugins.module_utils._provisioner.readers import shared_files
from plugins.plugin_utils._provisioner.rules.roles.tools import sharing

from . import hosts
from .support import ids

TOP, INNER, LOCK = "nvidia", "nvidia/nsight_systems", "nsight-compute-lock"


@pytest.mark.parametrize(
    ("name", "content", "modes", "occupied"),
    [
        (f"{INNER}/lock", "", {TOP: 0o700, INNER: 0o700}, []),
        (f"{INNER}/stream", "data", {}, []),
        (f"{INNER}/stream", "data", {TOP: 0o700, f"{INNER}/stream": 0o600}, []),
        (f"{INNER}/stream", "data", {TOP: 0o700}, [TOP, INNER]),
        (f"{INNER}/stream", "data", {TOP: 0o700, INNER: 0o700}, [INNER]),
        (f"{TOP}/notes", "", {TOP: 0o700}, [TOP, INNER]),
        (f"{TOP}/driver.run", "data", {}, [TOP, INNER]),
        (LOCK, "", {LOCK: 0o600}, []),
        (LOCK, "data", {LOCK: 0o600}, [LOCK]),
    ],
)
def test_a_path_with_somebodys_files_is_told_from_the_tools_leavings(
    tree, monkeypatch, name, content, modes, occupied
):
    root = tree({name: content})
    for path in root.rglob("*"):
        path.chmod(modes.get(str(path.relative_to(root)), 0o755))
    moved = {f"{root}/{path}": shared_files.SHARED[f"/tmp/{path}"] for path in (TOP, INNER, LOCK)}
    monkeypatch.setattr(shared_files, "SHARED", moved)
    assert [
        path for path in (TOP, INNER, LOCK) if shared_files.state_of(f"{root}/{path}") == "occupied"
    ] == occupied


def test_such_a_path_is_reported_and_not_opened_at_boot_either():
    found = {"paths": dict.fromkeys((f"/tmp/{path}" for path in (TOP, INNER)), "occupied")}
    found["boot_file"] = shared_files.boot_file(list(found["paths"]))
    outcome = sharing.decide(hosts.make("debian12", {"shared_files": found}), ["nsys"])
    assert (outcome.plan["shared_files"][0]["paths"], ids(outcome.findings)[-1]) == (
        [],
        "shared_file_foreign",
    )
