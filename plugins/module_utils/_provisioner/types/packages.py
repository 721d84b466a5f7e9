"""What a package source offers."""

from typing import List, Optional

from ..._common.typing_compat import TypedDict


class Simulation(TypedDict):
    refusal: Optional[str]  # why the package may not be installed
    cause: Optional[str]
    driver_libraries: List[str]


class Offered(TypedDict):
    name: str
    version: str
    spec: str
    location: str
    builds: List[str]
    simulation: Optional[Simulation]


class Survey(TypedDict):
    """A source's answer. A source that cannot be read has an ``error`` and no offers."""

    offers: List[Offered]
    notes: List[str]
    error: Optional[str]
    cause: Optional[str]


class Holder(TypedDict):
    """The package that holds a shared library."""

    package: Optional[str]
    refusal: Optional[str]
