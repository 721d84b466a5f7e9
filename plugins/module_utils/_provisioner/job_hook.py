"""Open profiling on a Slurm node to one job that has the node to itself, and watch over it until it closes.

Set-up installs this file by itself, for its prolog to run as root. So it imports only the standard library.
Before it opens anything, it writes a shell script that closes it again. The epilog, the next prolog and
systemd each run that script, so that closing depends neither on this program nor on Slurm.
"""

import argparse
import os
import re
import shlex
import stat
import subprocess
import sys
import syslog
import time
from pathlib import Path
from typing import Callable, List, NamedTuple, Optional

FEATURE = "profiling"
TAG = "gpulab-profiling"  # in the system's log
STATE = Path("/run/gpulab-profiling-job")  # a reboot empties it, and closes everything too
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
PTRACE = Path("/proc/sys/kernel/yama/ptrace_scope")
CAPABILITY = Path("/proc/driver/nvidia/capabilities/profiler-device")
PROFILING_FIELD = "1001"  # DCGM's DCGM_FI_PROF_GR_ENGINE_ACTIVE
COMMAND_SECONDS = 15
SLURMD_SECONDS, CONTROLLER_SECONDS = 1, 30  # how often the watcher looks at each
HOLDING_STATES = "CONFIGURING,RUNNING,SUSPENDED,STOPPED,COMPLETING"


class Refusal(Exception):
    """Why the job does not get access, in words for its user."""


class Opening(NamedTuple):
    open: Callable[[], object]
    close: str  # a line for the shell


def run(*argv: str) -> str:
    pipe = subprocess.PIPE
    try:
        done = subprocess.run(argv, stdout=pipe, stderr=pipe, timeout=COMMAND_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"{argv[0]} failed on the node: {error}") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise Refusal(f"{argv[0]} failed on the node: {said}")
    return done.stdout.decode(errors="replace")


def require_only_job(job: str, node: str) -> None:
    jobs = run("squeue", "--noheader", "--all", f"--nodelist={node}", f"--states={HOLDING_STATES}", "-o%A")
    if set(jobs.split()) != {job}:
        raise Refusal(f"another job runs on {node}. Ask for the whole node with --exclusive")


def require_whole_node(node: str) -> None:
    """Otherwise Slurm could place another job there at any time."""
    cpus = dict(re.findall(r"\bCPU(Alloc|Efctv|Tot)=(\d+)", run("scontrol", "show", "node", node)))
    if int(cpus["Alloc"]) < int(cpus.get("Efctv", cpus["Tot"])):
        raise Refusal(f"the job has only a part of {node}. Ask for the whole node with --exclusive")


def lowered(setting: Path, level: int) -> List[Opening]:
    """Lower a sysctl. Closing leaves it alone if somebody has set another level meanwhile."""
    before = int(setting.read_text(encoding="ascii")) if setting.exists() else level
    close = f'[ "$(cat {setting})" != {level} ] || echo {before} >{setting}'
    return (
        [Opening(lambda: setting.write_text(f"{level}\n", encoding="ascii"), close)] if before > level else []
    )


def counters(uid: int) -> List[Opening]:
    """Give the user the device node that opens the GPU's counters. Drivers before R610 have none."""
    if not CAPABILITY.exists():
        return []
    minor = int(re.findall(r"DeviceFileMinor: (\d+)", CAPABILITY.read_text(encoding="ascii"))[0])
    major = int(re.findall(r"(?m)(\d+) nvidia-caps$", Path("/proc/devices").read_text(encoding="ascii"))[0])
    node = Path(f"/dev/nvidia-caps/nvidia-cap{minor}")
    if not node.exists():
        node.parent.mkdir(exist_ok=True)
        os.mknod(str(node), stat.S_IFCHR | 0o400, os.makedev(major, minor))

    def give() -> None:
        with CAPABILITY.open("a", encoding="ascii") as file:  # or the driver resets the node's owner
            file.write("DeviceFileModify: 0\n")
        os.chown(str(node), uid, -1)

    return [Opening(give, f"chown {node.stat().st_uid} {node}")]


def root_process(name: str) -> Optional[str]:
    """Return the id of root's oldest process of that name."""
    done = subprocess.run(
        ["pgrep", "--oldest", "--exact", "--euid=0", name], stdout=subprocess.PIPE, check=False
    )
    return done.stdout.decode().strip() or None


def has_dcgm() -> bool:
    names = ("nv-hostengine", "dcgm-exporter")
    return any(subprocess.call(["pgrep", "--exact", name], stdout=subprocess.DEVNULL) == 0 for name in names)


