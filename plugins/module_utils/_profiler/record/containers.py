"""Bring the host's profiler into an unmodified image, under Podman, Docker or Apptainer.

The container gets two mounts, and no right that the user has not given it.
"""

import json
import os
import re
from typing import List, Sequence, Tuple

from ..._common.errors import Failure
from ..job import split_option
from ..results import CONTAINER_CLIENTS, CONTAINER_ENGINES
from .launchers import CommandContext, Launch, past_options
from .rank_scripts import BASH, SH

OPERATOR = "kubectl runs nothing on this host; in Kubernetes, use NVIDIA's Nsight Operator"


def is_client(program: str, place: CommandContext) -> bool:
    return place.known_name(program) in CONTAINER_CLIENTS


def enter(
    launch: Launch, place: CommandContext, profiler_folder: str, work: str
) -> Tuple[Launch, Sequence[str]]:
    """Rewrite a ``docker run`` or the like, so that the profiler starts inside the container.

    The engine's words become part of the launcher. The shell that the image has is returned too.
    """
    words, engine = launch.program, os.path.basename(launch.program[0])
    verbs = (
        ("run",)
        if engine in CONTAINER_ENGINES[:2]
        else ("exec", "run")
        if engine in CONTAINER_ENGINES
        else ()
    )
    verb = next((at for at, word in enumerate(words) if word in ("exec", "run", "compose")), 0)
    if words[verb] not in verbs:
        ways = "`podman run`, `docker run`, `apptainer exec` or `apptainer run`"
        raise Failure(OPERATOR if engine == "kubectl" else f"a container can be profiled only through {ways}")
    if re.search(r"[:,]", profiler_folder + work):
        raise Failure(f"{engine} cannot mount {work} and {profiler_folder}, as a path has a colon or comma")
    # In these programs' help, the type of an option's value follows its name after one space.
    listing = place.run([*words[: verb + 1], "--help"]).stdout
    lines = re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?", listing)
    takes = {name: bool(value) for *names, value in lines for name in names}
    at = past_options(words, verb + 1, takes)
    head, options, image, arguments = words[: verb + 1], words[verb + 1 : at], words[at], words[at + 1 :]
    if engine in CONTAINER_ENGINES[2:]:
        binds = [f"--bind={profiler_folder}:{profiler_folder}:ro", f"--bind={work}"]
        program = ["/.singularity.d/runscript", *arguments] if words[verb] == "run" else arguments
        shell = _shell([*words[:verb], "exec", *options, image, BASH[0]], place)
        start = [*words[:verb], "exec", *binds, *options, image, *shell]
    else:
        if any(re.fullmatch(r"--detach(=true)?|-[it]*d[it]*", word) for word in options):
            raise Failure("a detached container cannot be profiled; leave out --detach")
        options, program = _program(words[:verb], options, image, arguments, place)
        mounts = [f"--volume={profiler_folder}:{profiler_folder}:ro", f"--volume={work}:{work}:z"]
        shell = _shell([*head, "--rm", "--network=none", f"--entrypoint={BASH[0]}", image], place)
        start = [*head, *mounts, *options, f"--entrypoint={shell[0]}", image, *shell[1:]]
    if not program:
        raise Failure(f"no command follows the image {image}, and it has none of its own")
    return Launch([*launch.launcher, *start], program, launch.rank_variables), shell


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
        raise Failure(f"{output.problem.rstrip('.')}. Fetch the image first, with `{engine[0]} pull {image}`")
    config = json.loads(output.stdout) or {}
    return rest, [*(config.get("Entrypoint") or ()), *(arguments or config.get("Cmd") or ())]
