"""Package sources that answer from a table, in place of a host."""

from plugins.plugin_utils._provisioner.model.catalog import TOOLS
from plugins.plugin_utils._provisioner.rules.platforms import sources
from plugins.plugin_utils._provisioner.rules.releases.chooser import (
    Chooser,
)

CLEAN = {"refusal": None, "cause": None, "driver_libraries": []}
TOUCHES_DRIVER = {**CLEAN, "refusal": "it would touch the GPU driver", "cause": "driver_at_risk"}


def offer(name, version, **changes):
    return {"name": name, "version": version, "spec": f"{name}={version}", "builds": [], **changes}


def cli(release, **changes):
    return offer(f"nsight-systems-cli-{release}", f"{release}.90-1", **changes)


def full(release, **changes):
    return offer(f"nsight-systems-{release}", f"{release}.90-1", **changes)


def distributions(release="2022.4.2", **changes):
    return offer("nsight-systems", f"{release}.1~11.8.0-5", **changes)


def name_of(source):
    url = source.arguments.get("url", "")
    known = [name for name in ("devtools", "cuda", "jetson") if f"/{name}/" in url]
    return known[0] if known else source.arguments["kind"]


class Shop:
    """Takes, by source's name, a list of offers or a failure."""

    def __init__(self, **stock):
        self.stock, self.asked = stock, []

    def __call__(self, source, spec):
        self.asked.append(name_of(source))
        stocked = self.stock.get(name_of(source), [])
        if isinstance(stocked, dict):
            return {"offers": [], "notes": [], **stocked}
        location = source.arguments.get("url", "http://packages.example/os")
        offers = [
            # As with a large repository, only an offer that is asked for by name is simulated.
            {"location": location, **found, "simulation": found.get("simulation", CLEAN) if spec else None}
            for found in stocked
            if spec in (None, found["spec"])
        ]
        return {"offers": offers, "notes": [], "error": None, "cause": None}

    def chooser(self, host, wanted_release=None, tool="nsys"):
        return Chooser(host, TOOLS[tool], sources.for_host(host), self, wanted_release)


def choose(host, tool="nsys", /, **stock):
    return Shop(**stock).chooser(host, tool=tool).choose()
