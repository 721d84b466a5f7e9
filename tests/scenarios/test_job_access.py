"""Access for one job, on real Slurm in a VM whose standing level is 3.

NVIDIA's driver and DCGM are stand-ins.
"""

import re

import pytest

from tests.bed import stand_ins, use_debian_excerpt
from tests.bed.shell import wait_until
from tests.bed.vm import PROOF_SECONDS
from tests.checks import SPIN, errors, read_report
from tests.nsys_crashes import retry_plain_nsys

from .support import remove, set_up

pytestmark = pytest.mark.slow

LEVEL = "cat /proc/sys/kernel/perf_event_paranoid"
ASK = "--constraint=profiling --exclusive"
NODE = "/dev/nvidia-caps/nvidia-cap4324"
SLURM = """\
ClusterName=lab
SlurmctldHost=vm(127.0.0.1)
SlurmUser=root
StateSaveLocation=/var/spool
SlurmdSpoolDir=/var/spool/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
ReturnToService=2
NodeName=vm NodeAddr=127.0.0.1 CPUs=2
PartitionName=lab Nodes=vm Default=YES State=UP
PartitionName=shared Nodes=vm OverSubscribe=FORCE:2 State=UP
"""
ENDINGS = {
    "success": "pkill --exact --uid ann sleep",
    "cancel": "scancel {job}",
    "time limit": "scontrol update job={job} EndTime=now+1",
    "requeue": "scontrol requeuehold {job}",
    "the watcher's death": "pkill --signal KILL --full 'job_hook[.]py watch'",
    "a crash of slurmd": "pkill --signal KILL --exact slurmd",
}
# As dcgm-exporter was seen to do, it takes the counters again while the file "stubborn" exists.
DCGMI = """#!/bin/sh
case "$*" in
*--pause) [ -e /run/stubborn ] || touch /run/dcgm-paused ;;
*--resume) rm -f /run/dcgm-paused ;;
*) printf '#Entity   GRACT\\nID\\nGPU 0     %s\\n' "$([ -e /run/dcgm-paused ] && echo N/A || echo 0.000)" ;;
esac
"""


