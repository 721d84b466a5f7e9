"""The options of the programs that stand before a user's program, by how many values each takes.

They are needed only where the profiler must go between a launcher and its program. An option that is not
listed is never guessed at, as a wrong guess would put our script among the program's arguments.
"""

import re
from typing import Dict, List, NamedTuple, Sequence, Tuple

Option = Tuple[str, int]  # its whole name without dashes, and the index of its first word


class Unsure(Exception):
    """It is not certain which word is the program. The message says why."""


class Syntax(NamedTuple):
    values: Dict[str, int]  # by name, without dashes. An optional value counts as none, as it is attached.
    operands: int = 0  # the words between the options and the program, such as timeout's seconds
    has_one_dash: bool = False  # so -np is one option, and not -n and -p
    may_be_cut_short: bool = False


def _syntax(flags: str, valued: str, *, pairs: str = "") -> Syntax:
    return Syntax({name: n for n, names in enumerate((flags, valued, pairs)) for name in names.split()})


def _getopt(flags: str, valued: str, operands: int = 0) -> Syntax:
    return _syntax(flags, valued)._replace(operands=operands, may_be_cut_short=True)


SLURM = _getopt(
    """E H I K O Q X Z k l s u v bcast bell compress consolidate-segments contiguous disable-status exact
    exclusive external-launcher get-user-env hold immediate kill-command kill-on-bad-exit label multi-prog
    nice no-allocate no-bell no-kill no-shell oom-kill-step overcommit overlap oversubscribe preserve-env
    propagate pty quiet quit-on-interrupt reboot resv-ports send-libs spread-job spread-segments
    stepmgr test-only unbuffered use-min-nodes verbose wait-for-children x11
    container-entrypoint container-entrypoint-log container-mount-home container-readonly container-remap-root
    container-writable no-container-entrypoint no-container-mount-home no-container-remap-root""",
    """A B C D F G J L M N S T W b c d e i m n o p q r t w x account acctg-freq bb bbf bcast-exclude begin
    chdir cluster cluster-constraint clusters comment constraint container container-id core-spec
    cores-per-socket cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency
    distribution epilog error exclude export extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node
    gpus-per-socket gpus-per-task gres gres-flags het-group hint input job-name jobid licenses mail-type
    mail-user mcs-label mem mem-bind mem_bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout network nodefile
    nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output
    partition power prefer priority profile prolog qos relative reservation segment signal sockets-per-node
    switches task-epilog task-prolog tasks-per-node thread-spec threads threads-per-core time time-min tmp
    tres-bind tres-per-task uid wait wait-all-nodes wckey accel-bind slurmd-debug
    container-env container-image container-mounts container-name container-save container-workdir""",
)
# Those of Open MPI, of MPICH and Intel MPI, and of Cray's PALS. One that means different things is left out.
MPI = _syntax(
    """l q v allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous debug-daemons
    disable-auto-cleanup disable-hostname-propagation disable-x display-allocation display-devel-map
    display-map display-topo enable-recovery enable-x envall envnone genvall genvnone get-stack-traces label
    leave-session-attached line-buffer merge-stderr-to-stdout no-transfer no-vni nolocal nooversubscribe
    noprefix ordered-output oversubscribe pernode prepend-rank preload-binary print-all-exitcodes
    print-rank-map quiet report-bindings report-state-on-timeout show-progress tag-output timestamp-output
    use-hwthread-cpus verbose xml""",
    """H N c f n x am app bind-to bootstrap bootstrap-exec configfile cpu-bind cpu-list cpu-set cpus-per-proc
    cpus-per-rank default-hostfile demux depth display envlist errfile-pattern genvlist gpus-per-proc host
    hostfile hosts iface launch-agent launcher launcher-exec localhost machinefile map-by max-restarts
    mem-bind membind np npernode npersocket outfile-pattern output output-filename path perhost personality
    ppn ppr prefix preload-files prepend-pattern rank-by rankfile report-pid report-uri rf rmk stdin timeout
    tune wd wdir""",
    pairs="env genv gmca mca omca pmixmca prtemca",
)._replace(has_one_dash=True)
DOCKER = _syntax(
    "D r debug noout remote syslog tls tlsverify",
    """H c l cgroup-manager config conmon connection context events-backend hooks-dir host identity log-level
    module namespace root runroot runtime runtime-flag storage-driver storage-opt tlscacert tlscert tlskey
    tmpdir url volumepath""",
)
DOCKER_RUN = _syntax(
    """P d i q t detach disable-content-trust env-host http-proxy init interactive no-healthcheck no-hostname
    no-hosts oom-kill-disable passwd privileged publish-all quiet read-only read-only-tmpfs replace rm rmi
    rootfs sig-proxy tls-verify tty unsetenv-all use-api-socket""",
    """a c e h l m p u v w add-host annotation arch attach authfile blkio-weight blkio-weight-device cap-add
    cap-drop cgroup-conf cgroup-parent cgroupns cgroups chrootdirs cidfile conmon-pidfile cpu-period cpu-quota
    cpu-rt-period cpu-rt-runtime cpu-shares cpus cpuset-cpus cpuset-mems detach-keys device device-cgroup-rule
    device-read-bps device-read-iops device-write-bps device-write-iops dns dns-opt dns-option dns-search
    domainname entrypoint env env-file env-merge expose gidmap gpus group-add health-cmd health-interval
    health-on-failure health-retries health-start-period health-timeout hooks-dir hostname hostuser
    image-volume init-path ip ip6 ipc isolation kernel-memory label label-file link link-local-ip log-driver
    log-opt mac-address memory memory-reservation memory-swap memory-swappiness mount name net net-alias
    network network-alias oom-score-adj os passwd-entry personality pid pidfile pids-limit platform pod
    pod-id-file preserve-fds publish pull requires restart runtime sdnotify seccomp-policy secret security-opt
    shm-size stop-signal stop-timeout storage-opt subgidname subuidname sysctl systemd timeout tmpfs tz uidmap
    ulimit umask unsetenv user userns uts variant volume volume-driver volumes-from workdir""",
)
APPTAINER = _syntax("d q s v debug nocolor quiet silent verbose", "c config")
APPTAINER_EXEC = _syntax(
    """C c e f i n p u w allow-setuid cleanenv compat contain containall disable-cache docker-login fakeroot
    ipc keep-privs net no-eval no-home no-https no-init no-pid no-privs no-umask nv nvccli oci
    oom-kill-disable passphrase pid rocm sharens unsquash userns uts writable writable-tmpfs""",
    """B H S W o add-caps app apply-cgroups authfile bind blkio-weight blkio-weight-device cpu-shares cpus
    cpuset-cpus cpuset-mems cwd dns docker-host drop-caps env env-file fusemount home hostname memory
    memory-reservation memory-swap mount netns-path network network-args no-mount overlay pem-path pids-limit
    pwd scratch security workdir""",
)
# Each runs the rest of its line on this node. They are read only if a launcher or an engine follows.
WRAPPERS = {
    "env": _getopt("i v ignore-environment default-signal ignore-signal", "u unset"),
    "ionice": _getopt("t ignore", "c n class classdata"),
    "nice": _getopt("", "n adjustment"),
    "nohup": _getopt("", ""),
    "numactl": _getopt(
        "a l all localalloc", "C N i m p cpunodebind interleave membind physcpubind preferred"
    ),
    "salloc": SLURM,
    "setsid": _getopt("w wait", ""),
    "stdbuf": _getopt("", "e i o error input output"),
    "sudo": _getopt("E H n non-interactive preserve-env set-home", "g u group user"),
    "taskset": _getopt("a c all-tasks cpu-list", "", operands=1),
    "time": _getopt("a p q v append portability quiet verbose", "f o format output"),
    "timeout": _getopt("v foreground preserve-status verbose", "k s kill-after signal", operands=1),
    "conda run": _getopt("v live-stream no-capture-output verbose", "n p name prefix"),
    "pixi run": _syntax("q v frozen locked quiet verbose", "e environment manifest-path"),
    "poetry run": _syntax("", ""),
    "uv run": _syntax(
        "q v active all-extras frozen isolated locked no-dev no-project no-sync offline quiet verbose",
        "p env-file extra group package project python with",
    ),
}
WRAPPERS.update(dict.fromkeys(("mamba run", "micromamba run"), WRAPPERS["conda run"]))


