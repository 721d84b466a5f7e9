"""What nsys prints, and what its export holds."""

import contextlib
import shlex
import sqlite3

import pytest

from plugins.module_utils._common.catalog import LAYOUTS
from plugins.module_utils._provisioner.proofs import sampling
from plugins.module_utils._provisioner.readers import tools

from .support import sample


def version_of(path):
    return tools.ask_version(path, LAYOUTS["nsys"].version)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("version-2024.4.1", "2024.4.1.61"),
        ("version-2024.5.4-jetson", "2024.5.4.34"),
        ("version-2025.3.2", "2025.3.2.367"),
        ("version-2026.1.3", "2026.1.3.425"),
        ("error-cuda-wrapper", None),  # it names a release, but not one that is there
    ],
)
def test_version(script, name, expected):
    assert version_of(script(f"echo {shlex.quote(sample(f'nsys-{name}.txt'))}")).get("version") == expected


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (f"echo {shlex.quote(sample('nsys-error-cuda-wrapper.txt'))}", "hasn't been installed"),
        ("kill -KILL $$", "crashed with signal 9"),
        ("true", "said nothing"),
    ],
    ids=["wrapper", "crash", "silence"],
)
def test_an_nsys_that_does_not_start_is_a_fact(script, body, error):
    found = version_of(script(body))
    assert "version" not in found
    assert error in found["error"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/opt/nvidia/nsight-systems-cli/2020.5.3/target-linux-armv8/nsys", "armv8"),
        ("/opt/nvidia/nsight-systems/2024.5.4/target-linux-tegra-armv8/nsys", "tegra-armv8"),
        ("/usr/local/cuda/bin/nsys", None),
    ],
)
def test_build(path, expected):
    assert tools.build_of(path) == expected


@pytest.mark.parametrize(
    ("name", "perf_event_open", "samples"),
    [
        ("old-ok", True, True),
        ("old-fail-paranoid4", False, False),  # says "Level = 4: OK"
        ("2020.5.3-tegra", True, True),
        ("2022.4.2-level0", True, True),
        ("2022.4.2-level2", True, True),  # system-wide fails, as is normal
        ("2022.4.2-level3", True, False),
        ("2022.4.2-container-seccomp", False, False),
        ("2023.4-fail-paranoid4", False, False),
        ("2023.4-root-container", True, True),
        ("2026.1.3-wsl2", None, True),
    ],
)
def test_status(name, perf_event_open, samples):
    found = sampling.parse_status(sample(f"nsys-status-{name}.txt"))
    assert found == {"perf_event_open": perf_event_open, "sampling": samples}


@pytest.mark.parametrize(
    ("samples", "depths", "expected"),
    [(0, [], (0, 0, 0)), (5, [], (5, 0, 0)), (5, [1, 2, 20, 40], (5, 2, 40))],
)
def test_samples_are_counted_though_nsys_leaves_empty_tables_out(tmp_path, samples, depths, expected):
    export = str(tmp_path / "proof.sqlite")
    frames = [stack for stack, depth in enumerate(depths) for _frame in range(depth)]
    with contextlib.closing(sqlite3.connect(export)) as database, database:
        for table, rows in (("COMPOSITE_EVENTS", range(samples)), ("SAMPLING_CALLCHAINS", frames)):
            if rows:
                database.execute(f"CREATE TABLE {table} (id)")
                database.executemany(f"INSERT INTO {table} VALUES (?)", [(row,) for row in rows])
    found = sampling.count_samples(export)
    assert (found["samples"], found["deep_samples"], found["deepest_stack"]) == expected
