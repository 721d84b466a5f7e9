"""The result of a proof, a test run of one tool as a real user. The host counts; the controller judges."""

from typing import Dict, List, Optional

from ..._common.temp_folders import TemporaryState
from ..._common.typing_compat import Literal, TypedDict

Declined = Literal["busy", "display"]  # why a GPU was not used
CulpritKind = Literal["variable", "limit", "login_limit", "umask", "home", "copy", "temporary_folder"]


class Probe(TypedDict, total=False):
    """What our test program on the GPU reported."""

    computed: bool
    callbacks: int
    error: str


class NsysStatus(TypedDict):
    perf_event_open: Optional[bool]
    sampling: Optional[bool]


class Culprit(TypedDict):
    """One way in which a user's session differs from a clean one."""

    kind: CulpritKind
    name: str
    value: Optional[str]  # None if it is unset, or may be a secret


class Experiment(TypedDict):
    works_clean: bool  # whether the tool works in a clean environment
    culprits: List[Culprit]  # together they make the tool fail
    temporary_folders: Dict[str, TemporaryState]
    stuck_files: List[str]
    tight_limits: Dict[str, int]  # those that the clean session could not lift


class Measured(TypedDict, total=False):
    user: str
    ran_at: str
    program: str
    said: str  # the end of what the tool printed
    timed_out: bool
    error: str  # the tool did not start, and nothing was measured
    not_run: str  # the proof was not tried
    unless: Optional[Declined]  # the kind of GPU that it declined
    experiment: Experiment  # after a failure
    diagnostics: List[str]  # the errors that nsys wrote into its report
    # CPU sampling
    exit_status: Optional[int]  # nsys passes the program's on
    finished: bool  # whether the program ran to its end
    report: Optional[str]
    report_bytes: int
    exported: bool
    samples: int
    deep_samples: int
    deepest_stack: int
    stalls: int
    crashes: int  # the failures, other than stalls, that were tried again
    nsys_status: NsysStatus
    # On a GPU. The count has the name that the tool's row in the catalog gives it.
    probe: Optional[Probe]
    kernels: int
    instructions: int
    mig: bool
    needs_converted_timestamps: bool
    # A GUI or a launcher
    libraries: int
    missing: List[str]
    undefined: List[str]
    # VS Code
    editors: Dict[str, bool]
    paths: int
    absent: List[str]
    # The target of a remote GUI
    nc: bool
    sftp: bool


class StoredProof(TypedDict):
    name: str  #: The proof's name in the report.
    digest: str  #: A checksum of the facts that the result depends on.
    measured: Measured  #: The measurements, as the report lists them.
