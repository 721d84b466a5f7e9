"""Run the provisioner's readers and proofs on this machine, as the user who called, without Ansible."""

from __future__ import annotations

import os
import pwd
import sys
from collections.abc import Mapping
from typing import Any, cast

from ...module_utils._common.commands import SYSTEM_PATH
from ...module_utils._common.errors import Failure
from ...module_utils._provisioner.facts.gather import gather
from ...module_utils._provisioner.proofs import registry
from ...module_utils._provisioner.proofs.request import Request
from ...module_utils._provisioner.readers import host_command
from .._common.text import printable
from .._provisioner.engine.remote import Remote, Result
from .._provisioner.engine.run import Play, Run
from .._provisioner.rules.roles.tools.host_command import SHARED_SETTINGS
from .._provisioner.settings import schema


def caller() -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(os.geteuid())
    except KeyError:
        raise Failure(f"the user id {os.geteuid()} has no account here") from None


def is_set_up() -> bool:
    """Whether an admin looks after this host with the collection, which then leaves its settings here."""
    return host_command.SETTINGS.path.exists()


def use_plain_environment(account: pwd.struct_passwd) -> None:
    """Replace this process's variables with those of a login that reads no start-up file."""
    os.environ.clear()
    name, path = account.pw_name, f"/usr/local/sbin:/usr/local/bin:{SYSTEM_PATH}"
    os.environ.update(PATH=path, HOME=account.pw_dir, USER=name, LOGNAME=name, LANG="C.UTF-8")


def new_run(settings: Mapping[str, object]) -> Run:
    """Begin a run on this machine, with these settings over those that set-up has left."""
    stored = host_command.SETTINGS.read()
    written = {**{name: stored[name] for name in SHARED_SETTINGS if name in stored}, **settings}
    run = Run(cast(Remote, LocalRemote()), Play(written))
    try:
        run.settings = schema.load_without_folders(written)
    except ValueError as error:
        raise Failure(f"{host_command.SETTINGS.path} holds a bad setting: {error}") from None
    return run


class LocalRemote:
    """Stands where Ansible's connection would. It has only the part of ``Remote`` that the doctor uses."""

    check_mode, is_controller, login_user = False, True, None

    def __init__(self) -> None:
        self.name = os.uname().nodename

    def run(self, module: str, options: Mapping[str, Any]) -> Result:
        """Do in this process what the Ansible module of that name does."""
        try:
            return {"host_facts": _facts, "tool_proof": _proof}[module](options)
        except (Failure, OSError) as error:
            return {"failed": True, "msg": str(error), "cause": getattr(error, "cause", Failure.cause)}
        finally:
            _show_progress("")

    def log(self, details: str) -> None:
        sys.stderr.write(details)


def _facts(options: Mapping[str, Any]) -> Result:
    _show_progress("Looking at this machine...")
    names, job_access = options["tools"], options["job_access"]
    facts = gather(users=[caller().pw_name], tool_names=names, job_access=job_access, in_this_shell=True)
    # The readers go by the system's libraries, and this shell may supply one that the system lacks.
    folders = list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    for copy in (copy for tool in facts["tools"].values() for copy in tool["copies"]):
        lacking = copy["missing_libraries"]
        copy["missing_libraries"] = [
            name for name in lacking if not any(os.path.exists(f"{folder}/{name}") for folder in folders)
        ]
    return {"ansible_facts": {"gpulab_profiling": facts}}


def _proof(options: Mapping[str, Any]) -> Result:
    name = options["proof"]
    if options["user"] != caller().pw_name:
        raise Failure(f"this proof must be made as {options['user']}")
    _show_progress(f"Trying {name}. If it fails, finding the cause can take a minute...")
    return {"measured": registry.prove(name, Request.from_options(caller(), {**options, "shell": "present"}))}


def _show_progress(words: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(f"\r\x1b[K{printable(words)}")
        sys.stderr.flush()
