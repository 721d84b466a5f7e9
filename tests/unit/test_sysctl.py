"""The value after the next boot, by the rules of sysctl.d(5)."""

import pytest

from plugins.module_utils._provisioner.readers import sysctl, tuned
from plugins.plugin_utils._provisioner.rules.roles import kernel

from . import hosts

NAME = "kernel.perf_event_paranoid"
SYSTEMD = {"usr/lib/systemd/systemd-sysctl": ""}
ETC, LOCAL, USR = "etc/sysctl.d", "usr/local/lib/sysctl.d", "usr/lib/sysctl.d"


def sets(value):
    return f"{NAME} = {value}\n"


def next_boot(root):
    return sysctl.describe(NAME, root)["next_boot"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({}, None, id="nothing"),
        pytest.param(
            {f"{ETC}/10-a.conf": 1, f"{USR}/50-b.conf": 2}, 2, id="the name decides, not the folder"
        ),
        pytest.param({f"{ETC}/9-a.conf": 1, f"{ETC}/10-b.conf": 2}, 1, id="not as numbers"),
        pytest.param({f"{ETC}/a.conf": 1, f"{ETC}/Z.conf": 2}, 1, id="not by locale"),
        pytest.param({f"{ETC}/a.conf": 1, f"{LOCAL}/a.conf": 2, f"{USR}/a.conf": 3}, 1, id="etc hides"),
        pytest.param({f"{LOCAL}/a.conf": 2, f"{USR}/a.conf": 3}, 2, id="local hides"),
        pytest.param({"lib/sysctl.d/a.conf": 3}, 3, id="split usr"),
        pytest.param({f"{ETC}/a.conf": 1, "run/sysctl.d/z.conf": 3}, 1, id="run is emptied"),
        pytest.param({f"{ETC}/a.conf.bak": 3, f"{ETC}/a": 3, f"{ETC}/.a.conf": 3}, None, id="other names"),
        pytest.param({"etc/sysctl.conf": 3}, None, id="sysctl.conf without its link"),
    ],
)
def test_which_file_wins(tree, files, expected):
    assert next_boot(tree({**SYSTEMD, **{path: sets(value) for path, value in files.items()}})) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{NAME}=2", 2),
        (f"\t {NAME}  =\t-1 \r\n", -1),
        ("kernel/perf_event_paranoid = 2", 2),
        (f"-{NAME} = 2", 2),
        (sets(1) + sets(2), 2),
        (f"# {sets(1)}  ; {sets(1)}", None),
        (f"{NAME}_more = 2\n{NAME} 2", None),
        (sets("0x2"), 2),
        (sets("2 # why"), 2),
        (sets("two"), None),
        (sets(1) + sets("two"), None),
        ("kernel.perf_event_* = 3", 3),
        ("* = 3", None),
        (sets(1) + "kernel.perf_* = 3", 1),
        (f"kernel.perf_* = 3\n-{NAME}", None),
        (b"# caf\xe9\n" + sets(2).encode(), 2),
    ],
)
def test_syntax(tree, text, expected):
    assert next_boot(tree({**SYSTEMD, f"{ETC}/a.conf": text})) == expected


def test_a_link_to_dev_null_masks_the_vendors_file(tree):
    root = tree({**SYSTEMD, f"{ETC}/10-a.conf": sets(1), f"{USR}/50-b.conf": sets(3)})
    (root / ETC / "50-b.conf").symlink_to("/dev/null")
    assert next_boot(root) == 1


def test_systemd_reads_sysctl_conf_at_the_place_of_its_link(tree):
    root = tree(
        {**SYSTEMD, "etc/sysctl.conf": sets(3), f"{ETC}/10-a.conf": sets(2), f"{ETC}/99-zz.conf": sets(1)}
    )
    (root / ETC / "99-sysctl.conf").symlink_to("../sysctl.conf")
    assert [entry["value"] for entry in sysctl.boot_assignments(NAME, root)] == [2, 3, 1]


