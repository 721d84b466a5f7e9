"""Run a command in a user's shell with nobody at the keyboard, and notice if a start-up file asks a question.

The shell's input never gets a byte and never ends, since a question takes the end of input for its default
answer. A shell that waits for input is ended instead. Call this through ``as_user``, which keeps the
descriptors open until it has ended all that the shell started.
"""

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple

from . import descendants, limits, processes
from .errors import Failure, Hangs
from .files import read_text

# On so few lines, zsh does not ask a new user its questions.
WINDOW = struct.pack("HHHH", 10, 200, 0, 0)
SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh")
WATCH_SECONDS, SECOND_LOOK_SECONDS = 0.2, 0.05
MAX_BYTES = 2**22
MAX_HANDOVERS = 3
# As /proc/PID/syscall shows them: the number of read, and those of the kinds of select and poll.
SYSTEM_CALLS = {"x86_64": ("0", ("23", "270", "7", "271")), "aarch64": ("63", ("72", "73"))}


class Shell(NamedTuple):
    program: str
    words: List[str]  # its name and its options
    environment: Dict[str, str]
    limits: limits.Limits
    umask: int


class Wiring(NamedTuple):
    """The pipes or the pseudo-terminal that connect a shell to us, and what it has printed so far."""

    streams: Tuple[int, int, int]  # the shell's input, output and errors
    received: Dict[int, bytearray]  # by our end of its output, and then of its errors
    master: Optional[int] = None

    def receive(self, seconds: float) -> bool:
        """Whether anything came."""
        ready = select.select(list(self.received), [], [], seconds)[0]
        for descriptor in ready:
            self.received[descriptor] += os.read(descriptor, 65536)
            del self.received[descriptor][:-MAX_BYTES]
        return bool(ready)

    def texts(self) -> List[str]:
        line_end = "\n" if self.master is None else "\r\n"
        return [os.fsdecode(bytes(data)).replace(line_end, "\n") for data in self.received.values()]


def pipes() -> Wiring:
    (silent, _never_written), (output, to_output), (errors, to_errors) = os.pipe(), os.pipe(), os.pipe()
    return Wiring((silent, to_output, to_errors), {output: bytearray(), errors: bytearray()})


def own_terminal() -> Wiring:
    """Give this session's leader a new terminal. If the shell led it, its end would hang up its jobs."""
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    fcntl.ioctl(slave, termios.TIOCSWINSZ, WINDOW)
    return Wiring((slave, slave, slave), {master: bytearray()}, master)


def run(shell: Shell, command: str, folder: str, seconds: float, wiring: Wiring) -> List[str]:
    """Return what was printed. If a start-up file switches to another shell, the command runs in that one."""
    deadline = time.monotonic() + seconds
    modes = None if wiring.master is None else termios.tcgetattr(wiring.master)
    for _shell in range(MAX_HANDOVERS + 1):
        process = _start(shell, command, folder, wiring, modes)
        try:
            waiting = _watch(process, wiring, deadline)
        except TimeoutError:
            _end_alone(process)
            raise Hangs(f"the shell did not finish starting within {seconds:g} s") from None
        if not waiting:
            return wiring.texts()
        successor = modes and _bare_shell(waiting[-1])
        _end_unanswered(waiting)
        if not successor:
            raise Failure("the shell waits for an answer to a question, and was given none")
        shell = successor
    raise Failure("the start-up files start one shell after another")


def wait_for_jobs(wiring: Wiring, seconds: float) -> None:
    """Let what the start-up files left in the background end by itself."""
    deadline = time.monotonic() + seconds
    while not descendants.have_ended(0) and time.monotonic() < deadline:
        wiring.receive(0.05)


def entering(limited: limits.Limits, umask: int) -> Callable[[], None]:
    """Return the function with which a child takes on these limits and this umask before it starts."""

    def enter() -> None:
        limits.impose(limited)
        os.umask(umask)

    return enter


