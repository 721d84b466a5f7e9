"""Whatever an admin did survives any order of set-up, removal and cut-offs. apt and dpkg are stand-ins."""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from plugins.module_utils._common import commands
from plugins.module_utils._provisioner.changes import user_files
from plugins.module_utils._provisioner.changes.change_set import Changes
from plugins.module_utils._provisioner.install import transaction
from plugins.module_utils._provisioner.packages import (
    apt,
    apt_keep,
    apt_state,
    dpkg_repair,
    driver_guard,
    reverse_dependencies,
    scratch,
)
from plugins.module_utils._provisioner.packages.manager import (
    Access,
    Source,
)
from plugins.module_utils._provisioner.readers import (
    installed_packages,
    processes,
)
from plugins.module_utils._provisioner.state.ledger import Ledger
from plugins.module_utils._provisioner.undo import (
    files,
    packages,
    removal,
)

from .support import ME
from .toy_apt import DEPENDS, RECOMMENDS, ToyApt, closure

NEW, OLD, USERS = FILES = ("etc/new/ours.conf", "etc/theirs.conf", "home/settings.ini")
ORIGINAL = "there before\n"
CUTS = st.none() | st.integers(1, 12)
STEPS = st.one_of(
    st.tuples(st.just("set_up"), st.sampled_from(["tool", "other-tool"]), CUTS),
    st.tuples(st.just("remove"), CUTS),
    st.tuples(st.just("edit"), st.sampled_from(FILES), st.sampled_from(["append", "rewrite"])),
    st.tuples(st.just("install"), st.sampled_from(["tool", "lib", "extra", "needs-lib", "likes-extra"])),
)


class PowerCut(BaseException):
    """Nothing catches it."""


class Machine:
    def __init__(self, root, patch):
        self.root, self.countdown, self.edits = root, None, 0
        self.apt = ToyApt(root, self.may_be_cut)
        for folder in ("etc", "home", "scratch"):
            (root / folder).mkdir()
        (root / OLD).write_text(ORIGINAL)
        # What the admin may expect: each file's last version, the lines not deleted, and the packages.
        self.versions, self.lines, self.packages = {OLD: ORIGINAL}, {ORIGINAL}, set()
        rename = os.replace
        for owner, name, value in (
            (os, "replace", lambda *paths: (rename(*paths), self.may_be_cut())),
            (os, "fsync", lambda _descriptor: None),
            (os, "umask", lambda _mask: None),
            (Ledger.__init__, "__defaults__", (root / "state",)),
            (commands, "run", self.apt.run),
            (commands, "find", lambda program: program if program.startswith(("apt", "dpkg")) else None),
            (installed_packages, "dpkg_architecture", lambda: "amd64"),
            (user_files, "as_user", lambda _account, work: work()),
            (processes, "package_lock_holder", lambda: None),
            (driver_guard, "host_has_driver", lambda: False),
            (scratch, "PARENT", root / "scratch"),
            (apt_state, "HOST_CONFIGURATION", root / "absent"),
            (apt_state, "HOST_INDEXES", root / "absent"),
            (dpkg_repair, "JOURNAL", root / "absent"),
            (apt_keep, "FILE", root / "keep"),
            (reverse_dependencies, "APT_HISTORY", self.apt.history),
            (reverse_dependencies, "DPKG_INFO", self.apt.info),
            (packages, "APT_MARKS", self.apt.marks),
            (files, "KEPT_VERSIONS", root / "kept"),
        ):
            patch.setattr(owner, name, value)

    def may_be_cut(self):
        if self.countdown:
            self.countdown -= 1
            if not self.countdown:
                raise PowerCut

    @contextlib.contextmanager
    def cut_after(self, count):
        self.countdown = count
        with contextlib.suppress(PowerCut):
            yield Changes(check_mode=False)
        self.countdown = None

    def set_up(self, tool, cut):
        def with_setting(text):
            return None if "ours" in (text or "") else f"ours\n{text or ''}"

        with self.cut_after(cut) as changes, scratch.folder() as folder:
            transaction.install(apt.Apt(Source("host"), Access(), folder), [tool], changes)
            for name in (NEW, OLD):
                changes.write_file(self.root / name, f"for {tool}\n".encode())
            user_files.edit(ME, self.root / USERS, with_setting, changes)

    def remove(self, cut):
        with self.cut_after(cut) as changes:
            kept = removal.undo(changes.ledger.entries(), changes, 0)["kept"]
            changes.ledger.discard_if_empty()
            assert [entry for entry in kept if entry["failed"]] == []

    def edit(self, name, how):
        self.edits += 1
        line, before = f"edit {self.edits}\n", self.text(name) or ""
        if how == "rewrite":
            self.lines -= set(before.splitlines(keepends=True))
        self.lines.add(line)
        self.versions[name] = line if how == "rewrite" else before + line
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(self.versions[name])

    def install(self, name):
        self.apt.configure()
        self.apt.install([name], f"apt-get install {name}", RECOMMENDS)
        self.packages |= set(closure([name], DEPENDS, RECOMMENDS))

    def text(self, name):
        return (self.root / name).read_text() if (self.root / name).exists() else None


@given(st.lists(STEPS, max_size=8))
@example([("set_up", "tool", 4), ("set_up", "tool", None), ("install", "lib")])
@example([("set_up", "tool", 1), ("install", "tool")])
@example([("set_up", "tool", None), ("install", "tool")])
@example([("set_up", "tool", None), ("remove", 4)])
@example([("set_up", "tool", None), ("install", "likes-extra")])
@example([("set_up", "tool", 1), ("install", "likes-extra")])
@example([("set_up", "tool", None), ("edit", USERS, "rewrite"), ("set_up", "tool", None)])
@example([("set_up", "tool", None), ("edit", NEW, "append")] * 2 + [("set_up", "tool", None)])
def test_removal_leaves_all_that_the_admin_did_and_nothing_else(steps):
    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        machine = Machine(Path(root), patch)
        for step, *arguments in [*steps, ("remove", None)]:
            getattr(machine, step)(*arguments)

        assert set(machine.apt.states) == machine.packages
        assert {name: machine.text(name) for name in FILES} == dict.fromkeys(FILES) | machine.versions
        places = [*machine.versions, *machine.root.glob("kept/*"), *machine.root.glob("state/backups/*")]
        assert machine.lines <= {line for name in places for line in machine.text(name).splitlines(True)}
