"""Rules for ``profiling_access: job``: install Slurm's prolog and epilog, check that Slurm runs them, and say
how a proof or a user asks for access. The host's standing settings are left as they are.
"""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._common.errors import required
from .....module_utils._provisioner.changes import job_scripts
from .....module_utils._provisioner.job_hook import FEATURE
from .....module_utils._provisioner.readers.slurm_jobs import BY_OPTION, FOLDER, LEVEL_FOR_STACKS, checksum
from .....module_utils._provisioner.types.cluster import JobAccess
from ...._common.findings import Finding, curable, detailed
from ...model.plan import FindingsAndSteps, JobScripts, Outcome
from ..host import Host
from . import kernel

ASKING = (f"--constraint={FEATURE}", "--exclusive")
HOW_TO_ASK = f"Add `{' '.join(ASKING)}` to sbatch, srun or salloc, and profile inside that job."
QUEUE_SECONDS = 30  # for the job before to finish its epilog
ADD_THE_LINES = (
    "Add these to slurm.conf and run `scontrol reconfigure`, then run set-up again. Do so only when set-up "
    "has run on every compute node, as Slurm drains a node that lacks its prolog."
)


def decide(host: Host) -> Outcome:
    slurm = host.facts["job_access"]
    if not slurm or _is_users_doctor(host):
        return Outcome([], {})
    if not slurm["programs"]:
        remedy = "Install Slurm's commands, or set profiling_access to always for this host."
        return Outcome([Finding("job_access_missing", "This host has no Slurm.", remedy)], {})
    # Any host that has slurmd may become a node, and is then drained unless it has the scripts.
    return Outcome.of(
        _scripts(host, slurm) if host.facts["slurm"] else (), _in_force(host, slurm), _standing(host)
    )


def _is_users_doctor(host: Host) -> bool:
    return any("present" in found["likeness"] for found in host.facts["shells"].values())


def _scripts(host: Host, slurm: JobAccess) -> FindingsAndSteps:
    level = host.settings.perf_event_paranoid
    options = JobScripts(
        programs=required(slurm["programs"]),
        level=LEVEL_FOR_STACKS if isinstance(level, str) else level,
        attach=host.settings.debug_attach,
    )
    if slurm["scripts"] != {path: checksum(text) for path, text in job_scripts.texts(**options).items()}:
        evidence = f"The prolog and epilog in {FOLDER} are absent or outdated."
        yield curable("job_access_missing", evidence, f"write Slurm's prolog and epilog to {FOLDER}")
        yield {"job_scripts": [options]}


def _in_force(host: Host, slurm: JobAccess) -> Iterator[Finding]:
    if host.in_chroot:
        return
    if not slurm["answers"]:
        evidence = "Slurm's controller does not answer, so it is not known whether a job gets access."
        yield Finding("job_access_missing", evidence, "See what `scontrol show config` says on this host.")
    elif slurm["node"] and (lines := list(_lacking_lines(slurm))):
        yield detailed(
            "job_access_missing",
            "Slurm does not yet open profiling to a job. It lacks:",
            lines,
            ADD_THE_LINES,
        )
    elif not slurm["offered"]:
        evidence = f"No node of this cluster has the feature {FEATURE}."
        yield Finding(
            "job_access_missing",
            evidence,
            "Run set-up on the compute nodes, and add the lines that it prints.",
        )


def _lacking_lines(slurm: JobAccess) -> Iterator[str]:
    for option, ours in BY_OPTION.items():
        if option not in slurm["in_force"]:
            theirs = slurm["configured"].get(option)
            yield (
                f"a line that runs {ours}, in the site's {option} {theirs[0]}"
                if theirs
                else f"{option}={ours}"
            )
    if not slurm["has_feature"]:
        yield f"Features={FEATURE} on each node's NodeName line, after a comma if it has other features"


def _standing(host: Host) -> Iterator[Finding]:
    assignments = host.facts["kernel"]["perf_event_paranoid"]["assignments"]
    if any(entry["file"] == kernel.PARANOID.file for entry in assignments):
        evidence = f"{kernel.PARANOID.file}, from an earlier set-up, still opens sampling outside jobs."
        yield Finding("paranoid_outdated", evidence, "Run set-up once with profiling_take_back.")


def is_by_job(host: Host) -> bool:
    """Whether users get access by asking Slurm. A user's own doctor goes by what the cluster offers."""
    slurm = host.facts["job_access"]
    return bool(slurm and slurm["offered"])


def proves_in_job(host: Host) -> bool:
    slurm = host.facts["job_access"]
    return bool(slurm and slurm["node"]) and not _is_users_doctor(host)


def is_in_force(host: Host) -> bool:
    slurm = required(host.facts["job_access"])
    return slurm["answers"] and not any(_lacking_lines(slurm))


def proof_prefix(host: Host, *, on_gpu: bool) -> list[str]:
    """Return the command that runs a proof in a job which asks for access, as a user's job would."""
    slurm, settings = required(host.facts["job_access"]), host.settings
    own = [
        *(f"{slurm['programs']}/srun", f"--nodelist={slurm['node']}", f"--partition={slurm['partition']}"),
        *("--ntasks=1", f"--immediate={QUEUE_SECONDS}", f"--time={settings.proof_timeout // 60 + 2}"),
        *(["--gpus=1"] if on_gpu and slurm["has_gpus"] else []),
    ]
    return [*(settings.proof_prefix or own), "--job-name=gpulab-profiling", *ASKING]


def explain_closed(host: Host, closed: Finding, said: str) -> Finding:
    """Reword a finding that sampling or the counters are closed, on a cluster that opens them to jobs."""
    slurm = required(host.facts["job_access"])
    if closed.id == "counters_closed" and slurm["node"] and not host.facts["counters"]["grant_node"]:
        evidence = f"{closed.evidence} A driver before R610 cannot open its counters to one job."
        return Finding("counters_closed_outside", evidence, "An admin has to upgrade the driver.")
    if proves_in_job(host):
        remedy = "See the node's log, with `journalctl --identifier gpulab-profiling`."
        return detailed(
            "job_access_failed",
            "A job that asked for access did not get it.",
            [closed.evidence, said],
            remedy,
        )
    evidence = (
        "On this cluster, call stacks and the GPU's counters are open only to a job that asks for them."
    )
    if slurm["refusal"]:
        evidence = f"This job asked for profiling, and was not given it: {slurm['refusal']}"
    return Finding("access_in_job_only", evidence, HOW_TO_ASK)
