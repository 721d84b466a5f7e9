"""`python -m tests.exports.record MPI NEW_PYTHON`: record the programs again with the bed's nsys, as root.

MPI is a conda environment with Python 3.12, mpi4py and Open MPI. NEW_PYTHON is one with Python 3.14.
"""

import lzma
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.bed.mirror import CURRENT, real_tools

from . import FOLDER, PROGRAMS

OLD = "2023.4.4"
PYTHON = "/usr/bin/python3"
# nsys listens on every address, so it gets a network of its own.
ALONE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
EVENTS = ("NVTX_EVENTS", "OSRT_API", "SCHED_EVENTS", "COMPOSITE_EVENTS", "PROFILER_OVERHEAD")
KEPT = (
    *EVENTS,
    *("StringIds", "ThreadNames", "SAMPLING_CALLCHAINS", "OSRT_CALLCHAINS", "DIAGNOSTIC_EVENT"),
    *("ANALYSIS_DETAILS", "TARGET_INFO_SESSION_START_TIME", "META_DATA_EXPORT", "EXPORT_META_DATA"),
)
NAMED = """
    SELECT nameId FROM ThreadNames UNION SELECT nameId FROM OSRT_API
    UNION SELECT nameId FROM PROFILER_OVERHEAD
    UNION SELECT symbol FROM SAMPLING_CALLCHAINS UNION SELECT module FROM SAMPLING_CALLCHAINS
    UNION SELECT symbol FROM OSRT_CALLCHAINS UNION SELECT module FROM OSRT_CALLCHAINS
    UNION SELECT atom FROM NVTX_EVENTS, json_tree(jsonText) WHERE key IN ('Function', 'File')
"""


def record(name, command, folders, release=CURRENT, exporter=CURRENT):
    top = real_tools.nsys(release, "amd64")
    nsys, is_schema = top / "target-linux-x64/nsys", name == "schema"
    options = ["--trace=cuda,nvtx,osrt", "--backtrace=dwarf", "--wait=primary"]
    options += ["--python-sampling=true", "--python-sampling-frequency=250"]
    environment = {"PATH": f"{os.path.dirname(command[0])}:/usr/sbin:/usr/bin", "HOME": "/tmp"}
    with tempfile.TemporaryDirectory() as scratch:
        profile = [*ALONE, nsys, "profile", f"--output={scratch}/run", *options, *command]
        subprocess.run(profile, cwd=PROGRAMS, env=environment, check=True, stdout=subprocess.DEVNULL)
        export = [
            real_tools.nsys(exporter, "amd64") / "target-linux-x64/nsys",
            "export",
            "--quiet=true",
            "--type=sqlite",
            "--lazy=false",
            "run.nsys-rep",
        ]
        export += ["--include-json=true"] if exporter == CURRENT else []
        subprocess.run(export, cwd=scratch, check=True)
        with closing(sqlite3.connect(f"{scratch}/run.sqlite", isolation_level=None)) as database:
            _strip(database, is_schema, {PROGRAMS: "/srv", top: "/opt/nsys", **folders})
        (FOLDER / f"{name}.sqlite.xz").write_bytes(lzma.compress(Path(scratch, "run.sqlite").read_bytes()))


def _strip(database, is_schema, folders):
    """Leave out what tells of the machine. As nsys does, drop empty tables, except from the schema."""
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    for table in tables:
        if table.endswith(("META_DATA_EXPORT", "EXPORT_META_DATA")):
            database.execute(f"DELETE FROM {table} WHERE name NOT GLOB 'EXPORT_[PS][RC]*'")
        elif not table.startswith("ENUM_") and (is_schema or table not in KEPT):
            database.execute(f"DELETE FROM {table}")
    threads = " UNION ".join(f"SELECT globalTid FROM {table}" for table in EVENTS)
    database.execute(f"DELETE FROM ThreadNames WHERE globalTid NOT IN ({threads})")
    database.execute("DELETE FROM OSRT_CALLCHAINS WHERE stackDepth > 1")  # most of the size, and never read
    if "DIAGNOSTIC_EVENT" in tables:
        database.execute("DELETE FROM DIAGNOSTIC_EVENT WHERE severity = 1")
    database.execute(f"DELETE FROM StringIds WHERE id NOT IN ({NAMED})")
    for folder, neutral in folders.items():
        database.execute("UPDATE StringIds SET value = REPLACE(value, ?, ?)", (str(folder), neutral))
    for table in () if is_schema else tables:
        if not database.execute(f"SELECT 1 FROM {table}").fetchone():
            database.execute(f"DROP TABLE {table}")
    database.execute("VACUUM")


if __name__ == "__main__":
    mpi, new_python = sys.argv[1:3]
    mpirun = [f"{mpi}/bin/mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    commands = {
        "schema": ["/usr/bin/true"],
        **{name: [PYTHON, f"{name}.py"] for name in ("heartbeat", "search", "gil", "even")},
        "parent": [PYTHON, "parent.py", "heartbeat.py"],
        "sleeper": [PYTHON, "parent.py", "sleeper.py"],
        "left-behind": ["/bin/sh", "-c", f"setsid sleep 4 & {PYTHON} heartbeat.py; sleep 2"],
        "late-rank": [*mpirun, "python", "late_rank.py"],
        "new-python": [f"{new_python}/bin/python", "heartbeat.py"],
    }
    for name, command in commands.items():
        record(name, command, dict.fromkeys((mpi, new_python), "/opt/conda"))
    record("old-report", commands["heartbeat"], {}, OLD)
    record("old-export", commands["heartbeat"], {}, OLD, OLD)
