"""When a proof may run, and when an earlier pass still stands."""

from __future__ import annotations

import hashlib
import json
from typing import NamedTuple

from .....module_utils._provisioner.proofs import probe
from .....module_utils._provisioner.proofs.sampling import WORKLOAD
from .....module_utils._provisioner.types.measurements import Declined, Measured
from ...._common.findings import Finding
from ...model.catalog import TOOLS
from ..host import Host
from . import sampling, table
from .table import Proof

ALLOWING: dict[Declined, str] = {
    "busy": "profiling_proof_on_busy_gpu",
    "display": "profiling_proof_on_display_gpu",
}


class Obstacle(NamedTuple):
    reason: str
    remedy: str | None  # None: nothing is wrong, and the host can be ready without this proof

    def findings(self) -> list[Finding]:
        return (
            [Finding("proof_not_run", f"A proof did not run: {self.reason}.", self.remedy)]
            if self.remedy
            else []
        )


def digest(host: Host, proof: Proof) -> str:
    """Of every fact that the proof depends on."""
    facts = host.facts
    kernel = facts["kernel"]
    levels = [kernel["perf_event_paranoid"]["live"], kernel["ptrace_scope"]["live"], kernel["kptr_restrict"]]
    relevant: list[object] = [
        facts["system"]["boot_id"],
        facts["system"]["glibc"],
        [*levels, kernel["seccomp"], kernel["capability_bound"]],
        _who(host, proof),
        [facts["shared_files"], facts["processes"]["mps"]],
    ]
    relevant.append(proof.arguments)
    if "proof" in proof.arguments:
        relevant.append(facts["launchers"][str(proof.arguments["program"])])
    elif proof.tool in TOOLS:
        relevant += [WORKLOAD, table.copy_of(host, proof), host.tool(TOOLS[proof.tool]).launchers]
    else:
        relevant += [facts["homes"], facts["remote_target"], facts["shell_noise"]]
    if proof.on_gpu:
        access = [facts["counters"]["admin_only"], facts["counters"]["grant_node"], facts["tegra"]]
        relevant += [
            probe.PTX,
            facts["driver"],
            facts["gpus"],
            facts["libraries"],
            access,
        ]
    return hashlib.sha256(json.dumps(relevant, sort_keys=True).encode()).hexdigest()


def _who(host: Host, proof: Proof) -> object:
    group = proof.group
    return [group.users[0], group.shell, group.likeness] if group and group.likeness else host.facts["prover"]


def kept(host: Host, proof: Proof, name: str) -> Measured | None:
    """An earlier pass under the same digest, or a shortfall that the same kernel would only repeat."""
    if host.settings.prove == "always":
        return None
    wanted = (name, digest(host, proof))
    matching = [
        entry["measured"] for entry in host.facts["proofs"] if (entry["name"], entry["digest"]) == wanted
    ]
    return next((found for found in matching if proof.holds(found) or _is_settled(host, proof, found)), None)


def _is_settled(host: Host, proof: Proof, measured: Measured) -> bool:
    """Samples without call stacks, at a level that withholds them."""
    level = host.facts["kernel"]["perf_event_paranoid"]["live"] or 0
    has_samples = proof.name == "nsys" and sampling.grade(measured) == sampling.Grade.SAMPLES
    return has_samples and level > sampling.LEVEL_FOR_STACKS


def obstacle(host: Host, proof: Proof, check_mode: bool) -> Obstacle | None:
    """Why the proof cannot even be tried now."""
    if host.in_chroot:
        return Obstacle(
            "this is a chroot, whose kernel is the builder's", "Run set-up again on the booted image."
        )
    if proof.on_gpu and not host.facts["driver"]["device"]:
        return Obstacle("this host has no GPU", None)
    if proof.arguments.get("user", "") is None:
        return Obstacle("no listed user has VS Code here", None)
    if proof.name == "remote_target" and not host.facts["system"]["privileged"]:
        return Obstacle(
            "only root can ask sshd for its SFTP server", "Log in as an account that may use sudo."
        )
    if host.settings.prove == "never":
        return Obstacle("profiling_prove is never", "Set profiling_prove to auto.")
    if check_mode:
        return Obstacle("this is check mode", "Run without --check.")
    prover, homes = host.facts["prover"]["name"], host.facts["home_trouble"]
    in_job = host.facts["slurm"] and host.facts["slurm"]["in_job"]
    if prover in homes and homes[prover]["state"] == "hung":
        return Obstacle(f"the home of {prover} does not answer", "Fix the cause, then run set-up again.")
    if proof.on_gpu and host.facts["slurm"] and not host.settings.proof_prefix and not in_job:
        remedy = "Set profiling_proof_prefix, such as: srun --nodelist={{ inventory_hostname }} --gres=gpu:1"
        if proof.group and proof.group.shell == "present":
            remedy = "Run `srun --gres=gpu:1 gpulab-profiling doctor`."
        return Obstacle("on a Slurm node, even an idle GPU may be allocated to a job", remedy)
    return None


def declined(measured: Measured) -> Obstacle:
    """The host found no GPU that the proof may use."""
    setting = measured["unless"] and ALLOWING[measured["unless"]]
    if not setting:
        return Obstacle(measured["not_run"], "Fix the cause, then run set-up again.")
    later = (
        "Run set-up again when one is idle, or set"
        if measured["unless"] == "busy"
        else "To take that risk, set"
    )
    return Obstacle(measured["not_run"], f"{later} {setting}.")
