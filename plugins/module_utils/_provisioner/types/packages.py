"""The types of what hosts tell the controller about the packages that a source could install."""

from typing import Dict, List, Optional

from ..._common.typing_compat import TypedDict


class Simulation(TypedDict):
    refusal: Optional[str]  # why the package may not be installed
    cause: Optional[str]  # the id of that kind of failure
    driver_libraries: List[str]  # the GPU driver's user-space packages that would come along


class Offered(TypedDict):
    name: str
    version: str
    spec: str  # how to ask the package manager for exactly this one
    location: str  # the repository's URL, or the file's name
    builds: List[str]  # the platforms that a file has an nsys for
    simulation: Optional[Simulation]


class SourceListing(TypedDict):
    """All that one source offers. A source that cannot be read has an ``error`` and no offers."""

    offers: List[Offered]
    notes: List[str]
    error: Optional[str]
    cause: Optional[str]


class SourceCheck(TypedDict):
    time: int  #: When the sources were asked, by the host's clock.
    digest: str  #: A checksum of the settings and facts that the answer depends on.
    passed_over: Dict[str, List[List[str]]]  #: For each tool on a fallback, each source and what it lacked.


class LibraryPackage(TypedDict):
    """The package that holds a shared library."""

    package: Optional[str]
    refusal: Optional[str]
