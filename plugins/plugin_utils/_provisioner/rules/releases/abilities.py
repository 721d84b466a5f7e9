"""What speaks against a copy that is installed. Where the copy itself has answered, no table is asked."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._provisioner.types.tools import Copy
from ...._common.release import Release, numbers
from ...model import gpus
from ...model.release_rule import ANY, Rule, Topic
from ..host import Host

FAMILIES = ("gk", "gm", "gp", "gv", "tu", "ga", "ad", "gh", "gb")
BY_SET_UP = "Run set-up with no pin for this tool. It chooses a release that knows the GPU."


def rules_for_copy(host: Host, copy: Copy, rules: Sequence[Rule]) -> list[Rule]:
    answers: dict[Topic, list[Rule]] = {}
    if copy["chips"]:
        answers["chip"] = _unlisted_chips(host, copy["chips"])
    if copy["cuptis"] and host.driver_cuda:
        answers["cupti"] = _lacking_cupti(host.driver_cuda, copy["cuptis"])
    own = [rule for answer in answers.values() for rule in answer]
    return [*(rule for rule in rules if rule.topic not in answers), *own]


def _unlisted_chips(host: Host, listed: Sequence[str]) -> list[Rule]:
    reasons = []
    for names in host.gpu_chips:
        if names and not set(names) & set(listed):
            age = (
                "it has dropped this GPU"
                if min(map(_order, listed)) > _order(names[0])
                else "it predates this GPU"
            )
            reasons.append(f"{age}: its list of chips lacks {' or '.join(names)}")
        elif not names and set(listed) <= gpus.KNOWN_CHIPS:
            reasons.append("this GPU is newer than every chip in its list")
    return [Rule(reason, ANY, remedy=BY_SET_UP) for reason in reasons]


def _order(chip: str) -> int:
    """Of the chip's family in time. One that is not listed is newer than all of these."""
    return FAMILIES.index(chip[:2]) if chip[:2] in FAMILIES else len(FAMILIES)


def _lacking_cupti(cuda: Release, held: Sequence[str]) -> list[Rule]:
    newest = max(held, key=numbers)
    reason = f"its newest CUPTI is for CUDA {newest}, and the driver's CUDA is {cuda}"
    return [Rule(reason, ANY, effect="discourage")] if numbers(newest) < cuda else []
