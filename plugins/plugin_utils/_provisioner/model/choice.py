"""Which release of a tool a host is to use, and why: a copy that it has, or a package to install."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....module_utils._provisioner.types.packages import Offered
from ..._common.findings import Finding


@dataclass(frozen=True)
class Choice:
    release: str
    reason: str
    path: str | None = None  # of the copy, once it is installed
    offer: Offered | None = None  # the package to install
    source: str | None = None  # the label of that package's source
    replaces: str | None = None  # the working copy that users had
    passed_over: list[list[str]] = field(default_factory=list)  # each other source's label, and why
    sources_asked: str | None = None  # for a fallback, when they were last asked for something better
    findings: list[Finding] = field(default_factory=list)
