"""Run programs under limits on time and output, which ``AnsibleModule.run_command`` does not have."""

import contextlib
import io
import math
import os
import select
import shutil
import signal
import subprocess
import time
from typing import Callable, Dict, NamedTuple, Optional, Sequence

from .errors import Failure, required

# Fixed, so that root never runs a program from a folder that the calling user put on PATH.
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# With any of these, a shell that only runs a script or a command reads a start-up file too.
START_UP = ("BASH_ENV", "ENV", "SSH_CLIENT", "SSH2_CLIENT")
MAX_OUTPUT_MIB = 16
GRACE_SECONDS = 2
EXCERPT_LINES = 6
EXCERPT_CHARACTERS = 1200


class Output(NamedTuple):
    status: Optional[int]  # None when the program hung or could not start
    stdout: str
    stderr: str
    timed_out: bool = False
    so_far: str = ""  # what a program that hung had printed

    @property
    def problem(self) -> str:
        """Say what went wrong, in the program's own last words."""
        output = excerpt(self.stderr) or excerpt(self.stdout)
        if self.status is not None and self.status < 0:
            return f"crashed with signal {-self.status} {output}".strip()
        return output or f"exited with status {self.status} and said nothing"


def excerpt(text: str) -> str:
    """Return the last lines of a program's output as one line, for a message."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return " ".join(lines[-EXCERPT_LINES:])[-EXCERPT_CHARACTERS:]


def find(program: str) -> Optional[str]:
    return shutil.which(program, path=SYSTEM_PATH)


def system_environment(**extra: str) -> Dict[str, str]:
    """This process's environment, with untranslated output and only the system's programs."""
    own = {name: value for name, value in os.environ.items() if name not in START_UP}
    return {**own, "PATH": SYSTEM_PATH, "LC_ALL": "C", "LANGUAGE": "", **extra}


def with_library_path(environment: Dict[str, str], folders: Sequence[str]) -> Dict[str, str]:
    """Return the environment with these folders first on LD_LIBRARY_PATH."""
    path = ":".join(filter(None, (*folders, environment.get("LD_LIBRARY_PATH"))))
    return {**environment, "LD_LIBRARY_PATH": path} if path else environment


def run(
    argv: Sequence[str],
    timeout: float = 30,
    env: Optional[Dict[str, str]] = None,
    cwd: Optional[str] = None,
    *,
    is_stuck: Callable[[], bool] = lambda: False,
    prepare: Optional[Callable[[], None]] = None,
) -> Output:
    """Run a program to its end, or end it at the limit.

    ``is_stuck`` is asked every second, and can end the wait early. ``prepare`` runs in the child.
    """
    try:
        process = subprocess.Popen(
            argv,
            env=system_environment() if env is None else env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=prepare,  # noqa: PLW1509  # no thread runs beside a user's tool
        )
    except OSError as error:
        return Output(None, "", f"could not start: {error.strerror}")
    with required(process.stdout) as first, required(process.stderr) as second:
        received = {first.fileno(): bytearray(), second.fileno(): bytearray()}
        started = time.monotonic()
        has_ended = _receive(process, received, timeout, is_stuck)
    if not has_ended:
        end(process)
        if _is_flood(received):
            return Output(None, "", f"printed more than {MAX_OUTPUT_MIB} MiB")
        so_far = b"".join(received.values()).decode(errors="replace")
        waited = min(timeout, math.ceil(time.monotonic() - started))
        return Output(None, "", f"gave no answer within {waited:g} s", timed_out=True, so_far=so_far)
    stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace").read() for data in received.values()
    )
    return Output(process.returncode, stdout, stderr)


def end(process: "subprocess.Popen[bytes]") -> None:
    """End it and its process group. SIGTERM comes first, on which srun takes its job out of the queue."""
    with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(GRACE_SECONDS)
    # Not waited for: a process stuck in a driver or on NFS outlives even SIGKILL.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _receive(
    process: "subprocess.Popen[bytes]",
    received: Dict[int, bytearray],
    timeout: float,
    is_stuck: Callable[[], bool],
) -> bool:
    """Read each pipe until the program has ended, and say whether it did."""
    pipes, asked = list(received), time.monotonic()
    deadline = asked + timeout
    while time.monotonic() < deadline and not _is_flood(received):
        has_ended, patience = process.poll() is not None, min(1, timeout)
        ready = select.select(pipes, [], [], patience)[0] if pipes else []
        if has_ended and not ready:
            return True  # a daemon that it started may keep a pipe open for ever
        if not pipes:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(patience)
        for pipe in ready:
            chunk = os.read(pipe, 65536)
            received[pipe] += chunk
            if not chunk:
                pipes.remove(pipe)
        if time.monotonic() - asked >= 1:
            asked = time.monotonic()
            if is_stuck():
                break
    return False


def _is_flood(received: Dict[int, bytearray]) -> bool:
    return sum(map(len, received.values())) > MAX_OUTPUT_MIB * 2**20


def output_of(argv: Sequence[str], timeout: float = 30, env: Optional[Dict[str, str]] = None) -> str:
    """Return the standard output of a program. Raises Failure unless it succeeds."""
    output = run(argv, timeout, env)
    if output.status != 0:
        raise Failure(f"{os.path.basename(argv[0])}: {output.problem}")
    return output.stdout
