"""Our readers agree with real systemd-sysctl and modprobe, on seeded random trees."""

import io
import random
import tarfile

import pytest

from plugins.module_utils._provisioner.readers import counters, sysctl

pytestmark = pytest.mark.slow

TREES = [300, pytest.param(5000, marks=pytest.mark.exhaustive)]
PARENTS = ("etc", "usr/local/lib", "usr/lib", "lib")
NAMES = ("10-a.conf", "9-b.conf", "99-sysctl.conf", "Z.conf", "z.conf", ".hidden.conf", "99-old.conf.bak")
SETTING = "kernel.perf_event_paranoid"
KEYS = (
    *(SETTING, SETTING, "kernel/perf_event_paranoid", "/kernel/perf_event_paranoid", f"-{SETTING}"),
    *("kernel.perf_*", "kernel.perf_event_paranoi?", "*.perf_event_paranoid", "kernel.other", "kernel.*.x"),
    *(f"#{SETTING}", f"; {SETTING}", SETTING.upper()),
)
# Each tree gets a /proc of plain files, so no kernel is touched.
APPLY_SYSCTL = """
program=/lib/systemd/systemd-sysctl
mkdir /srv/base && cp --parents $program $(ldd $program | grep -o '/[^ ]*') /srv/base
mkdir /srv/base/dev && mknod /srv/base/dev/null c 1 3
for number in $(ls /srv/trees | sort -n); do
    cd /srv/trees/$number
    cp -al /srv/base/. . && mkdir -p proc/sys/kernel && touch proc/sys/kernel/perf_event_paranoid
    chroot . $program 2>/dev/null || true
    echo "$(cat proc/sys/kernel/perf_event_paranoid)"
done
"""
SHOW_MODPROBE = """
for number in $(ls /srv/trees | sort -n); do
    cd /srv/trees/$number
    echo $(modprobe --dirname . $(printf -- '-C %s/modprobe.d ' {parents}) --showconfig 2>/dev/null |
        grep '^options nvidia_current ')
done
"""


def sysctl_line(pick):
    if pick(range(12)) == 0:
        return f"-{SETTING}"
    gaps = [pick(("", " ", "\t")) for _gap in range(4)]
    return f"{gaps[0]}{pick(KEYS)}{gaps[1]}={gaps[2]}{pick((-1, 0, 1, 2, 3, 4))}{gaps[3]}"


def modprobe_line(pick):
    gap = pick((" ", "\t", "  ", " \\\n"))
    module = pick(("nvidia-current", "nvidia_current", "nvidia", "nvidia-current-drm"))
    option = f"{pick((counters.OPTION, counters.OPTION, 'NVreg_Other'))}={pick((0, 1))}"
    options = pick((option, f"NVreg_X=1{gap}{option}", f"{option} NVreg_X=1"))
    return f"{pick(('', '', ' ', '#', '# '))}options{gap}{module}{gap}{options}"


def plant(root, count, folder, line):
    """Trees with files of one name in several folders, masked ones, and both line ends."""
    for number in range(count):
        pick = random.Random(number).choice
        (root / f"{number}/lib/systemd").mkdir(parents=True)
        for _file in range(pick(range(1, 6))):
            path = root / f"{number}/{pick(PARENTS)}/{folder}/{pick(NAMES)}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if pick(range(8)) == 0:
                path.symlink_to("/dev/null")
            else:
                end = pick(("\n", "\n", "\r\n")) if folder == "sysctl.d" else "\n"
                path.write_bytes(
                    (end.join(line(pick) for _line in range(pick((1, 2, 3)))) + pick((end, ""))).encode()
                )
    return [root / str(number) for number in range(count)]


def answers(bed, root, script):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(root, "trees")
    host = bed.start("systemd")
    host.run("tar -C /srv -x", stdin=packed.getvalue())
    return host.run("bash -e", stdin=script.encode()).stdout.splitlines()


@pytest.mark.parametrize("count", TREES)
def test_the_next_boots_value_is_the_one_that_systemd_writes(bed, tmp_path, count):
    trees = plant(tmp_path, count, "sysctl.d", sysctl_line)
    written = [int(answer) if answer else None for answer in answers(bed, tmp_path, APPLY_SYSCTL)]

    assert len(set(written)) == 7
    ours = [sysctl.describe(SETTING, tree)["next_boot"] for tree in trees]
    assert [
        (tree, own, real) for tree, own, real in zip(trees, ours, written, strict=True) if own != real
    ] == []


@pytest.mark.parametrize("count", TREES)
def test_the_counters_option_is_the_one_that_modprobe_passes(bed, tmp_path, count):
    trees = plant(tmp_path, count, "modprobe.d", modprobe_line)
    shown = answers(bed, tmp_path, SHOW_MODPROBE.format(parents=" ".join(PARENTS)))
    passed = [[int(word[-1]) for word in line.split() if word.startswith(counters.OPTION)] for line in shown]

    assert sum(len(values) > 1 for values in passed) > count / 30
    ours = [
        [found["value"] for found in counters.assignments(["nvidia-current"], tree) if found["effective"]]
        for tree in trees
    ]
    assert [
        (tree, own, real) for tree, own, real in zip(trees, ours, passed, strict=True) if own != real
    ] == []
