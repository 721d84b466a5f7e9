"""Change the folder that nodes share: as its owner, one node at a time, and with the folder's own ledger."""

import contextlib
import os
import pwd
import shutil
import tempfile
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, Mapping, Optional, Sequence

from ..._common import as_user, temp_folders
from ..._common.errors import Failure
from ..._common.files import read_text
from ..changes import host_lock
from ..changes.change_set import Changes
from ..packages.manager import INSTALL_SECONDS
from ..readers import shared_folder
from ..readers.shared_folder import Folders
from ..state import ledger
from ..undo import removal
from . import workspace

MADE = "made-folders"
Work = Callable[[Changes, List[str]], Mapping[str, Any]]  # also gets the files that the controller sent


def as_writer(
    folders: Folders, caller: str, work: Work, sent: Sequence[str], *, check_mode: bool
) -> Dict[str, Any]:
    """Do the work under the folder's lock, and return a module's result."""
    account, obstacle = shared_folder.writer(folders, caller)
    if obstacle:
        raise Failure(obstacle, cause="shared_folder_closed")

    def locked(files: List[str]) -> Dict[str, Any]:
        changes = Changes(check_mode=check_mode, ledger=ledger.Ledger(folders.state))
        try:
            with contextlib.ExitStack() as stack:
                if not check_mode:
                    _make_state_folder(folders)
                    stack.enter_context(host_lock.exclusive(str(folders.state / "run.lock")))
                return {**work(changes, files), **changes.result()}
        except (Failure, OSError) as error:
            return {"error": str(error), "cause": getattr(error, "cause", None)}

    with _handed_over(sent, account) as files:
        seconds = host_lock.OTHER_RUN_SECONDS + INSTALL_SECONDS
        (result,) = as_user.run_jobs([(account, lambda: locked(files))], seconds)
    if "error" in result:
        raise Failure(result["error"], cause=result.get("cause"))
    return result


def _make_state_folder(folders: Folders) -> None:
    """Note which folders above it are new. The ledger cannot list them, as it lies inside."""
    os.umask(0o022)
    new = [str(folder) for folder in folders.state.parents if not folder.exists()]
    folders.state.mkdir(parents=True, exist_ok=True)
    if new:
        (folders.state / MADE).write_text("\n".join(new), encoding="utf-8")


@contextlib.contextmanager
def _handed_over(files: Sequence[str], account: pwd.struct_passwd) -> Iterator[List[str]]:
    """Yield copies that the account can read. Ansible's own folder is closed to others."""
    if not files or account.pw_uid == os.geteuid():
        yield list(files)
        return
    with tempfile.TemporaryDirectory(prefix="gpulab-profiling-", dir=temp_folders.own_place()) as folder:
        copies = [shutil.copy(file, folder) for file in files]
        for path in (*copies, folder):
            os.chown(path, account.pw_uid, account.pw_gid)
        yield copies


def unpack(params: Dict[str, Any], changes: Changes, files: List[str]) -> Dict[str, Any]:
    """Unpack the releases that the folder lacks. The node before this one may just have done that."""
    with workspace.opened({**params, "source": {**params["source"], "files": files}}) as manager:
        for step in manager.simulate(params["specs"]):
            if changes.announce(step.name, "", f"{step.after}\n"):
                manager.install([step.name], changes.ledger)
    return {}


def write(wanted: Sequence[Dict[str, Any]], changes: Changes, command: Optional[str]) -> Dict[str, Any]:
    """Write commands and modulefiles in their order. A file that is not as we left it stays."""
    for file in wanted:
        path = Path(file["path"])
        if os.path.lexists(path) and not changes.ledger.wrote("file", path, ledger.state_of(path)):
            continue
        if file["link"]:
            changes.write_link(path, file["link"])
        else:
            content = file["text"].encode() if file["text"] else Path(str(command)).read_bytes()
            changes.write_file(path, content, executable=file["executable"])
    return {}


def empty(folders: Folders, changes: Changes) -> Mapping[str, Any]:
    outcome = removal.empty_shared_folder(changes)
    if not changes.check_mode:
        made = read_text(folders.state / MADE).splitlines()
        # A folder may hold others' files by now, and on NFS the open lock stays as a hidden file.
        with contextlib.suppress(OSError):
            changes.ledger.discard_if_empty()
            for folder in made:
                os.rmdir(folder)
    return outcome
