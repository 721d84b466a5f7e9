"""The order of one package's versions, which the survey on a host and the choice must agree on."""

import re
from typing import List


def build_number(version: str) -> List[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
