"""Collect the rules against releases of a tool that hold on one host: from the catalog, the driver's and the
toolkit's CUDA, and the settings. An installed copy is judged by its own lists of chips and CUPTIs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from .....module_utils._provisioner.types.tools import Copy
from ...._common.release import Release, numbers
from ...model import gpus
from ...model.release_rule import ANY, Effect, Rule, since
from ...model.tool import Tool
from ..host import Host

CHIP_FAMILIES = ("gk", "gm", "gp", "gv", "tu", "ga", "ad", "gh", "gb")  # oldest first
BY_SET_UP = "Run set-up with no pin for this tool. It chooses a release that knows the GPU."


def rules_for(host: Host, tool: Tool) -> list[Rule]:
    hardware, gui = host.hardware, host.settings.nsys_gui_version
    rules = [rule for applies, rule in tool.limits if applies(hardware)]
    if gui and tool.name == "nsys":
        reason = f"the GUI is {gui}, and opens no report from a newer release"
        rules.append(Rule(reason, first=gui.following, setting="profiling_nsys_gui_version"))
    if tool.follows_cuda:
        rules += _matching_cuda(host, tool)
    return [*rules, *(rule for name, rule in host.settings.release_rules if name == tool.name)]


def _matching_cuda(host: Host, tool: Tool) -> Iterator[Rule]:
    """Prefer the toolkit's own release, and without a toolkit the driver's."""
    driver, toolkit = host.driver_cuda, host.cuda
    if driver:  # which runs every CUDA of its own major release, and none of the next
        yield since(str(driver[0] + 1), f"the driver runs nothing newer than CUDA {driver[0]}")
    if toolkit:
        # An older debugger cannot read what a newer nvcc writes.
        older: Effect = "known_bad" if tool.name == "cuda_gdb" else "discourage"
        yield Rule(f"it is older than the host's CUDA {toolkit}", last=toolkit.preceding, effect=older)
        yield Rule(f"the host's CUDA is {toolkit}", first=toolkit.following, effect="second_best")
    elif driver:
        yield Rule(f"the driver's CUDA is {driver}", first=driver.following, effect="second_best")


def rules_for_copy(host: Host, copy: Copy, rules: list[Rule]) -> list[Rule]:
    """Replace the rules on chips and CUPTIs with what this installed copy has itself reported."""
    if copy["chips"]:
        rules = [rule for rule in rules if rule.topic != "chip"]
        rules += [Rule(reason, ANY, remedy=BY_SET_UP) for reason in _unlisted_chips(host, copy["chips"])]
    if copy["cuptis"] and (cuda := host.driver_cuda):
        rules = [rule for rule in rules if rule.topic != "cupti"]
        newest = max(copy["cuptis"], key=numbers)
        if numbers(newest) < cuda:
            reason = f"its newest CUPTI is for CUDA {newest}, and the driver's CUDA is {cuda}"
            rules.append(Rule(reason, ANY, effect="discourage"))
    return rules


def _unlisted_chips(host: Host, listed: Sequence[str]) -> Iterator[str]:
    def generation(chip: str) -> int:
        return CHIP_FAMILIES.index(chip[:2]) if chip[:2] in CHIP_FAMILIES else len(CHIP_FAMILIES)

    for names in host.gpu_chips:
        if names and not set(names) & set(listed):
            verb = "has dropped" if min(map(generation, listed)) > generation(names[0]) else "predates"
            yield f"it {verb} this GPU: its list of chips lacks {' or '.join(names)}"
        elif not names and set(listed) <= gpus.KNOWN_CHIPS:
            yield "this GPU is newer than every chip in its list"


def against(release: Release, rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if release.within(rule.first, rule.last)]