def _start(
    shell: Shell, command: str, folder: str, wiring: Wiring, modes: Optional[List[Any]]
) -> "subprocess.Popen[bytes]":
    def prepare() -> None:
        if modes:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            os.tcsetpgrp(0, os.getpid())
            signal.signal(signal.SIGTTOU, signal.SIG_DFL)
            termios.tcsetattr(0, termios.TCSANOW, modes)
        entering(shell.limits, shell.umask)()

    return subprocess.Popen(
        [*shell.words, *(["-i"] if modes else []), "-c", command],
        executable=shell.program,
        env={**shell.environment, **({"SSH_TTY": os.ttyname(wiring.streams[0])} if modes else {})},
        cwd=folder,
        stdin=wiring.streams[0],
        stdout=wiring.streams[1],
        stderr=wiring.streams[2],
        start_new_session=not modes,
        preexec_fn=prepare,  # noqa: PLW1509  # no thread runs here
    )


def _watch(process: "subprocess.Popen[bytes]", wiring: Wiring, deadline: float) -> List[int]:
    """Read until the shell ends. If a process waits for input first, give the line from the shell to it."""
    watched = time.monotonic()
    while process.poll() is None:
        wiring.receive(0.005)
        if time.monotonic() > deadline:
            raise TimeoutError
        if time.monotonic() - watched > WATCH_SECONDS:
            parents = descendants.below(process.pid)
            line = [pid for pid in (process.pid, *parents) if _waits_for_input(pid, wiring)][:1]
            while line and line[0] in parents:
                line.insert(0, parents[line[0]])
            if line:
                return line
            watched = time.monotonic()
    deadline = time.monotonic() + WATCH_SECONDS  # a background job may never stop printing
    while wiring.receive(0) and time.monotonic() < deadline:
        pass
    return []


def _waits_for_input(pid: int, wiring: Wiring) -> bool:
    """Look twice, as a busy process can reuse a descriptor between two of our reads of /proc."""
    if not _seems_to_wait(pid, wiring):
        return False
    time.sleep(SECOND_LOOK_SECONDS)
    return _seems_to_wait(pid, wiring)


def _seems_to_wait(pid: int, wiring: Wiring) -> bool:
    read, selects = SYSTEM_CALLS.get(os.uname().machine, (None, ()))
    number, first = [*read_text(f"/proc/{pid}/syscall").split(), "", ""][:2]
    # Where system calls cannot be seen, a shell whose line editor has started is taken to wait.
    if _edits_a_line(pid, wiring.master) and (number in selects if read and number else _bare_shell(pid)):
        return True
    is_timed_read = number in selects and first == "0x1"  # a select of descriptor 0 alone
    if number != read and not is_timed_read:
        return False
    source = f"/proc/{pid}/fd/{0 if is_timed_read else int(first, 16)}"
    try:
        return os.readlink(source) in ("/dev/tty", os.readlink(f"/proc/self/fd/{wiring.streams[0]}"))
    except OSError:
        return False


def _edits_a_line(pid: int, master: Optional[int]) -> bool:
    return (
        master is not None
        and os.tcgetpgrp(master) == pid
        and not termios.tcgetattr(master)[3] & termios.ICANON
    )


def _end_unanswered(line: Sequence[int]) -> None:
    """Stop and then kill the processes. After a trap, `read` can return, and a script would go on."""
    descendants.send(line, signal.SIGSTOP)
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        descendants.send(reversed(line), signal_number)


def _end_alone(process: "subprocess.Popen[bytes]") -> None:
    """End the shell before its children, or it would take their end for a result and go on."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(descendants.GRACE_SECONDS)
    process.kill()


def _bare_shell(pid: int) -> Optional[Shell]:
    """The process, if it is a shell that was given no command and no script."""
    try:
        program = os.readlink(f"/proc/{pid}/exe")
        variables = processes.environment_of(pid)
    except OSError:
        return None
    words = read_text(f"/proc/{pid}/cmdline").split("\0")[:-1]
    is_shell = words and os.path.basename(words[0]).lstrip("-") in SHELLS
    if not is_shell or not all(word.startswith("-") for word in words[1:]):
        return None
    umask = read_text(f"/proc/{pid}/status").partition("Umask:")[2].split()[:1] or ["022"]
    return Shell(program, words, variables, limits.parse(read_text(f"/proc/{pid}/limits")), int(umask[0], 8))