def read(words: Sequence[str], at: int, syntax: Syntax) -> Tuple[List[Option], int]:
    """Read the options from ``at`` on. Return them, and the index of the word after them and the operands."""
    found: List[Option] = []
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "--":
            at += 1
            break
        following = words[at + 1] if at + 1 < len(words) else ""
        is_long = syntax.has_one_dash or words[at].startswith("--")
        names, values = (_long if is_long else _letters)(words[at], following, syntax)
        found += [(name, at) for name in names]
        at += 1 + values
    return found, at + syntax.operands


def _long(word: str, following: str, syntax: Syntax) -> Tuple[List[str], int]:
    name, equals, _value = word.lstrip("-").partition("=")
    longer = [known for known in syntax.values if syntax.may_be_cut_short and known.startswith(name)]
    meant = [name] if name in syntax.values else longer
    counts = {syntax.values[known] for known in meant}
    name = meant[0] if len(meant) == 1 else name
    if equals:
        return [name], 0
    if name in ("env", "genv") and "=" in following:  # MPICH takes both A=1 and A 1
        return [name], 1
    return [name], counts.pop() if len(counts) == 1 else _of_unknown(word, following)


def _letters(word: str, following: str, syntax: Syntax) -> Tuple[List[str], int]:
    """Letters can stand together, and a value can be attached to the last."""
    letters = re.split(r"[\d=]", word[1:])[0]  # as in srun's -K1 and docker's -t=false
    for index, letter in enumerate(letters):
        if letter not in syntax.values:
            return [], _of_unknown(word, following)
        if syntax.values[letter]:
            return list(letters[: index + 1]), int(index + 2 == len(word))
    return list(letters), 0


def _of_unknown(word: str, following: str) -> int:
    """Count an unknown option's values where the next word is surely no program."""
    if following.startswith("-") or following.isdigit():
        return int(following.isdigit())
    raise Unsure(f"it is not known whether the option {word} takes a value")
