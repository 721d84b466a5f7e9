"""Real slapd and SSSD on a host of the kind `directory`."""

from .host import Host
from .shell import free_port, wait_until


def start(host: Host, users: dict[str, int], groups: dict[str, tuple[int, list[str]]]) -> None:
    """`users` has each one's primary gid, and `groups` each one's gid and listed members."""
    records = ["dn: dc=lab\nobjectClass: domain\ndc: lab"]
    records += [
        f"dn: uid={name},dc=lab\nobjectClass: account\nobjectClass: posixAccount\nuid: {name}\ncn: {name}\n"
        f"uidNumber: {uid}\ngidNumber: {gid}\nhomeDirectory: /home/{name}\nloginShell: /bin/bash"
        for uid, (name, gid) in enumerate(users.items(), 6000)
    ]
    records += [_group(name, *group) for name, group in groups.items()]
    host.run("slapadd -f /etc/ldap/slapd.conf", stdin="\n\n".join(records).encode())
    url = f"ldap://127.0.0.1:{free_port()}"
    host.run(f"slapd -f /etc/ldap/slapd.conf -h {url} && echo ldap_uri = {url} >>/etc/sssd/sssd.conf")
    start_client(host)
    wait_until(lambda: host.run(f"id {next(iter(users))}", check=False).returncode == 0, "SSSD", 30)


def _group(name: str, gid: int, members: list[str]) -> str:
    lines = [f"dn: cn={name},dc=lab", "objectClass: posixGroup", f"cn: {name}", f"gidNumber: {gid}"]
    return "\n".join([*lines, *(f"memberUid: {member}" for member in members)])


def start_client(host: Host) -> None:
    """With an empty cache."""
    host.run("rm -f /var/lib/sss/db/* /run/sssd.pid && sssd --daemon </dev/null >/dev/null 2>&1")


def stop(host: Host, program: str) -> None:
    host.run(f"kill -KILL $(grep -l ^{program} /proc/[0-9]*/comm | cut -d/ -f3)")
