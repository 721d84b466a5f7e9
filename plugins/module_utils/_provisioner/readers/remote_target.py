"""Check what an Nsight GUI on another machine needs here (sshd, SFTP, nc, a port), and open that port."""

import os
import re
from typing import Optional

from ..._common import commands
from ..types.tools import Firewall, RemoteTarget

GUI_PORT = 45555


def describe() -> RemoteTarget:
    sshd = commands.find("sshd")
    configuration = commands.run([sshd, "-T"]) if sshd else None
    subsystem = re.search(r"^subsystem sftp (.+)", configuration.stdout if configuration else "", re.M)
    sftp = subsystem.group(1).strip() if subsystem else None
    return {
        "nc": commands.find("nc"),
        "sshd": sshd,
        "sshd_error": configuration.problem if configuration and configuration.status != 0 else None,
        "sftp": sftp,
        "sftp_missing": bool(sftp and sftp.startswith("/") and not os.path.isfile(sftp.split()[0])),
        "firewall": firewall(),
    }


def firewall() -> Optional[Firewall]:
    """Describe firewalld or ufw, whichever is active."""
    if commands.run(["firewall-cmd", "--state"]).status == 0:
        query = f"--query-port={GUI_PORT}/tcp"
        answers = [commands.run(["firewall-cmd", *when, query]).status for when in ([], ["--permanent"])]
        return {"name": "firewalld", "open": answers == [0, 0]}
    status = commands.run(["ufw", "status", "verbose"]).stdout
    if "Status: active" in status:
        allows = rf"^{GUI_PORT}(/tcp)?\s+ALLOW IN|^Default: allow \(incoming\)"
        return {"name": "ufw", "open": bool(re.search(allows, status, re.MULTILINE))}
    return None


def set_port(firewall_name: str, is_open: bool) -> None:
    port = f"{GUI_PORT}/tcp"
    if firewall_name == "ufw":
        commands.output_of(["ufw", *([] if is_open else ["delete"]), "allow", port])
        return
    for when in ([], ["--permanent"]):
        commands.output_of(["firewall-cmd", *when, f"--{'add' if is_open else 'remove'}-port={port}"])
