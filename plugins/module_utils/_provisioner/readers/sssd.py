"""Check whether SSSD, which fetches accounts from LDAP or Active Directory, reaches its servers.

Offline, it answers from its cache and says of every other name that there is none. Its own word, sssctl
domain-status, needs sssd-tools and D-Bus. So this looks for the connection that each back end keeps open.
"""

import configparser
import os
import socket
import uuid
from pathlib import Path
from typing import Dict, List, Optional

from ..._common import commands
from ..._common.files import ROOT, read_text

SOCKET = "/var/lib/sss/pipes/nss"
NETWORK_PROVIDERS = ("ldap", "ad", "ipa")
ESTABLISHED = "01"


def answers() -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        return connection.connect_ex(SOCKET) == 0 and all(map(_is_online, network_domains(ROOT)))


def _is_online(domain: str) -> bool:
    if is_connected(domain, ROOT) is not False:
        return True
    # An idle back end hangs up. A name that no cache knows makes it call again.
    commands.run(["getent", "--service=sss", "group", f"gpulab-{uuid.uuid4().hex[:8]}@{domain}"])
    return is_connected(domain, ROOT) is not False


def network_domains(root: Path) -> List[str]:
    return [
        name
        for name, section in _domains(root).items()
        if section.get("id_provider", "").lower() in NETWORK_PROVIDERS
        and "ldapi://" not in section.get("ldap_uri", "")
    ]


def hides_members(root: Path) -> bool:
    """Whether some domain answers for a group without its members."""
    domains = _domains(root).values()
    return any(section.get("ignore_group_members", "").lower() == "true" for section in domains)


def _domains(root: Path) -> Dict[str, configparser.SectionProxy]:
    """Return each domain's settings. Only root can read them."""
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        for path in (root / "etc/sssd/sssd.conf", *sorted(root.glob("etc/sssd/conf.d/*.conf"))):
            # To SSSD, unlike configparser, an indented line continues nothing.
            settings.read_file(line.strip() for line in read_text(path).splitlines())
    except (configparser.Error, OSError):
        return {}
    return {name.partition("/")[2]: settings[name] for name in settings if name.startswith("domain/")}


def is_connected(domain: str, root: Path) -> Optional[bool]:
    """Whether the domain's back end has a TCP connection. None if we can see no such back end."""
    for process in root.glob("proc/[0-9]*"):
        words = read_text(process / "cmdline").split("\0")
        if words[0].endswith("/sssd_be") and ("--domain", domain) in zip(words, words[1:]):
            table = read_text(process / "net/tcp") + read_text(process / "net/tcp6")
            rows = map(str.split, table.splitlines())
            connections = {f"socket:[{row[9]}]" for row in rows if row[3] == ESTABLISHED}
            try:
                return any(os.readlink(str(file)) in connections for file in (process / "fd").iterdir())
            except OSError:
                return None
    return None
