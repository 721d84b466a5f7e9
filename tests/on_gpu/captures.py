"""`python -m tests.on_gpu.captures FOLDER [CHECK ...]`, on a GPU host that is set up and has PyTorch.

It captures the programs of loops.py with gpulab-profiling, into FOLDER, and checks each summary.
"""

import csv
import json
import math
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import planted

LOOPS = Path(__file__).resolve().with_name("loops.py")
FIRST_OBSERVATIONS = {
    "slow_loader": ["gpu_starved"],
    "tiny_kernels": ["tiny_kernels"],
    "pageable_copies": ["pageable_copies"],
    "sync_each_step": ["frequent_waits"],
    "healthy": [],
}
PYTHON = [sys.executable, LOOPS]


def capture(stem, *words, status=0, before=()):
    """The program runs in a folder of its own."""
    folder = Path(f"{stem}-folder")
    folder.mkdir()
    argv = [*before, "gpulab-profiling", "capture", "--name", stem, *words]
    done = subprocess.run(argv, cwd=folder, check=False)
    assert done.returncode == status, f"the status is {done.returncode}"
    stored = json.loads(Path(f"{stem}.json").read_text())
    assert stored["findings"] == [], stored["findings"]
    return stored


def nsys_stats(stem, report):
    argv = ["nsys", "stats", "--quiet", "--format=csv", f"--report={report}", f"{stem}.nsys-rep"]
    lines = subprocess.run([*argv, "--force-export=true"], capture_output=True, text=True, check=True).stdout
    return [int(row[1]) / 1e9 for row in csv.reader(lines.splitlines()) if row[1:2] and row[1].isdigit()]


def loop(stem):
    summary = capture(stem, "--", *PYTHON, stem.name)["summary"]
    first = [observation["id"] for observation in summary["observations"]][:1]
    assert first == FIRST_OBSERVATIONS[stem.name], first
    kernels, copies = (nsys_stats(stem, name) for name in ("cuda_gpu_kern_sum", "cuda_gpu_mem_time_sum"))
    ours, theirs = summary["gpu_busy"] * summary["seconds"], sum(kernels + copies)
    assert math.isclose(ours, theirs, rel_tol=0.01), (ours, theirs)
    assert math.isclose(summary["top"]["kernels"][0]["seconds"], kernels[0], rel_tol=0.01)
    return f"the GPU worked for {ours:.4f} s, and by nsys stats for {theirs:.4f} s"


def torchrun(stem):
    stored = capture(stem, "--", "torchrun", "--standalone", "--nproc-per-node", "2", LOOPS, "healthy")
    [report] = stored["measured"]["ranks"]
    assert [bool(process["gpus"]) for process in report["digest"]["processes"]] == [True, True]


def ncu(stem):
    stored = capture(stem, "--tool", "ncu", "--", *PYTHON, "healthy")
    assert sum(kernel["count"] for kernel in stored["summary"]["top"]["kernels"]) > 10
    assert stored["measured"]["kernels"] == 20


def time_limit(stem):
    stored = capture(stem, "--delay", "25", "--duration", "15", "--then-end", "--", *PYTHON, "endless")
    assert stored["summary"]["gpu_busy"] > 0.1


def interrupted(stem):
    after_a_while = ["timeout", "--preserve-status", "--signal=INT", "28"]
    plain = subprocess.run([*after_a_while, *PYTHON, "endless"], check=False).returncode
    assert capture(stem, "--", *PYTHON, "endless", status=plain, before=after_a_while)["measured"]["kernels"]


def forked_loader(stem):
    for number in range(10):
        stored = capture(Path(f"{stem}-{number}"), *PYTHON, "forked_loader", before=["timeout", "120"])
        assert stored["measured"]["kernels"], "no kernel was recorded"
    return "it finished 10 times of 10"


def compiled(stem):
    def milliseconds(name, *options):
        capture(Path(f"{stem}-{name}"), "--duration=0", *options, *PYTHON, "compiled")
        return 1000 * float(Path(f"{stem}-{name}-folder/step_seconds").read_text())

    ours, untraced = milliseconds("default"), milliseconds("untraced", "--options=--pytorch=none")
    figures = f"a step took {ours:.2f} ms, and {untraced:.2f} ms with --pytorch=none"
    assert math.isclose(ours, untraced, rel_tol=0.03), figures
    return figures


def long_job(stem):
    stored = capture(stem, *PYTHON, "long_job", "180", "7", status=7)
    assert Path(f"{stem}-folder/finished").exists()
    assert (stored["measured"]["status"], bool(stored["measured"]["kernels"])) == (7, True)
    return f"{stored['summary']['seconds']:.1f} s were recorded"


def secrets(stem):
    values = ["Zq7x", os.urandom(2000).hex(), "Wk3v9", os.urandom(20).hex()]
    line = f'{sys.executable} -c "import torch; torch.ones(9).cuda().sum().item()" "$@"'
    stem.mkdir()
    for tool in ("nsys", "ncu"):
        variables = ["env", f"A={values[0]}", f"B={values[1]}"]
        capture(stem / tool, "--tool", tool, "sh", "-c", line, "sh", *values[2:], before=variables)
    assert planted.found_below(stem, values) == {}


def workers_status(pid):
    """The command does its work in a child."""
    script = rf"grep -lsP '^PPid:\t{pid}$' /proc/[0-9]*/status | xargs -r cat"
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False).stdout


def memory(stem):
    """The most that the command's own process held, for a report and for one of ten times the size."""
    peaks = {}
    for steps in (20_000, 200_000):
        argv = ["gpulab-profiling", "capture", f"--name={stem}-{steps}", *PYTHON, "tiny_kernels", str(steps)]
        with subprocess.Popen(argv) as process:
            while process.poll() is None:
                for kib in re.findall(r"VmHWM:\s+(\d+)", workers_status(process.pid)):
                    peaks[3 * steps] = int(kib) // 1024
                time.sleep(0.1)
        assert process.returncode == 0
    usual, large = peaks.values()
    assert large < 1.5 * usual, peaks
    return f"MiB by the number of kernels: {peaks}"


def outcome(check, stem):
    try:
        return f"{stem.name}: passed. {check(stem) or ''}"
    except (AssertionError, KeyError, FileNotFoundError) as error:
        return f"{stem.name}: FAILED. {error!r}"


def main():
    folder, chosen = Path(sys.argv[1]).resolve(), sys.argv[2:]
    folder.mkdir(parents=True)

    def checks(*functions):
        return [check for check in functions if not chosen or check.__name__ in chosen]

    def outcome_of(check):
        return outcome(check, folder / check.__name__)

    outcomes = [outcome(loop, folder / name) for name in FIRST_OBSERVATIONS if checks(loop)]
    # These do not depend on having the GPU to themselves.
    with ThreadPoolExecutor() as pool:
        outcomes += pool.map(outcome_of, checks(long_job, forked_loader, torchrun, time_limit, interrupted))
    outcomes += map(outcome_of, checks(compiled, ncu, secrets, memory))
    print("\n".join(outcomes))
    sys.exit(any("FAILED" in line for line in outcomes))


if __name__ == "__main__":
    main()
