"""Case C, on a JetPack 4.5.1 stand-in with real Python 3.6. Its nsys releases are stand-ins too."""

import pytest

from tests.bed import ansible_core, run_playbook
from tests.bed.mirror import file_entry, installer, jetpack4_packages
from tests.checks import findings

from .support import release_of

pytestmark = pytest.mark.slow


def set_up_under_2_16(host):
    run = run_playbook(host, core=ansible_core("2.16"), env={"ANSIBLE_DEPRECATION_WARNINGS": "1"})
    assert (run.exit_code, "DEPRECATION WARNING" in run.output, "Traceback" in run.output) == (
        0,
        False,
        False,
    )
    return run.report["hosts"][host.name]


def test_the_known_bad_release_gives_way_to_one_that_the_source_offers(bed):
    bed.mirror.publish("jetson/common/dists/r32.5", jetpack4_packages("2020.5.3", "2021.1.1"))
    host = bed.start("jetpack4")
    assert release_of(host) == "2020.5.3"
    assert "tool_known_bad" not in findings(set_up_under_2_16(host))
    assert release_of(host) == "2021.1.1"


def test_without_one_the_finding_names_the_regression_and_its_remedy_works(bed):
    host = bed.start("jetpack4")
    entry = set_up_under_2_16(host)
    assert (entry["verdict"], release_of(host)) == ("limited", "2020.5.3")
    for words in ("regression", "backtraces", "2021.1", "profiling_files"):
        assert words in findings(entry)["tool_known_bad"]

    supplied = installer("deb", "2021.1.1", tegra_target="target-linux-armv8")
    host.variables["profiling_files"] = [file_entry(supplied)]
    assert "tool_known_bad" not in findings(set_up_under_2_16(host))
    assert release_of(host) == "2021.1.1"
