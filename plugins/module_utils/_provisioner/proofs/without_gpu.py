"""Test, as the user, what needs no GPU: the GUIs, launcher scripts, VS Code, and access for a remote GUI."""

import contextlib
import os
import socket
import subprocess
import threading
from typing import Dict, List

from ..._common import commands, elf, launcher_script, shells
from ..._common.catalog import LAYOUTS, ToolName
from ..._common.errors import Failure, required
from ..readers import homes, libraries, tools
from ..types.measurements import Measured
from .request import Request

# SSH_FXP_INIT for version 3, and the type of its answer (draft-ietf-secsh-filexfer-02).
SFTP_INIT = b"\0\0\0\5\1\0\0\0\3"
SFTP_VERSION = b"\2"
NETWORK_SECONDS = 10


def gui(name: ToolName, request: Request) -> Measured:
    """Check with ldd that every library and symbol of the GUI resolves, which needs no display."""
    layout, session = LAYOUTS[name], request.in_session()
    path = str(launcher_script.resolve(session.require(layout.commands[0], request.program)))
    programs = tools.programs_of(layout, path)
    environment = commands.with_library_path(session.environment, tools.bundled_folders(layout, programs))
    linked = [libraries.link(program, environment, symbols=True) for program in programs]
    return {"program": path, **_summarize(linked)}


def resolves(measured: Measured) -> bool:
    return bool(measured["libraries"]) and not measured["missing"] and not measured["undefined"]


def _summarize(linked: List[libraries.Linkage]) -> Measured:
    return {
        "libraries": len({name for linkage in linked for name in linkage.loaded}),
        "missing": sorted({name for linkage in linked for name in linkage.missing}),
        "undefined": sorted({symbol for linkage in linked for symbol in linkage.undefined}),
    }


def launcher(request: Request) -> Measured:
    """Run a launcher script so that the loader binds its program's symbols, but stops before ``main``."""
    path, environment = str(request.program), request.in_session().environment
    program, text = launcher_script.resolve(path), launcher_script.read(path)
    if not program or not text or not elf.identify(program):
        raise Failure(f"{path} does not lead to a compiled program")
    # Set from within the script, or the loader would stop at /bin/sh.
    tracing = 'export LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1; . "$0"'
    output = commands.run(["/bin/sh", "-c", tracing, path], request.timeout, environment)
    return {"program": program, **_summarize([libraries.parse_ldd(output.stdout + output.stderr)])}


def vscode(request: Request) -> Measured:
    """Check that each VS Code lists NVIDIA's extension, and that the project's files and programs exist."""
    home, environment = request.account.pw_dir, request.in_session().environment
    listings = {
        editor["command"]: commands.run(
            [editor["command"], "--extensions-dir", editor["extensions"], "--list-extensions"],
            request.timeout,
            environment,
        )
        for editor in homes.editors(home)
    }
    files = homes.project_files(home, str(request.path)).values()
    programs = {program: exists for file in files for program, exists in file["programs"].items()}
    return {
        "editors": {
            command: homes.EXTENSION in out.stdout.lower().split() for command, out in listings.items()
        },
        "paths": len(programs),
        "absent": [file["path"] for file in files if not file["sha256"]]
        + [program for program, exists in programs.items() if not exists],
    }


def remote_target(request: Request) -> Measured:
    """Check that nc and SFTP, which a GUI on another machine uses over SSH, both work."""
    session = shells.session(request.account, "ssh" if request.shell in shells.PERSONAL else "site_ssh")
    session = session.for_tools()
    return {"nc": _nc_carries_data(session.environment), "sftp": _sftp_answers(request, session)}


def _nc_carries_data(environment: Dict[str, str]) -> bool:
    token = os.urandom(8).hex()
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(1)

        def greet() -> None:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                connection.sendall(token.encode())

        threading.Thread(target=greet, daemon=True).start()
        # Its input stays open for a moment, as some builds hang up at the end of it.
        script = f"sleep 1 | nc 127.0.0.1 {listener.getsockname()[1]}"
        return token in commands.run(["/bin/sh", "-c", script], NETWORK_SECONDS, environment).stdout


def _sftp_answers(request: Request, session: shells.Session) -> bool:
    """Greet the SFTP server. sshd starts it through a shell, so a start-up file's output spoils it."""
    if not request.path or request.path.startswith("internal-sftp"):
        return bool(request.path)
    argv = ["/bin/sh", "-c", f"exec {request.path}"]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=session.environment, bufsize=0
    ) as server:
        limit = threading.Timer(shells.SHELL_SECONDS, server.kill)
        limit.start()
        with contextlib.suppress(BrokenPipeError):
            required(server.stdin).write(SFTP_INIT)
        answer = required(server.stdout).read(5) or b""
        limit.cancel()
        server.kill()
    return not session.noise and answer[:2] == b"\0\0" and answer[4:] == SFTP_VERSION