def booted_node(bed):
    """The packages are installed in a chroot, as that takes minutes under emulation."""
    image = bed.start("chroot")
    image.put("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755)
    image.run("apt-get update && apt-get install --yes --no-install-recommends slurmd slurmctld slurm-client")
    image.put("/etc/slurm/slurm.conf", SLURM)
    image.run("echo 'kernel.perf_event_paranoid = 3' >>/etc/sysctl.conf")
    use_debian_excerpt(bed.mirror, image)
    settings = {"profiling_users": "ann", "profiling_access": "job"}
    image.variables |= settings
    assert set_up(image)["applied"]
    vm = bed.boot(image)
    vm.variables |= settings
    wait_until_idle(vm)
    return vm


def wait_until_idle(vm):
    wait_until(lambda: vm.run("sinfo -h -p lab -o %T", check=False).stdout == "idle\n", "an idle node", 300)


def wait_for_level(vm, level):
    wait_until(lambda: vm.run(LEVEL).stdout == f"{level}\n", f"the level {level}", 120)


def running_job(vm, options=ASK):
    job = vm.run(
        f"rm -f up; sbatch --parsable {options} --wrap 'touch up; sleep 3000; true'", "ann"
    ).stdout.strip()
    wait_until(lambda: vm.run("test -e up", "ann", check=False).returncode == 0, "the job to start", 120)
    return job


def deepest_stack(vm, options):
    line = f"srun {options} nsys profile -f true -t none -b dwarf -o job sh -c '{SPIN}'"
    done = retry_plain_nsys(lambda: vm.run(f"timeout {PROOF_SECONDS} {line} 2>&1", "ann", check=False))
    assert done.returncode == 0, done.stdout
    return read_report(vm, "ann", "job.nsys-rep").deepest_stack, done.stdout


@pytest.mark.parametrize(
    "is_whole", [False, pytest.param(True, marks=pytest.mark.exhaustive)], ids=["sample", "all"]
)
def test_only_a_job_that_asks_and_is_alone_has_access_and_every_ending_closes_it(bed, is_whole):
    vm = booted_node(bed)
    first = set_up(vm, fails=True)
    [lacking] = [finding for finding in first["findings"] if finding["id"] == "job_access_missing"]
    lines = [line for line in lacking["lines"] if re.match("Prolog=|Epilog=", line)]
    assert (errors(first), len(lines), vm.run("cat /etc/slurm/slurm.conf").stdout) == (
        ["job_access_missing"],
        2,
        SLURM,
    )
    vm.put("/etc/slurm/slurm.conf", SLURM.replace("CPUs=2", "CPUs=2 Features=profiling") + "\n".join(lines))
    vm.run("systemctl restart slurmctld slurmd")
    wait_until_idle(vm)

    entry = set_up(vm)

    assert (entry["verdict"], entry["proofs"][0]["status"], entry["changes"]) == ("ready", "passed", [])
    wait_for_level(vm, 3)
    granted = vm.run(f"srun {ASK} {LEVEL}", "ann")
    assert (granted.stdout, "gpulab" in granted.stderr) == ("1\n", False)
    assert vm.run(f"srun --exclusive {LEVEL}", "ann").stdout == "3\n"
    assert re.search(r"(?s)access is open.*access is closed", vm.run("journalctl -t gpulab-profiling").stdout)
    assert_that_a_second_job_closes_it(vm)
    assert_that_endings_close_it(vm, ENDINGS if is_whole else ["a crash of slurmd"])
    if is_whole:
        assert_that_plain_nsys_gets_stacks_only_by_asking(vm)
        assert_that_our_failures_cost_no_job_and_no_node(vm)
        assert_that_counters_open_and_dcgm_pauses(vm)
        assert_that_a_reboot_closes_it(vm)

    assert "Slurm still runs set-up's scripts" in remove(vm)
    assert vm.run(f"srun {ASK} echo fine", "ann").stdout == "fine\n"


def assert_that_plain_nsys_gets_stacks_only_by_asking(vm):
    assert deepest_stack(vm, ASK)[0] >= 5
    assert deepest_stack(vm, "--exclusive")[0] == 0
    depth, said = deepest_stack(vm, "--constraint=profiling")
    assert (depth, "has only a part of vm. Ask for the whole node with --exclusive" in said) == (0, True)
    doctor = vm.run("gpulab-profiling doctor", "ann").stdout
    assert (f"Add `{ASK}` to sbatch" in doctor, "admin" in doctor) == (True, False)


def assert_that_a_second_job_closes_it(vm):
    running_job(vm, "--partition=shared --constraint=profiling --ntasks=2")
    assert vm.run(LEVEL).stdout == "1\n"
    assert vm.run(f"srun --partition=shared {LEVEL}", "bob").stdout == "3\n"
    second = vm.run(f"srun --partition=shared --constraint=profiling {LEVEL}", "bob")
    assert (second.stdout, "another job runs on vm" in second.stderr) == ("3\n", True)
    vm.run("scancel --user=ann")
    wait_until_idle(vm)


def assert_that_our_failures_cost_no_job_and_no_node(vm):
    hook = "/usr/local/libexec/gpulab-profiling/job_hook.py"
    vm.run(f"mv {hook} /root/hook")
    for broken in ("raise SystemExit('it is broken')", "import time; time.sleep(3000)"):
        vm.put(hook, broken)
        vm.run(f"sbatch --wait --output=out {ASK} --wrap '{LEVEL}; sleep 8'", "ann")
        assert re.search(r"(?s)(?=.*^3$).*not given access", vm.run("cat out", "ann").stdout, re.MULTILINE)
    vm.run(f"mv /root/hook {hook}")
    wait_until_idle(vm)


def assert_that_counters_open_and_dcgm_pauses(vm):
    vm.run("bash -e", stdin=(stand_ins.SOURCES / "driver.sh").read_bytes())
    vm.put("/usr/bin/dcgmi", DCGMI, 0o755)
    vm.run("cp /bin/sleep /usr/bin/nv-hostengine && systemd-run /usr/bin/nv-hostengine 3000")
    state = f"stat -c %U {NODE}; ls /run/dcgm-paused"
    assert vm.run(f"srun {ASK} sh -c '{state}'", "ann").stdout == "ann\n/run/dcgm-paused\n"
    wait_until_idle(vm)
    assert vm.run(state, check=False).stdout == "root\n"
    vm.run("touch /run/stubborn")
    assert "DCGM may hold the GPU's counters" in vm.run(f"srun {ASK} true", "ann").stderr
    vm.run("pkill nv-hostengine")


def assert_that_endings_close_it(vm, endings):
    for ending in endings:
        job = running_job(vm)
        assert vm.run(LEVEL).stdout == "1\n", ending
        vm.run(ENDINGS[ending].format(job=job))
        wait_for_level(vm, 3)
        vm.run("systemctl start slurmd; scancel --user=ann")
        wait_until_idle(vm)


def assert_that_a_reboot_closes_it(vm):
    running_job(vm, f"{ASK} --no-requeue")
    assert vm.run(LEVEL).stdout == "1\n"
    vm.reboot()
    assert vm.run(LEVEL).stdout == "3\n"
    wait_until(lambda: vm.run("scancel --user=ann", check=False).returncode == 0, "Slurm to start", 120)
    wait_until_idle(vm)
