"""Turn the failure of an Ansible module, or an unexpected exception, into a finding: a cause and a remedy."""

from __future__ import annotations

import re
from typing import cast

from ....module_utils._common.commands import excerpt
from ....module_utils._common.errors import without_secrets
from ..._common.finding_kinds import FindingId
from ..._common.findings import Finding

AGAIN = "then run the playbook again; it continues where it stopped"
# By the ``cause`` of a module's failure.
REMEDIES = {
    "wrong_key": "Check the repository's address. If your mirror signs with a key of its own, list that "
    "key's fingerprint in profiling_nvidia_fingerprints.",
    "bad_file": "Fetch the file again, or correct its entry in profiling_files.",
    "driver_at_risk": "Take the tool from a source whose package leaves the driver alone: set "
    "profiling_source to nvidia, or list a file in profiling_files.",
    "source_unavailable": f"Repair the mirror or the route to it, or correct profiling_nvidia_url, {AGAIN}.",
    "ledger_unreadable": "Restore the file from a backup, or upgrade this collection. If you move it away "
    "instead, set-up works again, and removal no longer knows the earlier changes.",
    "another_run": f"Let the other run finish, {AGAIN}.",
    "package_lock_timeout": f"Let that process finish or raise profiling_lock_timeout, {AGAIN}.",
    "dpkg_interrupted": "Run `sudo dpkg --configure -a && sudo apt-get --fix-broken install`.",
    "disk_full": f"Free some space, {AGAIN}.",
    "read_only": f"Mount the file system for writing, {AGAIN}. "
    "For a node that boots an image, set the image up.",
    "no_temporary_folder": "Free some space, or set ansible_remote_tmp to a folder that can be written.",
    "shared_folder_closed": "Include a host in the run that can write there, and log in to it as an account "
    "that may.",
    "too_many_users": "List fewer users in profiling_users.",
    "step_failed": f"Fix the cause, {AGAIN}.",
}
# Any program can meet these, and says so in the C library's words.
CAUSES_BY_WORDS = {
    "no_temporary_folder": r"Failed to create temporary directory|No usable temporary directory",
    "disk_full": r"No space left on device|Disk quota exceeded|enough free space|more space (needed )?on the",
    "read_only": r"Read-only file system",
}
# The words of Ansible, sudo and sudo-rs, and the remedy. The first match counts.
ROOT_REFUSALS = {
    r"afraid I can't do that|is not allowed to (execute|run sudo)|not in the sudoers file": "Log in as an "
    "account that sudo allows to run any command.",
    r"Incorrect \w+ password|incorrect (password|authentication) attempt|Duplicate become password": "Give "
    "the password that sudo wants on this host, with -K or in ansible_become_password.",
    r"Missing \w+ password|(password|interactive authentication) is required": "Log in as an account that "
    "may use sudo. Add -K if it needs a password.",
    r"sudo: (command )?not found": "Install sudo, or set ansible_become_method to what the host has.",
    r"privilege (escalation|output)|become success|sudoers( sources|_audit)": "Log in as that account, and "
    "see what `sudo true` says or waits for. If it is only slow, raise Ansible's timeout with -T.",
}
# A cause that is not listed here is itself a finding's id.
FINDING_IDS: dict[str, FindingId] = {
    **dict.fromkeys(("another_run", "package_lock_timeout"), "lock_timeout"),
    **dict.fromkeys(
        ("disk_full", "read_only", "no_temporary_folder", "shared_folder_closed"), "cannot_write"
    ),
    "too_many_users": "bad_setting",
}
# Another source would not help, or trying one would hide what may be an attack or the user's mistake.
FOR_EVERY_SOURCE = {*REMEDIES, *FINDING_IDS.values()} - {
    "step_failed",
    "source_unavailable",
    "driver_at_risk",
}


def finding(cause: str | None, message: str) -> Finding:
    by_words = next((name for name, words in CAUSES_BY_WORDS.items() if re.search(words, message)), None)
    cause = by_words or (cause if cause in REMEDIES else None) or "step_failed"
    return Finding(FINDING_IDS.get(cause, cast(FindingId, cause)), message, REMEDIES[cause])


def root_refused(message: str) -> Finding | None:
    """Explain why Ansible could not become root. None if the message is about something else."""
    remedy = next((remedy for words, remedy in ROOT_REFUSALS.items() if re.search(words, message)), None)
    return Finding("needs_root", excerpt(message), remedy) if remedy else None


def has_no_sudo(refusal: Finding) -> bool:
    """Whether the account may not become root. A slow sudo or a wrong password does not show that."""
    return refusal.id == "needs_root" and not re.search(r"(?i)timeout|timed out|incorrect", refusal.evidence)


def crash(error: Exception) -> Finding:
    evidence = f"gpulab.profiling met an error that it did not expect: {type(error).__name__}: {error}"
    remedy = "Run the playbook again with -vvv, and report the traceback as a bug."
    return Finding("step_failed", without_secrets(evidence), remedy)
