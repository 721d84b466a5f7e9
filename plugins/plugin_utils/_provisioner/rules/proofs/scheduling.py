"""Decide whether a proof (a test run of a real tool) can run now, and whether a result that the host has
stored still stands because nothing that it depends on has changed.
"""

from __future__ import annotations

import hashlib
import json
from typing import NamedTuple

from .....module_utils._provisioner.proofs import probe
from .....module_utils._provisioner.proofs.sampling import WORKLOAD
from .....module_utils._provisioner.readers.slurm_jobs import LEVEL_FOR_STACKS
from .....module_utils._provisioner.types.measurements import Declined, Measured
from ...._common.findings import Finding
from ...model.catalog import TOOLS
from ..host import Host
from ..roles import job_access
from . import definitions, sampling
from .definitions import Proof

FIX_THE_CAUSE = "Fix the cause, then run set-up again."
DECLINED_REMEDIES: dict[Declined | None, str] = {
    "busy": "Run set-up again when one is idle, or set profiling_proof_on_busy_gpu.",
    "display": "To take that risk, set profiling_proof_on_display_gpu.",
}


class Obstacle(NamedTuple):
    reason: str
    remedy: str | None  # None: nothing is wrong, and the host can be ready without this proof

    def findings(self) -> list[Finding]:
        evidence = f"A proof did not run: {self.reason}."
        return [Finding("proof_not_run", evidence, self.remedy)] if self.remedy else []


def runs_in_job(host: Host, proof: Proof) -> bool:
    """Whether the proof needs what the node opens only to a job."""
    return job_access.proves_in_job(host) and (proof.on_gpu or proof.name == "nsys")


def prefix(host: Host, proof: Proof) -> list[str]:
    """Return the scheduler's command to run the proof through, if any."""
    if runs_in_job(host, proof):
        return job_access.proof_prefix(host, on_gpu=proof.on_gpu)
    return list(host.settings.proof_prefix) if proof.on_gpu else []


def digest(host: Host, proof: Proof) -> str:
    """Hash every fact that the proof depends on, as the key of its stored result."""
    facts, kernel, group = host.facts, host.facts["kernel"], proof.group
    levels: list[object] = [
        kernel["perf_event_paranoid"]["live"],
        kernel["ptrace_scope"]["live"],
        kernel["kptr_restrict"],
    ]
    access = [facts["counters"]["admin_only"], facts["counters"]["grant_node"], facts["tegra"]]
    if slurm := facts["job_access"] if runs_in_job(host, proof) else None:
        # The kernel's levels and the device's owner change while a user's job has access.
        levels, access = [slurm["scripts"], slurm["in_force"], slurm["has_feature"]], access[:1]
    relevant: list[object] = [
        facts["system"]["boot_id"],
        facts["system"]["glibc"],
        [*levels, kernel["seccomp"], kernel["capability_bound"]],
        [group.users[0], group.shell, group.fingerprint] if group and group.fingerprint else facts["prover"],
        [facts["shared_files"], facts["processes"]["mps"]],
        proof.arguments,
    ]
    if "proof" in proof.arguments:
        relevant.append(facts["launchers"][str(proof.arguments["program"])])
    elif proof.tool in TOOLS:
        relevant += [WORKLOAD, definitions.copy_of(host, proof), host.tool(TOOLS[proof.tool]).launchers]
    else:
        relevant += [facts["homes"], facts["remote_target"], facts["shell_noise"]]
    if proof.on_gpu:
        relevant += [probe.PTX, facts["driver"], facts["gpus"], facts["libraries"], access]
    return hashlib.sha256(json.dumps(relevant, sort_keys=True).encode()).hexdigest()


def stored_result(host: Host, proof: Proof, name: str) -> Measured | None:
    """Return a stored result that still stands: a pass, or samples whose stacks the kernel withholds."""
    if host.settings.prove == "always":
        return None
    wanted, level = (name, digest(host, proof)), host.facts["kernel"]["perf_event_paranoid"]["live"] or 0
    withholds_stacks = proof.name == "nsys" and level > LEVEL_FOR_STACKS and not runs_in_job(host, proof)
    expected = [sampling.Grade.SAMPLES, *([sampling.Grade.REPORT] if job_access.is_by_job(host) else [])]
    for entry in host.facts["proofs"]:
        if (entry["name"], entry["digest"]) == wanted:
            found = entry["measured"]
            if proof.holds(found) or (withholds_stacks and sampling.grade(found) in expected):
                return found
    return None


def declined(measured: Measured) -> Obstacle:
    """Explain a proof that the host did not run, as when every GPU was busy."""
    return Obstacle(measured["not_run"], DECLINED_REMEDIES.get(measured["unless"], FIX_THE_CAUSE))


def obstacle(host: Host, proof: Proof, check_mode: bool) -> Obstacle | None:
    """Say why the proof cannot even be tried now; None if it can."""
    if host.in_chroot:
        remedy = "Run set-up again on the booted image."
        return Obstacle("this is a chroot, whose kernel is the builder's", remedy)
    if proof.on_gpu and not host.facts["driver"]["device"]:
        return Obstacle("this host has no GPU", None)
    if proof.arguments.get("user", "") is None:
        return Obstacle("no listed user has VS Code here", None)
    if proof.name == "remote_target" and not host.facts["system"]["privileged"]:
        remedy = "Log in as an account that may use sudo."
        return Obstacle("only root can ask sshd for its SFTP server", remedy)
    if host.settings.prove == "never":
        return Obstacle("profiling_prove is never", "Set profiling_prove to auto.")
    if check_mode:
        return Obstacle("this is check mode", "Run without --check.")
    prover, homes = host.facts["prover"]["name"], host.facts["home_trouble"]
    in_job = host.facts["slurm"] and host.facts["slurm"]["in_job"]
    if prover in homes and homes[prover]["state"] == "hung":
        return Obstacle(f"the home of {prover} does not answer", FIX_THE_CAUSE)
    if runs_in_job(host, proof):
        return _obstacle_to_a_job(host)
    if proof.on_gpu and host.facts["slurm"] and not host.settings.proof_prefix and not in_job:
        remedy = "Set profiling_proof_prefix, such as: srun --nodelist={{ inventory_hostname }} --gres=gpu:1"
        if proof.group and proof.group.shell == "present":
            remedy = "Run `srun --gres=gpu:1 gpulab-profiling doctor`."
        return Obstacle("on a Slurm node, even an idle GPU may be allocated to a job", remedy)
    return None


def _obstacle_to_a_job(host: Host) -> Obstacle | None:
    if not job_access.is_in_force(host):
        return Obstacle("Slurm does not yet open profiling to a job", None)  # which has its own finding
    state = host.facts["slurm"] and host.facts["slurm"]["state"]
    if state and not state.startswith(("idle", "completing")) and not host.settings.proof_prefix:
        remedy = "Run set-up again when it is idle, or give profiling_proof_prefix an srun that may wait."
        return Obstacle(f"the proof needs the whole node, which is {state}", remedy)
    return None