def test_procps_reads_sysctl_conf_last(tree):
    root = tree({"etc/init.d/procps": "", "etc/sysctl.conf": sets(3), f"{ETC}/zz.conf": sets(1)})
    assert sysctl.boot_assignments(NAME, root)[-1] == {
        "file": "/etc/sysctl.conf",
        "value": 3,
        "before_etc": False,
    }


@pytest.mark.parametrize(("files", "expected"), [({}, 0), ({f"{ETC}/a.conf": sets(3)}, 3)])
def test_files_override_the_kernels_command_line(tree, files, expected):
    assert next_boot(tree({**SYSTEMD, "proc/cmdline": f"ro sysctl.{NAME}=0 quiet\n", **files})) == expected


@pytest.mark.parametrize(
    ("files", "live", "applied"),
    [
        ({}, None, False),
        ({**SYSTEMD, "proc/sys/kernel/perf_event_paranoid": "-1\n"}, -1, True),
        ({"etc/init.d/procps": ""}, None, True),
    ],
)
def test_the_live_value_and_whether_anything_applies_the_files(tree, files, live, applied):
    found = sysctl.describe(NAME, tree(files))
    assert (found["live"], found["applied_at_boot"]) == (live, applied)


PROFILE, SITES_PROFILE = "usr/lib/tuned/guest/tuned.conf", "etc/tuned/profiles/guest/tuned.conf"
TUNED = {tuned.ENABLED: "", "etc/tuned/active_profile": "guest\n", PROFILE: "[sysctl]\nvm.swappiness=30\n"}
STRICT_MAIN_FILE = {"etc/sysctl.conf": sets(3)}
STRICT_PROFILE = {PROFILE: f"[sysctl]\n{sets(3)}"}
NO_REAPPLYING = {"etc/tuned/tuned-main.conf": "daemon = 1\nreapply_sysctl = 0\n"}


@pytest.mark.parametrize(
    ("files", "culprit"),
    [
        pytest.param({**TUNED, **STRICT_MAIN_FILE}, "etc/sysctl.conf", id="sysctl.conf comes last"),
        pytest.param({**TUNED, **STRICT_MAIN_FILE, **NO_REAPPLYING}, None, id="unless that is off"),
        pytest.param({**TUNED, **STRICT_MAIN_FILE, PROFILE: "[cpu]\n"}, None, id="or no profile has sysctl"),
        pytest.param(
            {"etc/tuned/active_profile": "guest", **STRICT_PROFILE, **STRICT_MAIN_FILE}, None, id="disabled"
        ),
        pytest.param(
            {**TUNED, **STRICT_MAIN_FILE, SITES_PROFILE: "[main]\ninclude=absent, guest\n"},
            "etc/sysctl.conf",
            id="an included profile",
        ),
        pytest.param({**TUNED, **STRICT_PROFILE}, None, id="ours is reapplied over a profile"),
        pytest.param({**TUNED, f"{USR}/zz.conf": sets(3)}, None, id="and over a vendor's file"),
        pytest.param({**TUNED, **STRICT_PROFILE, **NO_REAPPLYING}, PROFILE, id="or else the profile wins"),
    ],
)
def test_what_tuned_applies_after_our_file_is_named(tree, files, culprit):
    ours = {kernel.PARANOID.file[1:]: sets(1), "proc/sys/kernel/perf_event_paranoid": "1\n"}
    root = tree({**SYSTEMD, **ours, **files})
    (root / ETC / "99-sysctl.conf").symlink_to("../sysctl.conf")
    level = sysctl.describe(NAME, root)

    found = kernel.decide(hosts.make("rhel9", {"kernel": {"perf_event_paranoid": level}})).findings

    assert level["next_boot"] == (3 if culprit else 1)
    expected = [("paranoid_too_strict", f"Remove the line for {NAME} from /{culprit}.")] if culprit else []
    assert [(finding.id, finding.remedy) for finding in found] == expected
