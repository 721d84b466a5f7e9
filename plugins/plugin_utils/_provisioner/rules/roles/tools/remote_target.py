"""Check and plan what a Nsight GUI on another machine needs to profile this host: nc, an SSH server with
SFTP, login shells that print nothing, and an open port.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Dict, Optional

from ......module_utils._common.errors import required
from ......module_utils._provisioner.readers.remote_target import GUI_PORT
from ......module_utils._provisioner.types.machine import PackageManager
from ......module_utils._provisioner.types.tools import Firewall, RemoteTarget
from ....._common.findings import Finding, curable
from ....model.plan import FindingsAndSteps, Outcome
from ...host import Host

Packages = Dict[Optional[PackageManager], str]
NC_PACKAGES: Packages = {"apt": "netcat-openbsd", "dnf": "nmap-ncat", "zypper": "netcat-openbsd"}
SFTP_PACKAGES: Packages = {"apt": "openssh-sftp-server", "dnf": "openssh-server", "zypper": "openssh-server"}
QUIET_REMEDY = (
    "In /etc/bash.bashrc and their own start-up files, print only when the shell is interactive: "
    "case $- in *i*) ... ;; esac"
)


def decide(host: Host) -> Outcome:
    target = required(host.facts["remote_target"])
    return Outcome.of(
        () if target["nc"] else _install(host, "nc", NC_PACKAGES),
        _install(host, "sftp-server", SFTP_PACKAGES) if target["sftp_missing"] else (),
        _ssh(host, target),
        _port(host, target["firewall"]),
    )


def _install(host: Host, program: str, packages: Packages) -> FindingsAndSteps:
    evidence = f"A remote GUI needs {program} here."
    if package := packages.get(host.package_manager):
        yield curable("remote_target_lacks", evidence, f"install {package}")
        yield {"installs": [{"specs": [package], "source": None}]}
    else:
        yield Finding("remote_target_lacks", evidence, f"Install {program}.")


def _ssh(host: Host, target: RemoteTarget) -> Iterator[Finding]:
    can_ask_sshd = host.facts["system"]["privileged"]
    if not target["sshd"]:
        remedy = "Install one. Set-up never installs an SSH server."
        yield Finding("remote_target_lacks", "This host has no OpenSSH server.", remedy)
    elif can_ask_sshd and target["sshd_error"]:
        remedy = "Correct sshd's configuration, and start sshd."
        yield Finding("remote_target_lacks", f"sshd -T fails: {target['sshd_error']}", remedy)
    elif can_ask_sshd and not target["sftp"]:
        remedy = "Add the line Subsystem sftp internal-sftp to sshd_config."
        yield Finding("remote_target_lacks", "sshd offers no SFTP.", remedy)
    if users := ", ".join(host.facts["shell_noise"]):
        prints = f"The shell of {users} prints text under ssh host command"
        yield Finding("login_shell_noisy", f"{prints}, which breaks SFTP and a remote GUI.", QUIET_REMEDY)


def _port(host: Host, firewall: Firewall | None) -> FindingsAndSteps:
    if not firewall or firewall["open"] or host.in_chroot:
        return
    evidence = f"{firewall['name']} blocks port {GUI_PORT}, which a remote Nsight Systems GUI connects to."
    if host.settings.open_gui_port:
        yield curable("gui_port_closed", evidence, f"open port {GUI_PORT}/tcp in {firewall['name']}")
        yield {"ports": [GUI_PORT]}
    else:
        remedy = (
            "Its traffic is plain text. On a network that you trust, set profiling_open_gui_port. Or capture "
            "on this host and open the report in the GUI."
        )
        yield Finding("gui_port_closed", evidence, remedy)
