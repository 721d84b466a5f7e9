"""A running host, whatever it runs on."""

import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .shell import BedError, wait_until
from .snapshot import LIST_FILES, LIST_PACKAGES, Snapshot


@dataclass
class Host:
    """A host reached over SSH. `variables` is its inventory entry, which a test may add settings to."""

    name: str
    variables: dict
    container: str | None = field(default=None, kw_only=True)

    def run(
        self, command: str, user: str = "root", *, check: bool = True, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[str]:
        """Run a shell command in a new session of that user."""
        done = subprocess.run(self._argv(command, user), input=stdin, capture_output=True, check=False)
        stdout, stderr = (output.decode(errors="replace") for output in (done.stdout, done.stderr))
        if check and done.returncode:
            raise BedError(f"{user}@{self.name}: {command} exited {done.returncode}\n{stdout}{stderr}")
        return subprocess.CompletedProcess(command, done.returncode, stdout, stderr)

    def type(self, line: str, user: str, seconds: float) -> str:
        """Log in on a terminal and type a line. Return what the terminal showed until it ended or hung."""
        ssh, *rest = self._argv("", user)[:-1]
        argv = ["timeout", str(seconds), ssh, "-tt", *rest]
        # A start-up file may ask a question first, and may start a second shell.
        keys = f"\n{line}\nexit\nexit\n".encode()
        done = subprocess.run(argv, input=keys, capture_output=True, check=False)
        return (done.stdout + done.stderr).decode(errors="replace")

    def log_in(self, user: str) -> subprocess.Popen[bytes]:
        """Log in on a terminal and type nothing, until the process is killed."""
        ssh, *rest = self._argv("", user)[:-1]
        argv = ["env", "TERM=xterm", ssh, "-tt", *rest]
        return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    def put(self, path: str, content: str | bytes | Path, mode: int = 0o644) -> None:
        """Write a file as root, making its folders."""
        if isinstance(content, Path):
            content = content.read_bytes()
        data = content.encode() if isinstance(content, str) else content
        self.run(f"cat | install -D --mode={mode:o} /dev/stdin {shlex.quote(path)}", stdin=data)

    def snapshot(self) -> Snapshot:
        return Snapshot.parse(self.run(LIST_FILES).stdout, self.run(LIST_PACKAGES).stdout)

    def wait_for_login(self, process: subprocess.Popen, log: Path, seconds: float) -> None:
        """Wait until the host answers, or the process that it lives in ends."""

        def answers() -> bool:
            if process.poll() is not None:
                raise BedError(f"{self.name} did not start\n{log.read_text(errors='replace')}")
            return self.run("true", "admin", check=False).returncode == 0

        wait_until(answers, f"a login on {self.name}", seconds)

    def _argv(self, command: str, user: str) -> list[str]:
        return [
            *("ssh", "-F", "none", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20"),
            *shlex.split(self.variables["ansible_ssh_common_args"]),
            *("-i", self.variables["ansible_ssh_private_key_file"]),
            *("-p", str(self.variables["ansible_port"])),
            f"{user}@{self.variables['ansible_host']}",
            command,
        ]
