"""No choice breaks a rule. The oracle restates the rules from NVIDIA's documents, in code of its own.

For a long sweep: pytest tests/unit --hypothesis-profile=exhaustive
"""

from dataclasses import dataclass, replace

from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils._common.findings import Stop
from plugins.plugin_utils._provisioner.rules.releases import fleet

from . import hosts
from .shop import CLEAN, TOUCHES_DRIVER, Shop, cli
from .support import ids

# Both sides of every known limit.
RELEASES = [
    *("2020.4.3", "2020.5.3", "2021.1.1", "2022.4.2", "2024.1.1", "2024.2.2"),
    *("2024.6.2", "2025.3.1", "2025.3.2", "2025.4.1", "2026.1.3", "2026.10.1"),
]
# Facts, and the build that must not be used there.
MACHINES = {
    "x86": ({}, "tegra-armv8"),
    "sbsa": (hosts.ARM, "tegra-armv8"),
    "power": (hosts.POWER, "tegra-armv8"),
    "xavier": (hosts.XAVIER_NX, "sbsa-armv8"),
    "orin": (hosts.jetson("36.4.3"), "sbsa-armv8"),
    "thor": (hosts.jetson("38.2.0", "tegra264"), None),
    "drive": (hosts.DRIVEOS, "sbsa-armv8"),
}
TEGRAS = ("xavier", "orin", "thor", "drive")


def parts(release):
    return [int(part) for part in release.split(".")]


def cut_to(release, bound):
    return parts(release)[: len(parts(bound))]


@dataclass(frozen=True)
class Package:
    release: str
    wrong_build: bool
    touches_driver: bool = False


@dataclass(frozen=True)
class World:
    machine: str
    capabilities: list
    driver: str
    wanted_release: str
    gui: str | None
    user_rules: list
    in_use: Package | None
    held: bool
    off_path: Package | None
    own_stock: list
    nvidia_stock: list

    def breaches(self, package):
        release, tegra = package.release, self.machine in TEGRAS
        series = parts(release)[:2]
        pinned, series_pinned = self.wanted_release[0].isdigit(), "." in self.wanted_release
        volta_or_older = self.machine == "xavier" or (
            not tegra and any(float(capability) < 7.5 for capability in self.capabilities)
        )
        broken = {
            "GPU": volta_or_older and series > [2025, 3],
            "Power": self.machine == "power" and series > [2024, 1],
            "driver": not tegra and parts(self.driver)[0] < 410 and series[0] >= 2026,
            "case C": tegra and series == [2020, 5] and not series_pinned,
            "build": package.wrong_build and self.machine != "thor",
            "GUI": self.gui and cut_to(release, self.gui) > parts(self.gui),
            "pin": pinned and cut_to(release, self.wanted_release) != parts(self.wanted_release),
            "user": any(
                parts(release) >= parts(first)
                and cut_to(release, last) <= parts(last)
                and (effect == "forbid" or (effect == "known_bad" and not series_pinned))
                for first, last, effect in self.user_rules
            ),
        }
        return [name for name, is_broken in broken.items() if is_broken]

    def build(self, package):
        return (package.wrong_build and MACHINES[self.machine][1]) or "armv8"

    def copy(self, package, **changes):
        return package and hosts.copy(package.release, self.build(package), **changes)

    def offers(self, stock):
        return [
            cli(
                package.release,
                builds=[self.build(package)],
                simulation=TOUCHES_DRIVER if package.touches_driver else CLEAN,
                made_from=package,
            )
            for package in stock
        ]

    def chooser(self, wanted_release=None):
        host = hosts.make(
            "ubuntu2204",
            MACHINES[self.machine][0],
            {} if self.machine in TEGRAS else hosts.gpu(*self.capabilities, driver=self.driver),
            hosts.installed(self.copy(self.in_use, held=self.held), self.copy(self.off_path)),
            nsys_version=self.wanted_release,
            nsys_gui_version=self.gui,
            release_rules=[
                {"first": first, "last": last, "effect": effect, "reason": "the lab says so"}
                for first, last, effect in self.user_rules
            ],
        )
        nvidia = {"jetson" if self.machine in TEGRAS else "devtools": self.offers(self.nvidia_stock)}
        return Shop(host=self.offers(self.own_stock), **nvidia).chooser(host, wanted_release)

    def choose(self, wanted_release=None):
        """The choice and the package that it stands for; two Nones when the host is stopped."""
        try:
            choice = self.chooser(wanted_release).choose()
        except Stop:
            return None, None
        if choice.offer:
            return choice, choice.offer["made_from"]
        present = [found for found in (self.in_use, self.off_path) if found]
        return choice, next(found for found in present if self.copy(found)["path"] == choice.path)

    def stocked(self):
        return self.own_stock + ([] if self.machine == "drive" else self.nvidia_stock)


