"""What a GUI on another machine needs of this one. Its loaders are the loaders role's."""

from __future__ import annotations

from typing import Dict, Optional

from ......module_utils._common.errors import required
from ......module_utils._provisioner.readers.remote_target import GUI_PORT
from ......module_utils._provisioner.types.machine import PackageManager
from ....._common.findings import Finding, curable
from ....model.plan import Outcome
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
    return Outcome.merged(
        Outcome([], {}) if target["nc"] else _install(host, "nc", NC_PACKAGES),
        _install(host, "sftp-server", SFTP_PACKAGES) if target["sftp_missing"] else Outcome([], {}),
        Outcome(_ssh_server(host) + _noise(host), {}),
        _port(host),
    )


def _install(host: Host, program: str, packages: Packages) -> Outcome:
    evidence, package = f"A remote GUI needs {program} here.", packages.get(host.package_manager)
    if not package:
        return Outcome([Finding("remote_target_lacks", evidence, f"Install {program}.")], {})
    finding = curable("remote_target_lacks", evidence, f"install {package}")
    return Outcome([finding], {"installs": [{"specs": [package], "source": None}]})


def _ssh_server(host: Host) -> list[Finding]:
    target = required(host.facts["remote_target"])
    if target["sshd"] and not host.facts["system"]["privileged"]:
        return []
    if not target["sshd"]:
        evidence, remedy = (
            "This host has no OpenSSH server.",
            "Install one. Set-up never installs an SSH server.",
        )
    elif target["sshd_error"]:
        evidence, remedy = (
            f"sshd -T fails: {target['sshd_error']}",
            "Correct sshd's configuration, and start sshd.",
        )
    elif not target["sftp"]:
        evidence, remedy = "sshd offers no SFTP.", "Add the line Subsystem sftp internal-sftp to sshd_config."
    else:
        return []
    return [Finding("remote_target_lacks", evidence, remedy)]


def _noise(host: Host) -> list[Finding]:
    users = ", ".join(host.facts["shell_noise"])
    evidence = f"The shell of {users} prints text under ssh host command, which breaks SFTP and a remote GUI."
    return [Finding("login_shell_noisy", evidence, QUIET_REMEDY)] if users else []


def _port(host: Host) -> Outcome:
    firewall = required(host.facts["remote_target"])["firewall"]
    if not firewall or firewall["open"] or host.in_chroot:
        return Outcome([], {})
    evidence = f"{firewall['name']} blocks port {GUI_PORT}, which a remote Nsight Systems GUI connects to."
    if host.settings.open_gui_port:
        change = f"open port {GUI_PORT}/tcp in {firewall['name']}"
        return Outcome([curable("gui_port_closed", evidence, change)], {"ports": [GUI_PORT]})
    remedy = (
        "Its traffic is plain text. On a network that you trust, set profiling_open_gui_port. Or capture on "
        "this host and open the report in the GUI."
    )
    return Outcome([Finding("gui_port_closed", evidence, remedy)], {})
