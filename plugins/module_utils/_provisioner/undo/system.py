"""Work out how to undo our changes to groups, sysctls, device nodes, timers, ports and alternatives.

A function takes an entry of the ledger, the host's record of our changes. It returns the step that undoes it,
or None if nothing is left to do, or raises ``Stays`` if the thing must be left as it is. ``gone`` holds
what this removal has undone so far.
"""

import os
import pwd
import shutil
from functools import partial
from pathlib import Path
from typing import Optional, Sequence

from ..._common.commands import output_of
from ..._common.files import read_text
from ..changes import alternatives
from ..name_lists import short_list
from ..readers import accounts, health_timer, remote_target, slurm_jobs, sysctl
from ..state import ledger
from ..state.store import remove_file
from ..types.ledger import Kept, Record
from . import files, group_files
from .step import Gone, Stays, Step

CLOSED_NODE = "root 0400"  # as the driver makes its capability nodes


def member(entry: Record, _gone: Gone) -> Optional[Step]:
    name, _colon, user = entry["name"].partition(":")
    found = accounts.describe_group(name)
    if not found or not found["local"] or user not in found["members"]:
        return None
    return Step(f"take {user} out of {name}", partial(output_of, ["gpasswd", "--delete", user, "--", name]))


def group(entry: Record, gone: Gone) -> Optional[Step]:
    name = entry["name"]
    found = accounts.describe_group(name)
    if not found or not found["local"]:
        return None
    members = [user for user in found["members"] if ("member", f"{name}:{user}") not in gone]
    members += [account.pw_name for account in pwd.getpwall() if account.pw_gid == found["gid"]]
    if members:
        raise Stays(f"it has other members: {short_list(members)}")
    owned = group_files.find_on_local_disks(
        found["gid"], lambda path: files.would_be_deleted(Path(path), gone)
    )
    if owned:
        raise Stays(f"{owned} gives it rights, which the next group to get its number would inherit")
    return Step(f"delete the group {name}", partial(output_of, ["groupdel", "--", name]))


def require_unused(name: str, kept: Sequence[Kept]) -> None:
    """Raise if a kept device or udev rule uses the group, as a later group would inherit its GID."""
    for kind, path in ((entry["kind"], entry["name"]) for entry in kept):
        owns = kind == "device" and accounts.group_name(os.stat(path).st_gid) == name
        if owns or (kind == "file" and path.endswith(".rules") and f'"{name}"' in read_text(path)):
            raise Stays(f"{path} stays, and uses it")


def require_slurm_does_not_run(path: str) -> None:
    """Raise for a script of ours that Slurm may still run, as a missing prolog drains the node."""
    if path not in slurm_jobs.SCRIPTS or not os.path.exists(path):
        return
    slurm = slurm_jobs.describe()
    if slurm["in_force"]:
        raise Stays("Slurm still runs set-up's scripts, and would drain the node without them")
    if slurm["programs"] and not slurm["answers"]:
        raise Stays("Slurm's controller does not say whether it still runs set-up's scripts")


def kernel_setting(entry: Record, _gone: Gone) -> Optional[Step]:
    name, before = entry["name"], entry["before"]
    live = sysctl.proc_path(name)
    now = int(live.read_text()) if live.exists() else before
    if now == before:
        return None
    if not ledger.is_ours(entry, now):
        raise Stays(f"it has been set to {now} since")
    return Step(f"set {name} back from {now} to {before}", partial(live.write_text, f"{before}\n"))


def device(entry: Record, _gone: Gone) -> Optional[Step]:
    path, before = entry["name"], entry["before"] or CLOSED_NODE
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    now = f"{accounts.group_name(status.st_gid)} {status.st_mode & 0o7777:04o}"
    if now == before:
        return None
    if not ledger.is_ours(entry, now):
        raise Stays(f"it has been set to {now} since")
    group_name, _space, mode = before.rpartition(" ")

    def restore() -> None:
        shutil.chown(path, group=int(group_name) if group_name.isdigit() else group_name)
        os.chmod(path, int(mode, 8))

    return Step(f"set {path} back to {before}", restore)


def timer(entry: Record, _gone: Gone) -> Optional[Step]:
    """Stop the health timer, and then delete its metrics, which it would otherwise write again."""
    metrics = Path(entry["after"])

    def stop() -> None:
        if health_timer.systemd_is_running():
            units = [path for path in (health_timer.TIMER, health_timer.SERVICE) if os.path.exists(path)]
            for path in units:
                health_timer.systemctl("stop", os.path.basename(path))
        remove_file(metrics)

    return Step(f"stop {entry['name']}.timer, and remove {metrics}", stop, [str(metrics)])


def port(entry: Record, _gone: Gone) -> Optional[Step]:
    firewall = remote_target.firewall()
    if not firewall or firewall["name"] != entry["after"]:
        raise Stays(f"{entry['after']} is not active, so its rule cannot be deleted")
    return Step(f"close port {entry['name']}", partial(remote_target.set_port, entry["after"], False))


def alternative_choice(entry: Record, _gone: Gone) -> Optional[Step]:
    name, _colon, target = entry["name"].partition(":")
    if target not in alternatives.choices(name):
        return None
    remove = partial(output_of, [alternatives.PROGRAM, "--remove", name, target])
    return Step(f"take {target} off the alternatives for {name}", remove)


def alternative(entry: Record, gone: Gone) -> Optional[Step]:
    """Give an alternative its earlier selection. The choices that we added are gone by now."""
    name, before, path = entry["name"], entry["before"], Path(entry["details"]["path"])
    now = alternatives.state_of(name, path)
    listed = alternatives.choices(name)
    if now == before or not (listed or "link" in before):
        return None
    is_chosen = "link" in now or (now["manual"] and ("path", now["target"]) not in gone)
    if is_chosen and not ledger.is_ours(entry, now):
        raise Stays(f"it has been pointed at {now['target']} since")

    def restore() -> None:
        earlier = [choice for choice in listed if os.path.realpath(choice) == before["target"]]
        if listed:
            selection = ["--set", name, earlier[0]] if earlier and before["manual"] else ["--auto", name]
            output_of([alternatives.PROGRAM, *selection])
        if "link" in before:
            ledger.link_atomically(path, before["link"])

    return Step(f"give {path} its earlier choice", restore)
