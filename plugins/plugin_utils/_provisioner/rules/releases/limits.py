"""The rules that hold for a tool on one host: the catalog's, the driver's and the settings'."""

from __future__ import annotations

from collections.abc import Iterable

from ...._common.release import Release
from ...model.release_rule import Effect, Rule, since
from ...model.tool import Tool
from ..host import Host


def rules_for(host: Host, tool: Tool) -> list[Rule]:
    hardware, gui = host.hardware, host.settings.nsys_gui_version
    rules = [rule for applies, rule in tool.limits if applies(hardware)]
    if gui and tool.name == "nsys":
        reason = f"the GUI is {gui}, and opens no report from a newer release"
        rules.append(Rule(reason, first=gui.following, setting="profiling_nsys_gui_version"))
    if tool.follows_cuda:
        rules += _beyond_the_driver(host) + _matching_cuda(host, tool)
    return [*rules, *(rule for name, rule in host.settings.release_rules if name == tool.name)]


def _beyond_the_driver(host: Host) -> list[Rule]:
    """A driver runs every CUDA of its own major release, and none of the next."""
    cuda = host.driver_cuda
    return [since(str(cuda[0] + 1), f"the driver runs nothing newer than CUDA {cuda[0]}")] if cuda else []


def _matching_cuda(host: Host, tool: Tool) -> list[Rule]:
    """The toolkit's own release is best, and without a toolkit the driver's."""
    if host.cuda:
        # An older debugger cannot read what a newer nvcc writes.
        older: Effect = "known_bad" if tool.name == "cuda_gdb" else "discourage"
        return [
            Rule(f"it is older than the host's CUDA {host.cuda}", last=host.cuda.preceding, effect=older),
            Rule(f"the host's CUDA is {host.cuda}", first=host.cuda.following, effect="second_best"),
        ]
    cuda = host.driver_cuda
    return [Rule(f"the driver's CUDA is {cuda}", first=cuda.following, effect="second_best")] if cuda else []


def matching_gui(label: str, release: Release) -> list[Rule]:
    """For the GUI that opens this release's reports. The same one is best, as one package holds both."""
    return [
        Rule(f"it opens no report from {label} {release}", last=release.preceding, effect="known_bad"),
        Rule(f"{label} is {release}", first=release.following, effect="second_best"),
    ]


def against(release: Release, rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if release.within(rule.first, rule.last)]
