"""nsys from a file that the user supplies. The .run file is real makeself round a stand-in script."""

import shutil

import pytest

from tests.bed import Host, run_playbook
from tests.bed.mirror import CURRENT, Package, file_entry, installer
from tests.bed.mirror.deb import build_deb
from tests.checks import errors, findings, has_samples

from .support import release_of, set_up

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "suffix", ["run", *(pytest.param(s, marks=pytest.mark.exhaustive) for s in ("deb", "tar.gz"))]
)
def test_a_file_by_url(bed, ubuntu, suffix):
    file = installer(suffix)
    shutil.copy(file, bed.mirror.root)
    own = file_entry(file) | {"src": f"{bed.mirror.url}/{file.name}"}
    for_arm = {"src": "absent.deb", "sha256": "0" * 64, "arch": "arm64"}

    entry = set_up(ubuntu, source="file", files=[for_arm, own])

    assert (release_of(ubuntu), has_samples(entry)) == (CURRENT, True)
    assert set_up(ubuntu, source="file", files=[own], prove="never")["changes"] == []


def test_a_corrupt_or_foreign_file_is_refused_before_any_change(ubuntu, tmp_path):
    def cut_short(file):
        (tmp_path / file.name).write_bytes(file.read_bytes()[:-100_000])
        return file_entry(tmp_path / file.name)

    deb, archive = installer("deb"), installer("tar.gz")
    cases = {
        "altered": (file_entry(deb) | {"src": cut_short(deb)["src"]}, "has the checksum"),
        "absent": (file_entry(deb) | {"src": "absent.deb"}, "No such file"),
        "short_deb": (cut_short(deb), deb.name),
        "short_archive": (cut_short(archive), archive.name),
        "arm_deb": (file_entry(build_deb(Package("nsight-systems-cli-2025.3.1", arch="arm64"))), "arm64"),
        "arm_archive": (file_entry(installer("tar.gz", "2023.4.4", arch="arm64")), "aarch64"),
    }
    hosts = [Host(name, {**ubuntu.variables, "profiling_files": [file]}) for name, (file, _) in cases.items()]
    before = ubuntu.snapshot()

    run = run_playbook(*hosts)

    assert run.exit_code == 2
    for name, (_, cause) in cases.items():
        assert errors(run.report["hosts"][name]) == ["bad_file"], name
        assert cause in findings(run.report["hosts"][name])["bad_file"]
    assert before.changed_files(ubuntu.snapshot()) == []
