"""The temporary folder through which a capture controls its ranks, the processes that it profiles.

A rank may run on another node or in a container, so all goes through files: the shell scripts that start
it, a list of orders that it reads, and marks such as ``0.ended`` that it leaves.
"""

import contextlib
import glob
import os
import re
import shlex
import uuid
from typing import Dict, Iterable, List, NamedTuple, Optional, Sequence, Union

from ..._common import inheritance
from ..._common.files import read_text
from .. import ranks
from ..job import OUTPUT, Job, is_repeated
from . import rank_scripts
from .profilers import Profiler

# The variables that nsys or the scripts change, and that the profiler does not need in the program.
RESTORED = "TMPDIR LD_LIBRARY_PATH DEBUGINFOD_URLS"


class RankState(NamedTuple):
    """How far one rank has got, by the marks that it has left."""

    number: int
    stem: str  # of its files
    ranks: int  # how many its launcher meant to start
    has_begun: bool  # the program
    has_ended: bool
    is_handed_over: bool  # the recording, if there is one

    @property
    def is_running(self) -> bool:
        return self.has_begun and not self.has_ended


class WorkFolder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.run_name = os.path.basename(os.path.dirname(path)).lstrip(".")
        # Planted in each rank's environment and arguments. No file that still holds one is kept.
        self.canaries = uuid.uuid4().hex, uuid.uuid4().hex
        self._write("orders", "none yet\n")  # which takes its block of the disk while there is room

    def write_scripts(
        self,
        job: Job,
        profiler: Profiler,
        options: Sequence[str],
        *,
        rank_variables: Dict[str, str],
        shell: Sequence[str],
        terminal: Optional[str],
    ) -> str:
        """Write the ranks' scripts. Return the one to start, with the program as its arguments."""
        settings = {
            "_work": self.path,
            "_run": self.run_name,
            "_shell": " ".join(shell),
            "_descriptors": " ".join(
                map(str, range(100, 120) if shell == rank_scripts.BASH else range(3, 10))
            ),
            "_restored": RESTORED,
            "_shells_own": " ".join(inheritance.SHELLS_OWN),
            "_terminal": terminal or "",
            "_then_end": "yes" if job.then_end else "",
            "_on_demand": "yes" if job.on_demand else "",
            "_is_launched": "yes" if rank_variables else "",
            "_is_single": "" if is_repeated(job) else "yes",
            # ncu's lock has to stay shared, but any user can plant links for root in a shared folder.
            "_own_temporary": "yes" if job.tool == "nsys" or os.geteuid() == 0 else "",
        }
        header = "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
        numbers = (
            f"_number={_first_set(rank_variables, '0')} _ranks={_first_set(rank_variables.values(), '1')}"
        )
        is_chosen = f"_is_chosen=$(({ranks.as_arithmetic(job.ranks, '_number', '_ranks')}))"
        start = f"{numbers}\n{is_chosen} _setsid=$(command -v setsid)\n{inheritance.NOTE_VARIABLES}"
        for name, text in (
            ("outer.sh", start + rank_scripts.OUTER),
            ("keeper.sh", self._profiler_functions(job, profiler, options, shell) + rank_scripts.KEEPER),
            ("inner.sh", rank_scripts.INNER),
        ):
            # In braces a script is read whole, and so outlasts its folder.
            self._write(name, f"{{\n{header}{text}\nexit\n}}\n")
        return os.path.join(self.path, "outer.sh")

    def _profiler_functions(
        self, job: Job, profiler: Profiler, options: Sequence[str], shell: Sequence[str]
    ) -> str:
        in_environment, in_arguments = self.canaries
        inner = _line([*shell, os.path.join(self.path, "inner.sh"), in_arguments])
        output = f"""{OUTPUT[job.tool][1]}="$(printf %s "$_recording" | sed s/%/%%/g)" """
        if job.tool == "ncu":  # nsys starts a session for the program by itself
            start = _line([profiler.command, *options])
            profile, begin, stop = (
                f"exec {start} {output} {rank_scripts.HEED_SIGNALS} setsid {inner}",
                ":",
                ":",
            )
        else:
            session = '"$_run-$_GP_NUMBER"'
            start = _line([profiler.command, "profile", *options])
            profile = f"exec {start} --session-new={session} {output} {inner}"
            begin = f"exec {shlex.quote(profiler.binary)} start --session={session} {output}"
            stop = f"exec {shlex.quote(profiler.binary)} stop --session={session}"
        functions = f"profile() {{ {profile}; }}\nbegin() {{ {begin}; }}\nstop() {{ {stop}; }}\n"
        return f"export _GP_CANARY={in_environment}\n{functions}"

    def open_window(self, number: int, seconds: int) -> str:
        """Have each rank record one snapshot, and return the folder in which they hand it over."""
        folder = os.path.join(self.path, f"window{number}")
        os.mkdir(folder)
        os.chmod(folder, 0o777)
        self.order("all", f"window {number} {seconds}")
        return folder

    def order(self, rank: Union[int, str], order: str) -> None:
        """Tell a rank, or "all", to stop recording, to end or kill the program, or to pass a signal to it."""
        # The program may have deleted the folder. Its ranks then wind up by themselves.
        with contextlib.suppress(OSError), open(
            os.path.join(self.path, "orders"), "a", encoding="ascii"
        ) as file:
            file.write(f"{rank} {order}\n")

    def ranks(self) -> List[RankState]:
        paths = set(glob.glob(f"{glob.escape(self.path)}/*"))
        found = []
        for stem in (path[: -len(".started")] for path in paths if path.endswith(".started")):
            size = re.match(r"\d+", read_text(f"{stem}.started"))
            marks = (f"{stem}.{mark}" in paths for mark in ("group", "ended", "over"))
            found.append(
                RankState(int(os.path.basename(stem)), stem, int(size.group()) if size else 1, *marks)
            )
        return sorted(found)

    def slurm_job(self) -> Optional[str]:
        """Return the id of the Slurm job that the ranks run in, which a capture before srun cannot know."""
        return next(
            (word for one in self.ranks() for word in read_text(f"{one.stem}.started").split()[1:]), None
        )

    def _write(self, name: str, text: str) -> None:
        with open(os.path.join(self.path, name), "w", encoding="utf-8", errors="surrogateescape") as file:
            os.fchmod(file.fileno(), 0o644)  # a container may run as another user
            file.write(text)


def expected(states: Sequence[RankState]) -> int:
    """Return how many ranks the launcher meant to start."""
    return max([len(states), *(state.ranks for state in states)])


def chosen(job: Job, states: Sequence[RankState]) -> List[int]:
    """List the ranks that are to be recorded, as far as those that have started tell the job's size."""
    size = max((state.ranks for state in states), default=0)
    return sorted({*ranks.chosen(job.ranks, size), *(state.number for state in states)})


def _first_set(names: Iterable[str], otherwise: str) -> str:
    for name in reversed(list(names)):
        otherwise = f"${{{name}:-{otherwise}}}"
    return otherwise


def _line(words: Sequence[str]) -> str:
    return " ".join(map(shlex.quote, words))