releases = st.sampled_from(RELEASES)
bounds = st.sampled_from(sorted({name.rsplit(".", cut)[0] for name in RELEASES for cut in (0, 1, 2)}))
seldom = st.sampled_from([False, False, False, True])
copies = st.none() | st.builds(Package, releases, seldom)
# Past three refusals a source is given up, so no more than two of its packages are refused here.
stocks = st.lists(
    st.builds(Package, releases, seldom, seldom),
    min_size=1,
    max_size=6,
    unique_by=lambda found: found.release,
).filter(lambda stock: sum(package.touches_driver for package in stock) < 3)
user_rules = st.tuples(bounds, bounds, st.sampled_from(["forbid", "known_bad", "discourage"])).map(
    lambda rule: (*sorted(rule[:2], key=parts), rule[2])
)
worlds = st.builds(
    World,
    machine=st.sampled_from(list(MACHINES)),
    capabilities=st.lists(st.sampled_from(["3.7", "6.0", "7.0", "7.5", "8.0", "9.0", "12.0"]), max_size=2),
    driver=st.sampled_from(["396.26", "410.48", "535.104.05", "570.86.15", "580.178.04"]),
    wanted_release=st.just("auto") | st.just("latest") | bounds,
    gui=st.none() | bounds,
    user_rules=st.lists(user_rules, max_size=2),
    in_use=copies,
    held=seldom,
    off_path=copies,
    own_stock=st.just([]) | stocks,
    nvidia_stock=stocks,
).filter(
    lambda world: not (world.in_use and world.off_path and world.in_use.release == world.off_path.release)
)


@given(worlds)
def test_only_the_copy_already_in_use_may_break_a_rule_and_then_it_is_reported(world):
    choice, package = world.choose()
    if choice and world.breaches(package):
        assert package is world.in_use
        assert not choice.offer
        assert {"tool_unfit", "tool_known_bad", "tool_held"} & set(ids(choice.findings))
    assert not (choice and package.touches_driver)


@given(worlds)
def test_a_host_gets_a_fitting_release_whenever_there_is_one(world):
    world = replace(world, held=False)
    reachable = filter(None, [world.in_use, world.off_path, *world.stocked()])
    exists = any(not package.touches_driver and not world.breaches(package) for package in reachable)
    choice, package = world.choose()
    assert bool(choice and not world.breaches(package)) == exists


@given(worlds, st.builds(Package, releases, seldom))
def test_a_held_or_working_install_stays(world, in_use):
    world = replace(world, in_use=in_use, off_path=None)
    choice, package = world.choose()
    hangs = in_use.release == "2022.4.2" and world.wanted_release == "auto"
    if world.held or (world.wanted_release != "latest" and not world.breaches(in_use) and not hangs):
        assert package is in_use
        assert (choice.offer, choice.replaces) == (None, None)


@given(worlds)
def test_latest_is_the_newest_that_fits(world):
    # Without a GPU or a user's rule, no release is merely discouraged.
    machine = world.machine if world.machine not in TEGRAS else "xavier"
    world = replace(
        world,
        machine=machine,
        wanted_release="latest",
        held=False,
        capabilities=[],
        driver="410.48",
        user_rules=[],
    )
    reachable = filter(None, [world.in_use, world.off_path, *world.stocked()])
    fitting = [found.release for found in reachable if not found.touches_driver and not world.breaches(found)]
    if fitting:
        assert world.choose()[0].release == max(fitting, key=parts)


@given(worlds)
def test_a_second_run_changes_nothing(world):
    choice, package = world.choose()
    if choice:
        before = world.in_use if world.in_use and world.in_use.release != package.release else None
        again, _package = replace(world, in_use=package, off_path=before).choose()
        assert (again.release, again.offer, again.replaces) == (choice.release, None, None)


@given(st.lists(worlds, min_size=2, max_size=2))
def test_a_fleets_common_release_breaks_no_hosts_rule(lab):
    everything = [Package(release, False) for release in RELEASES]
    lab = [replace(world, own_stock=everything, held=False) for world in lab]
    common = fleet.common_release(
        {f"host{at}": list(map(str, world.chooser().obtainable())) for at, world in enumerate(lab)}
    )
    suits_all = [found.release for found in everything if not any(world.breaches(found) for world in lab)]
    assert (common and str(common)) == max(suits_all, key=parts, default=None)
    for world in lab if common else ():
        choice, package = world.choose(common)
        assert (choice.release, world.breaches(package)) == (str(common), [])
