"""Order a package's versions by their numbers. Hosts and the controller must agree on which is newest."""

import re
from typing import List


def build_number(version: str) -> List[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
