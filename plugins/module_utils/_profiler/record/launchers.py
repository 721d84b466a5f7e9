"""Find the program behind a launcher such as srun, mpirun or torchrun, so that the profiler can go between.

A launcher starts the program once for each rank, perhaps on other nodes, and each rank needs a profiler.
"""

import os
import re
import shlex
import shutil
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..._common import commands, elf
from ..._common.errors import Failure
from ..._common.files import read_text

HELP_SECONDS = 120  # torchrun first imports PyTorch
# The variables that tell a process its rank, each with the one that holds the number of ranks.
SLURM = {"SLURM_PROCID": "SLURM_STEP_NUM_TASKS"}
MPI = {"OMPI_COMM_WORLD_RANK": "OMPI_COMM_WORLD_SIZE", "PMI_RANK": "PMI_SIZE"}
TORCH = {"RANK": "WORLD_SIZE"}
RANK_VARIABLES = {"srun": SLURM, "mpirun": MPI, "mpiexec": MPI, "torchrun": TORCH}
ANY_RANK = {**TORCH, **MPI, **SLURM}
TORCH_MODULE = "torch.distributed.run"
# The MPI launchers share no form of help. These are the options whose values could be a program's name.
MPI_VALUES = {
    **dict.fromkeys(("mca", "gmca", "prtemca", "pmixmca", "env", "genv"), 2),
    **dict.fromkeys(("map-by", "rank-by", "bind-to", "H", "host", "hosts", "hostfile", "f", "x"), 1),
    **dict.fromkeys(("machinefile", "launcher", "launcher-exec", "bootstrap", "output-filename"), 1),
}
QUEUES = ("sbatch", "qsub", "bsub")


class Launch(NamedTuple):
    launcher: List[str]  # empty for a program that runs here, once
    program: List[str]
    rank_variables: Dict[str, str]


class CommandContext(NamedTuple):
    """The folder and the environment in which the user's command runs."""

    folder: str
    environment: Dict[str, str]

    def find(self, name: str) -> Optional[str]:
        relative = os.path.join(self.folder, name) if "/" in name else name
        return shutil.which(relative, path=self.environment.get("PATH", ""))

    def require(self, name: str) -> str:
        found = self.find(name)
        if not found:
            raise Failure(
                f"{name} is not a program that this user can run from {self.folder}{self._hint(name)}"
            )
        return found

    def known_name(self, word: str) -> str:
        """The name by which a launcher is recognised, and nothing for a script of the user's that has one.

        A launcher is asked for its help, and a user's script would take that for the order to run.
        """
        path, name = self.find(word), os.path.basename(word)
        on_path = self.find(name)
        is_installed = path and on_path and os.path.isabs(on_path) and os.path.samefile(path, on_path)
        if path and not is_installed and not elf.identify(path) and not _is_torchrun(path):
            return ""
        return re.sub(r"\.(openmpi|mpich|hydra)$", "", name)

    def _hint(self, name: str) -> str:
        if re.match(r"\w+=", name):
            return "; put `env` before a variable"
        if os.path.isfile(os.path.join(self.folder, name)):
            lacks = (
                "./ before its name" if self.find(f"./{name}") else "an interpreter before it, or chmod +x"
            )
            return f"; that file needs {lacks}"
        if " " in name:
            return "; give the program and its arguments as separate words"
        return f"; {name}3 is" if self.find(f"{name}3") else ""

    def run(self, argv: Sequence[str], seconds: int = HELP_SECONDS) -> commands.Output:
        return commands.run(argv, seconds, self.environment, self.folder)


def _is_torchrun(script: str) -> bool:
    return f"from {TORCH_MODULE} import main" in read_text(script)


def split(command: Sequence[str], place: CommandContext) -> Launch:
    """Split a command into its launchers, of which ``srun torchrun train.py`` has two, and its program."""
    launch = Launch([], list(command), {})
    while True:
        words, name = launch.program, place.known_name(launch.program[0])
        if name in QUEUES:
            raise Failure(f"{name} only queues a job; put the capture inside the job's script")
        path = place.require(words[0])
        if name == "torchrun":
            return _torchrun(launch, 1, _interpreter(path), place)
        if name.startswith("python") and words[1:3] == ["-m", TORCH_MODULE]:
            return _torchrun(launch, 3, words[:1], place)
        if name not in RANK_VARIABLES:
            return launch
        if ":" in words or "--multi-prog" in words:
            raise Failure(f"{name} starts several programs here; put a capture in front of each of them")
        at = (
            past_options(words, 1, _taking_values(words[:1], place)) if name == "srun" else _mpi(words, place)
        )
        launch = Launch([*launch.launcher, *words[:at]], words[at:], RANK_VARIABLES[name])


