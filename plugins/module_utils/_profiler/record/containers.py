"""Bring the host's profiler into an unmodified image, under Podman, Docker or Apptainer.

The container gets two mounts, and no right that the user has not given it.
"""

import json
import os
import re
from typing import List, Optional, Sequence, Tuple

from ..._common.errors import Failure
from ..job import split_option
from ..results import CONTAINER_CLIENTS, CONTAINER_ENGINES
from . import launcher_options
from .command_context import CommandContext
from .launcher_options import Option, Syntax, Unsure
from .launchers import Launch
from .rank_scripts import BASH, SH

OPERATOR = "kubectl runs nothing on this host; in Kubernetes, use NVIDIA's Nsight Operator"
WAYS = "`podman run`, `docker run`, `apptainer exec` or `apptainer run`"
PYXIS, PYXIS_MOUNTS = "pyxis", "--container-mounts"
Entered = Tuple[Launch, Sequence[str]]  # with the engine's words in the launcher, and the image's shell


def engine_of(launch: Launch, place: CommandContext) -> Optional[str]:
    """Name what starts the program's container, if it has one."""
    if place.known_name(launch.program[0]) in CONTAINER_CLIENTS:
        return os.path.basename(launch.program[0])
    by_option = any(re.match(r"--container-(image|name)\b", word) for word in launch.launcher)
    by_variable = launch.rank_variables and "PYXIS_CONTAINER_IMAGE" in place.environment
    return PYXIS if by_option or by_variable else None


def enter(engine: str, launch: Launch, place: CommandContext, profiler_folder: str, work: str) -> Entered:
    """Rewrite a ``docker run`` or the like, so that the profiler starts inside the container."""
    if re.search(r"[:,]", profiler_folder + work):
        raise Failure(f"{engine} cannot mount {work} and {profiler_folder}, as a path has a colon or comma")
    mounts = f"{profiler_folder}:{profiler_folder}:ro", f"{work}:{work}"
    if engine == PYXIS:
        return _pyxis(launch, place, mounts)
    if engine not in CONTAINER_ENGINES:
        raise Failure(OPERATOR if engine == "kubectl" else f"a container can be profiled only through {WAYS}")
    return (_docker if engine in CONTAINER_ENGINES[:2] else _apptainer)(launch, place, mounts)


def _pyxis(launch: Launch, place: CommandContext, mounts: Sequence[str]) -> Entered:
    """Slurm hands a plugin's option on once, so ours join the user's mounts."""
    given, words = split_option(launch.launcher, [PYXIS_MOUNTS])
    given = given or place.environment.get("PYXIS_CONTAINER_MOUNTS")
    at = 1 + next((at for at, word in enumerate(words) if os.path.basename(word) == "srun"), 0)
    words.insert(at, f"{PYXIS_MOUNTS}={','.join(filter(None, [given, *mounts]))}")
    return launch._replace(launcher=words), BASH


def _apptainer(launch: Launch, place: CommandContext, mounts: Sequence[str]) -> Entered:
    words = launch.program
    _options, verb = _read(words, 1, launcher_options.APPTAINER)
    if words[verb] not in ("exec", "run"):
        raise Failure(f"a container can be profiled only through {WAYS}")
    options, at = _read(words, verb + 1, launcher_options.APPTAINER_EXEC)
    start, own, program = [*words[:verb], "exec"], words[verb + 1 : at + 1], words[at + 1 :]
    if words[verb] == "run":
        app = "app" in dict(options) and split_option(own, ["--app"])[0]
        program = [f"/scif/apps/{app}/scif/runscript" if app else "/.singularity.d/runscript", *program]
    if not program:
        raise Failure(f"no command follows the image {words[at]}")
    shell = _shell([*_as_root(launch), *start, *own, BASH[0]], place)
    binds = [f"--bind={mount}" for mount in mounts]
    return Launch([*launch.launcher, *start, *binds, *own, *shell], program, launch.rank_variables), shell


def _docker(launch: Launch, place: CommandContext, mounts: Sequence[str]) -> Entered:
    words = launch.program
    _options, after_engine = _read(words, 1, launcher_options.DOCKER)
    verb = after_engine + (words[after_engine] == "container")
    if words[verb : verb + 1] != ["run"]:
        raise Failure(f"a container can be profiled only through {WAYS}")
    named, at = _read(words, verb + 1, launcher_options.DOCKER_RUN)
    if any(name in ("d", "detach") and not words[index].endswith("=false") for name, index in named):
        raise Failure("a detached container cannot be profiled; leave out --detach")
    engine, image = [*_as_root(launch), *words[:after_engine]], words[at]
    options, program = _program(engine, words[verb + 1 : at], image, words[at + 1 :], place)
    if not program:
        raise Failure(f"no command follows the image {image}, and it has none of its own")
    shell = _shell([*engine, "run", "--rm", "--network=none", f"--entrypoint={BASH[0]}", image], place)
    ours = [f"--volume={mounts[0]}", f"--volume={mounts[1]}:z", f"--entrypoint={shell[0]}"]
    # A container does not inherit the variables by which a launcher numbers its ranks.
    ours += [f"--env={name}" for pair in launch.rank_variables.items() for name in pair]
    start = [*launch.launcher, *words[: verb + 1], *ours, *options, image, *shell[1:]]
    return Launch(start, program, launch.rank_variables), shell


def _read(words: Sequence[str], first: int, syntax: Syntax) -> Tuple[List[Option], int]:
    try:
        options, at = launcher_options.read(words, first, syntax)
    except Unsure as doubt:
        raise Failure(
            f"the capture cannot find the image, as {doubt}. Write it as --OPTION=VALUE, "
            "or as --OPTION=true if it takes none"
        ) from None
    if at >= len(words):
        raise Failure(f"no image follows {words[0]} and its options")
    return options, at


def _as_root(launch: Launch) -> List[str]:
    """An engine that the user calls through sudo must be asked about its images through sudo too."""
    return ["sudo", "-n"] if "sudo" in map(os.path.basename, launch.launcher) else []


def _shell(bash_in_image: Sequence[str], place: CommandContext) -> Sequence[str]:
    return BASH if place.run([*bash_in_image, *BASH[1:], "-c", ":"]).status == 0 else SH


def _program(
    engine: Sequence[str], options: Sequence[str], image: str, arguments: List[str], place: CommandContext
) -> Tuple[List[str], List[str]]:
    """Return the options without --entrypoint, and the command that the container would have run."""
    chosen, rest = split_option(options, ("--entrypoint",))
    if chosen is not None:
        is_list = re.fullmatch(r'\[\s*".*"\s*\]', chosen)
        return rest, [*(json.loads(chosen) if is_list else filter(None, [chosen])), *arguments]
    inspect = [*engine, "image", "inspect", "--format={{json .Config}}", image]
    output = place.run(inspect)
    if output.status != 0:
        raise Failure(
            f"{output.problem.rstrip('.')}. Fetch the image first, with `{' '.join(engine)} pull {image}`"
        )
    config = json.loads(output.stdout) or {}
    return rest, [*(config.get("Entrypoint") or ()), *(arguments or config.get("Cmd") or ())]
