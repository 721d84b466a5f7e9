"""Small things that many test files need."""

import os
import pwd
from pathlib import Path

ME = pwd.getpwuid(os.geteuid())


def sample(name):
    return (Path(__file__).parent / "samples" / name).read_text()


CRASHES = [sample(f"nsys-crash-{name}.txt") for name in ("agent-lost", "no-endpoint")]


def ids(findings):
    """Takes findings as objects, or as the plain data of a report."""
    return [finding["id"] if isinstance(finding, dict) else finding.id for finding in findings]
