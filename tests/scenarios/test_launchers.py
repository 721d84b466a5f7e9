"""Case E: a program whose own library loses to the system's."""

import pytest

from tests.bed import stand_ins
from tests.checks import findings, proofs

from .support import set_up

pytestmark = pytest.mark.slow

SYSTEM_LIBRARY = "/usr/lib/x86_64-linux-gnu/libtabs.so.1"
FOLDER = "/opt/old viewer"


def viewer(*options):
    return stand_ins.compiled("viewer.c", stand_ins.library("libtabs.so.1", *options), *options)


@pytest.fixture
def clashing(ubuntu):
    ubuntu.put(SYSTEM_LIBRARY, stand_ins.library("libtabs.so.1"))
    ubuntu.put("/usr/bin/other", viewer(), 0o755)
    ubuntu.put(f"{FOLDER}/lib/libtabs.so.1", stand_ins.library("libtabs.so.1", "-DNEW"))
    ubuntu.put(f"{FOLDER}/viewer", viewer("-DNEW"), 0o755)
    ubuntu.variables["profiling_tools"] = []
    return ubuntu


def test_the_finding_names_the_winner_and_the_launcher_cures_it(clashing):
    direct = clashing.run(f"'{FOLDER}/viewer'", "ann", check=False)
    assert "undefined symbol: set_tabs_closable" in direct.stderr
    launchers = [{"program": f"{FOLDER}/viewer", "library_path": f"{FOLDER}/lib"}]

    entry = set_up(clashing, launchers=launchers)

    assert f"{SYSTEM_LIBRARY.removeprefix('/usr')} wins over {FOLDER}/lib" in findings(entry)["library_clash"]
    assert "set_tabs_closable" in findings(entry)["library_clash"]
    assert proofs(entry) == {"launcher:viewer": "passed"}
    assert clashing.run("viewer 'a b'", "ann").stdout == "3 tabs for a b\n"
    assert FOLDER not in clashing.run("bash -lc 'ldd /usr/bin/other; env'; /sbin/ldconfig -p", "ann").stdout

    # The same launcher, over a library that no longer helps.
    clashing.put(f"{FOLDER}/lib/libtabs.so.1", stand_ins.library("libtabs.so.1"))
    broken = set_up(clashing, launchers=launchers, fails=True)
    assert (broken["changes"], proofs(broken)) == ([], {"launcher:viewer": "failed"})
    assert "set_tabs_closable" in findings(broken)["proof_failed"]
