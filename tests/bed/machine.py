"""Read the network of the machine that runs the tests, on which the bed must leave no trace."""

import ipaddress
import json

from .shell import run


def addresses() -> set[str]:
    interfaces = json.loads(run("ip", "-json", "address"))
    return {f"{one['ifname']} {address['local']}" for one in interfaces for address in one["addr_info"]}


def listeners() -> set[str]:
    """The TCP sockets that listen, each as ADDRESS:PORT."""
    return {line.split()[3] for line in run("ss", "--listening", "--tcp", "--numeric", "-H").splitlines()}


def public_listeners() -> set[str]:
    """Those that another machine could reach."""
    return {listener for listener in listeners() if not _is_loopback(listener)}


def _is_loopback(listener: str) -> bool:
    address = listener.rpartition(":")[0].partition("%")[0].strip("[]").removeprefix("::ffff:")
    return address != "*" and ipaddress.ip_address(address).is_loopback
