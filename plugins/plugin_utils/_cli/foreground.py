"""Connect the user's terminal and signals to a captured program, which runs in a session of its own.

nsys starts a program in a new session, where the user's terminal cannot be its controlling one. The program
keeps that terminal as its input and output. This process stays in the shell's foreground and gives it the
rest: the terminal's signals, and a /dev/tty for password prompts. The capture runs in a child, the worker,
so that it can still save the recording after this process has been killed.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import resource
import select
import signal
import termios
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ...module_utils._profiler.record import supervision

PR_SET_PDEATHSIG = 1
TURN_SECONDS = 0.05
OUTPUT_MODES, LOCAL_MODES, CHARACTERS = 1, 3, 6  # in termios's list
EXTPROC = 0o200000  # the local mode in which a terminal leaves editing and echoing to its other end


def run(work: Callable[[str | None], int]) -> int:
    """Run ``work`` in the worker, and end as it ends. Its status is below zero for a signal.

    It gets the path of a pseudo-terminal for the program, if the user has a terminal.
    """
    relayed = {*supervision.ENDING_SIGNALS, *supervision.OTHER_SIGNALS}
    with _relay() as relay:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, relayed)
        worker = os.fork()
        if not worker:
            _as_worker(work, relay, before)
        with supervision.handling_signals(lambda number: _pass_on(worker, number)):
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
            while True:
                has_ended, status = os.waitpid(worker, os.WNOHANG if relay else 0)
                if has_ended:
                    break
                if relay:
                    relay.serve()
            signal.pthread_sigmask(signal.SIG_BLOCK, relayed)
    if os.WIFSIGNALED(status):
        _die_of(os.WTERMSIG(status))
    return os.WEXITSTATUS(status)


def _as_worker(work: Callable[[str | None], int], relay: Relay | None, mask: set[int]) -> NoReturn:
    status = 125
    try:
        os.setsid()
        if relay:
            relay.close()
        with supervision.handling_signals(supervision.cancel):
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(supervision.KILLED), 0, 0, 0)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            status = work(relay.path if relay else None)
    except supervision.Cancelled as cancelled:
        status = -cancelled.number
    except Exception:
        traceback.print_exc()
    finally:
        if status < 0:
            _die_of(-status)
        os._exit(abs(status))


def _pass_on(worker: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(worker, number)
    if number == signal.SIGTSTP:
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        os.kill(worker, signal.SIGCONT)  # also where no shell has let this process stop


def _die_of(number: int) -> None:
    """End this process by a signal, as a shell ends a loop only then. The program has dumped its own core."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)


@contextlib.contextmanager
def _relay() -> Iterator[Relay | None]:
    try:
        relay = Relay()
    except (OSError, termios.error):  # this process has no terminal either
        yield None
        return
    try:
        yield relay
    finally:
        relay.serve()
        relay.release()
        relay.close()


class Relay:
    """Joins the user's terminal to a pseudo-terminal, but only while a program holds that one open.

    At all other times nothing reads the user's terminal, so what is typed goes where it would have gone.
    """

    def __init__(self) -> None:
        self._screen = os.open("/dev/tty", os.O_WRONLY)
        self._keys = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
        self._master, slave = os.openpty()
        self.path = os.ttyname(slave)
        modes = termios.tcgetattr(self._keys)
        modes[OUTPUT_MODES] &= ~termios.OPOST  # the user's terminal does that
        modes[LOCAL_MODES] |= EXTPROC
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        os.close(slave)
        self._as_found = termios.tcgetattr(self._master)
        self._users_modes: list[Any] | None = None  # while the program's stand in their place
        self._was_open = False

    def serve(self) -> None:
        """Pass on what the program has written or the user has typed, waiting one short turn at most."""
        with contextlib.suppress(OSError, termios.error):  # the user's terminal may have hung up
            size = fcntl.ioctl(self._screen, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, size)
            poll = select.poll()
            poll.register(self._master, select.POLLIN)
            events = sum(event for _descriptor, event in poll.poll(0))
            # Every bash opens /dev/tty for a moment, and wants no input from it.
            is_open = not events & select.POLLHUP
            wants_input, self._was_open = is_open and self._was_open, is_open
            self._mirror(termios.tcgetattr(self._master) if is_open else self._as_found)
            if events & select.POLLIN:
                os.write(self._screen, os.read(self._master, 65536))
                return
            if wants_input:
                if select.select([self._keys, self._master], [], [], TURN_SECONDS)[0] == [self._keys]:
                    os.write(
                        self._master, os.read(self._keys, 4096) or self._as_found[CHARACTERS][termios.VEOF]
                    )
                return
        time.sleep(TURN_SECONDS)

    def _mirror(self, wanted: list[Any]) -> None:
        """Give the user's terminal the modes that the program has set, such as no echo for a password."""
        if wanted == self._as_found:
            self.release()
            return
        self._users_modes = self._users_modes or termios.tcgetattr(self._keys)
        wanted[OUTPUT_MODES] = self._users_modes[OUTPUT_MODES]
        wanted[LOCAL_MODES] &= ~EXTPROC
        termios.tcsetattr(self._keys, termios.TCSANOW, wanted)

    def release(self) -> None:
        modes, self._users_modes = self._users_modes, None
        if modes:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(self._keys, termios.TCSANOW, modes)

    def close(self) -> None:
        for descriptor in (self._master, self._screen, self._keys):
            os.close(descriptor)
