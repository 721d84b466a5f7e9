"""CI runs no benchmark, so this keeps the one that needs no host in working order."""

import sys

from tests.bed.shell import REPOSITORY, run


def test_the_benchmark_of_saved_facts_gives_its_two_figures():
    said = run(sys.executable, "-m", "tests.bench.saved_facts", "2", cwd=REPOSITORY)
    assert [float(figure) > 0 for figure in said.split()] == [True, True]
