"""`make bench`: each figure is a ratio within one run. docs/speed.md has the method."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.bed import Bed, Host, release, run_playbook
from tests.bed.mirror import CURRENT, nsys_packages
from tests.checks import CAPTURE, capture_as
from tests.scenarios.support import DEVTOOLS, enrolment, modules_run

from . import peers
from .measure import Controller, Cost, cost_of, medians

OURS = "gpulab.profiling.setup"
PING, STOCK, COMMANDS = (Path(__file__).with_name(f"{name}.yml") for name in ("ping", "stock", "commands"))
RELEASED = "963cdcb"
USERS = {"profiling_users": ["ann"]}
APT = "apt-get update && apt-get install --yes --no-install-recommends"
BY_HAND = {
    "nvidia": "echo 'deb [trusted=yes] {mirror}/" + f"{DEVTOOLS} /' >>/etc/apt/sources.list"
    f" && {APT} nsight-systems-cli libdw1",
    "distro": f"sed -i 's/ main/ main contrib non-free/' /etc/apt/sources.list && {APT} nsight-systems"
    " && ln -s /usr/lib/nsight-systems/host-linux-x64 /usr/lib/x86_64-linux-gnu/nsight-systems/",
}


class Figure(NamedTuple):
    what: str
    value: float
    least: float = 0
    most: float = float("inf")


def set_up_fleet(bed: Bed, controller: Controller, count: int) -> list[Host]:
    """Copies of one host that both playbooks have set up."""
    first = bed.start("debian12", "original")
    first.variables |= USERS | {"profiling_source": "nvidia"}
    for playbook in (OURS, STOCK, OURS):
        controller.run(playbook, [first])
    # pyinfra knows the bed's key exchange only by its older name.
    first.run("sed -i '/^KexAlgorithms/s/$/,curve25519-sha256@libssh.org/' /etc/ssh/sshd_config.d/bed.conf")
    return bed.copies(first, count)


def with_settings(hosts: list[Host], **settings: object) -> list[Host]:
    named = {f"profiling_{name}": value for name, value in settings.items()}
    return [replace(host, variables=host.variables | named) for host in hosts]


def fallback_fleet(bed: Bed, controller: Controller, count: int) -> list[Host]:
    """Hosts on Debian's own nsys, for which the mirror's address leads nowhere."""
    first = bed.start("debian12", "offline")
    first.variables |= USERS | {"profiling_nvidia_url": f"{bed.mirror.url}/nowhere"}
    controller.run(OURS, [first])
    return bed.copies(first, count, "offline")


def rerun(controller: Controller, rounds: int) -> Iterator[Figure]:
    with Bed(caches_bytecode=False) as bed:
        hosts, classes = (fleet := set_up_fleet(bed, controller, 20))[:10], fleet[10:]
        for host in classes:
            host.run(enrolment(200))
        fleets = {
            "a current nsys": hosts,
            "a fallback": fallback_fleet(bed, controller, 10),
            "200 users": with_settings(classes, users="%students"),
        }
        for fleet in fleets.values():
            controller.run(OURS, fleet)
        calls = len(modules_run(controller.run(OURS, hosts, "-vvv")[1])) / len(hosts)
        contenders = {name: partial(controller.rerun, OURS, fleet) for name, fleet in fleets.items()}
        contenders["ping"] = partial(controller.rerun, PING, hosts)
        contenders["pyinfra"] = partial(peers.pyinfra_rerun, hosts)
        peers.pyinfra(hosts)
        seconds = {name: cost.seconds for name, cost in medians(contenders, rounds).items()}
    for name in fleets:
        yield Figure(
            f"Rerun on 10 hosts with {name}, against ping", seconds[name] / seconds["ping"], most=1.2
        )
        yield Figure("The same, against pyinfra", seconds[name] / seconds["pyinfra"], most=0.9)
    yield Figure("Remote calls a host", calls, least=1, most=1)


def stock(controller: Controller, rounds: int) -> Iterator[Figure]:
    with Bed(caches_bytecode=False) as bed:
        hosts = set_up_fleet(bed, controller, 10)
        controller.run(OURS, hosts)
        contenders = {
            name: partial(controller.rerun, book, hosts) for name, book in (("stock", STOCK), ("ours", OURS))
        }
        contenders["stock under Mitogen"] = partial(contenders["stock"], **peers.mitogen())
        seconds = {name: cost.seconds for name, cost in medians(contenders, rounds).items()}
    for name in ("stock", "stock under Mitogen"):
        yield Figure(f"The {name} playbook, against our rerun", seconds[name] / seconds["ours"])


def users(controller: Controller, rounds: int) -> Iterator[Figure]:
    """With profiling_prove=always, every run inspects and proves as a first one does."""
    with Bed(caches_bytecode=False) as bed:
        hosts = dict(zip((30, 3000), set_up_fleet(bed, controller, 2), strict=True))
        contenders = {}
        for count, host in hosts.items():
            host.run(enrolment(count))
            controller.run(OURS, with_settings([host], users="%students"))
            for prove in ("auto", "always"):
                fleet = with_settings([host], users="%students", prove=prove)
                contenders[count, prove] = partial(controller.rerun, OURS, fleet)
        costs = medians(contenders, rounds)
    for prove, what in (("auto", "Rerun"), ("always", "A run that proves anew")):
        ratio = costs[3000, prove].seconds / costs[30, prove].seconds
        yield Figure(f"{what} with 3,000 users, against 30", ratio, most=2)


def scale(controller: Controller, rounds: int) -> Iterator[Figure]:
    with Bed(caches_bytecode=False) as bed:
        hosts = set_up_fleet(bed, controller, 100)
        controller.rerun(OURS, hosts)
        costs = medians(
            {count: partial(controller.rerun, OURS, hosts[:count]) for count in (10, 100)}, rounds
        )
    yield Figure("Time a host, 100 hosts against 10", costs[100].seconds / costs[10].seconds / 10, most=1)
    yield Figure("Largest controller process at 100 hosts, MB", costs[100].megabytes, most=100)


def first_run(source: str, controller: Controller, rounds: int) -> Iterator[Figure]:
    downloads = []

    def on_bare_host(playbook: object) -> Cost:
        with Bed(caches_bytecode=False) as bed:
            host = bed.start("debian12")
            if source == "nvidia":
                bed.mirror.publish(DEVTOOLS, nsys_packages(CURRENT, whole=True))
            install = BY_HAND[source].format(mirror=bed.mirror.url)
            host.variables |= USERS | {"profiling_source": source, "install": install, "capture": CAPTURE}
            if playbook:
                cost = controller.run(playbook, [host])[0]
                indexes = [found.path for found in bed.mirror.requests() if "/Packages" in found.path]
                downloads.extend(map(indexes.count, indexes if playbook == OURS else ()))
                return cost
            start = time.perf_counter()
            host.run(install)
            capture_as(host, "ann")
            return Cost(time.perf_counter() - start)

    playbooks = {"by hand": None, "commands": COMMANDS, "ours": OURS}
    costs = medians({name: partial(on_bare_host, book) for name, book in playbooks.items()}, rounds)
    ratios = {name: cost.seconds / costs["by hand"].seconds for name, cost in costs.items()}
    yield Figure(f"First run from the source {source}, against apt and a capture", ratios["ours"], most=1.8)
    yield Figure("A playbook of just those commands, against the same", ratios["commands"])
    if downloads:
        yield Figure("Downloads of each of the mirror's package indexes", max(downloads), most=1)


def saved_facts(_controller: Controller, rounds: int) -> Iterator[Figure]:
    def run(count: int) -> Cost:
        return Cost(*map(float, cost_of([sys.executable, "-m", "tests.bench.saved_facts", count])[1].split()))

    costs = medians({count: partial(run, count) for count in (100, 1000)}, rounds)
    for what, few, many in zip(("Time", "Memory"), costs[100], costs[1000], strict=True):
        yield Figure(f"{what} for 1,000 hosts' saved facts, against 100", many / few, most=12)


def command_start(controller: Controller, rounds: int) -> Iterator[Figure]:
    """Both commands are installed by their own release's set-up, on one host."""
    with Bed(caches_bytecode=False) as bed, tempfile.TemporaryDirectory() as folder:
        host = bed.start("ubuntu2204")
        host.variables |= USERS | {"profiling_prove": "never"}
        run_playbook(host, cwd=release.earlier_release(RELEASED, Path(folder, RELEASED)))
        host.run(f"cp /usr/local/bin/gpulab-profiling /usr/local/bin/{RELEASED}")
        controller.run(OURS, [host])

        def cpu_time(command: str) -> Cost:
            timed = host.run(f"TIMEFORMAT='%U %S'; time {command} capture --help", "ann")
            return Cost(sum(map(float, timed.stderr.split())))

        costs = medians({name: partial(cpu_time, name) for name in (RELEASED, "gpulab-profiling")}, rounds)
    ratio = costs["gpulab-profiling"].seconds / costs[RELEASED].seconds
    yield Figure(f"CPU time of capture --help, against {RELEASED}", ratio, most=0.5)


WORKS = {
    "rerun": rerun,
    "stock": stock,
    "users": users,
    "first-distro": partial(first_run, "distro"),
    "first-nvidia": partial(first_run, "nvidia"),
    "scale": scale,
    "saved-facts": saved_facts,
    "command": command_start,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        controller = Controller(Path(folder))
        for figure in (found for name in options.only for found in WORKS[name](controller, options.rounds)):
            meets = figure.least <= figure.value <= figure.most
            print(f"{figure.what}: {figure.value:.2f}{'' if meets else ' (misses its target)'}", flush=True)
            missed += [] if meets else [figure]
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