def keep_dcgm_paused() -> Optional[str]:
    """Pause DCGM's profiling if it reads the counters, and say what is wrong if it still does then."""

    def is_reading() -> bool:  # a paused DCGM shows N/A
        return bool(
            re.search(r"(?m)^\s*GPU\S* +\d+ +\d", run("dcgmi", "dmon", "-e", PROFILING_FIELD, "-c", "1"))
        )

    try:
        run("dcgmi", "profile", "--pause")
        problem = "it went on reading them after it was paused" if is_reading() else None
    except Refusal as refusal:
        problem = str(refusal)
    return problem and f"DCGM may hold the GPU's counters, so ncu can fail: {problem}."


def open_access(options: argparse.Namespace) -> None:
    job, node = os.environ["SLURM_JOB_ID"], os.environ["SLURMD_NODENAME"]
    require_only_job(job, node)
    require_whole_node(node)
    slurmd = root_process("slurmd")
    if not slurmd:
        raise Refusal(f"the process of slurmd on {node} was not found")
    openings = lowered(PARANOID, options.level) + (lowered(PTRACE, 0) if options.attach else [])
    openings += counters(int(os.environ["SLURM_JOB_UID"]))
    pauses_dcgm = has_dcgm()

    name = f"{job}-{os.urandom(4).hex()}"  # a requeued job has the same id
    closer = STATE / f"close-{name}"
    lines = [
        *(opening.close for opening in openings),
        f"rm -f {closer}",
        f"logger --tag {TAG} job {job}: access is closed",
    ]
    lines += [f"timeout {COMMAND_SECONDS} dcgmi profile --resume"] if pauses_dcgm else []
    closer.write_text("".join(f"{line}\n" for line in lines), encoding="ascii")
    close = shlex.quote(f"flock --wait 60 {STATE}/lock true; [ ! -e {closer} ] || sh {closer}")
    variables = [f"--setenv={key}={os.environ[key]}" for key in ("PATH", "SLURM_CONF") if key in os.environ]
    unit = [f"--unit=gpulab-profiling-job-{name}", f"--property=ExecStopPost=/bin/sh -c {close}", *variables]
    watcher = [sys.executable, "-I", "-S", __file__, "watch", job, node, slurmd, str(closer)]
    run("systemd-run", "--quiet", "--collect", *unit, *watcher, *(["--dcgm"] if pauses_dcgm else []))
    for opening in openings:
        opening.open()
    syslog.openlog(TAG)
    syslog.syslog(f"job {job}: access is open to the user {os.environ['SLURM_JOB_UID']}")
    if pauses_dcgm:
        sys.stdout.write(keep_dcgm_paused() or "")


def watch(options: argparse.Namespace) -> None:
    """Return as soon as the access is in doubt. systemd then closes it, as it does if this process dies."""
    asked, told = time.monotonic(), False
    while os.path.exists(options.closer):
        if root_process("slurmd") != options.slurmd:
            raise Refusal(f"slurmd on {options.node} has stopped")
        if time.monotonic() - asked > CONTROLLER_SECONDS:
            asked = time.monotonic()
            require_only_job(options.job, options.node)
            problem = keep_dcgm_paused() if options.dcgm else None
            if options.dcgm and not os.path.exists(options.closer):  # the job ended meanwhile
                run("dcgmi", "profile", "--resume")
            elif problem and not told:
                told = True
                run("scontrol", "notify", options.job, f"gpulab-profiling: {problem}")
        time.sleep(SLURMD_SECONDS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command")
    opening, watching = commands.add_parser("open"), commands.add_parser("watch")
    opening.add_argument("--level", type=int, required=True)
    opening.add_argument("--attach", action="store_true")
    for name in ("job", "node", "slurmd", "closer"):
        watching.add_argument(name)
    watching.add_argument("--dcgm", action="store_true")
    options = parser.parse_args()
    try:
        if options.command == "watch":
            watch(options)
        elif FEATURE in re.findall(r"[\w.-]+", os.environ.get("SLURM_JOB_CONSTRAINTS", "")):
            open_access(options)
    except (Refusal, OSError) as refusal:
        sys.stdout.write(f"{refusal}.\n")
        if options.command == "watch" and os.path.exists(options.closer):
            words = f"gpulab-profiling: Profiling is now closed to this job: {refusal}."
            subprocess.Popen(["timeout", "2", "scontrol", "notify", options.job, words]).wait()
        return int(options.command != "watch")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