def _taking_values(launcher: Sequence[str], place: CommandContext) -> Dict[str, bool]:
    """Whether each option takes a value, from lines such as "-n, --ntasks=n" and "--nnodes NNODES"."""
    output = place.run([*launcher, "--help"])
    if output.status != 0:
        raise Failure(f"{' '.join(launcher)} --help: {output.problem}")
    takes = {}
    for forms in re.findall(r"(?m)^ {2,6}(-\S+(?: \S+)*)", output.stdout):
        # srun's description can follow after one space, and a placeholder is not in lower case.
        has_value = bool(re.match(r"(-\w, )?-[\w-]+(=| [A-Z{<][A-Z_a-z]*[A-Z_,|])", forms))
        takes.update(dict.fromkeys(re.findall(r"(?:^|, )(--?\w[\w-]*)", forms), has_value))
    return takes


def past_options(words: Sequence[str], at: int, takes: Dict[str, bool]) -> int:
    """Return the index of the first word from ``at`` on that is neither an option nor an option's value."""
    while at < len(words) and words[at].startswith("-"):
        word, at = words[at], at + 1
        if word == "--":
            break
        if word.startswith("--"):  # which may be cut short
            at += takes.get(word, any(takes[name] for name in takes if name.startswith(word)))
        else:  # letters can stand together, and a value can be attached to the last
            valued = [index for index, letter in enumerate(word) if takes.get(f"-{letter}")]
            at += valued[:1] == [len(word) - 1]
    if at >= len(words):
        raise Failure(f"no program follows {words[0]} and its options")
    return at


def _mpi(words: Sequence[str], place: CommandContext) -> int:
    at = 1
    while at < len(words) and (words[at].startswith("-") or not place.find(words[at])):
        at += 1 + (MPI_VALUES.get(words[at].lstrip("-"), 0) if words[at].startswith("-") else 0)
    if at >= len(words):
        raise Failure(f"no program that this user can run follows {words[0]} and its options")
    return at


def _torchrun(launch: Launch, first: int, python: List[str], place: CommandContext) -> Launch:
    """Have torchrun start the profiler in place of Python, which then becomes part of the program."""
    words = launch.program
    at = past_options(words, first, _taking_values(words[:first], place))
    flags = {word.replace("_", "-") for word in words[first:at]}
    as_module = ["-m"] if flags & {"-m", "--module"} else []
    chosen = place.environment.get("PYTHON_EXEC")
    start = [] if "--no-python" in flags else [*([chosen] if chosen else python), "-u", *as_module]
    if not start:
        place.require(words[at])
    elif not as_module and not os.path.exists(os.path.join(place.folder, words[at])):
        raise Failure(f"the script {words[at]} is not in {place.folder}")
    replaced = ("-m", "--module", "--no-python", "--run-path", "--")
    options = [word for word in words[first:at] if word.replace("_", "-") not in replaced]
    return Launch([*launch.launcher, *words[:first], *options, "--no-python"], [*start, *words[at:]], TORCH)


def _interpreter(script: str) -> List[str]:
    with open(script, encoding="utf-8", errors="replace") as file:
        first, second = file.readline(4096), file.readline(4096)
    # Where the path is long or has a space, pip writes a line that both sh and Python can read.
    words = shlex.split(second[8:])[:1] if second.startswith("'''exec' ") else first[2:].split()
    return words if first.startswith("#!") and "python" in " ".join(words) else ["python3"]


def own_rank(environment: Dict[str, str]) -> Optional[int]:
    """This process's rank, if a launcher has started it as one of several."""
    for rank, size in ANY_RANK.items():
        if environment.get(rank, "").isdigit() and environment.get(size, "1") != "1":
            return int(environment[rank])
    return None
