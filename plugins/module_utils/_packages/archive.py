"""The back end for nsys as a tar archive or a ``.run`` installer, which no package manager tracks."""

import os
import shutil
import stat
from pathlib import Path
from typing import Dict, List, Sequence

from .. import _commands
from .._errors import BadFile, Failure
from .._host import elf, nsys, system
from .._state.ledger import Ledger
from .manager import INSTALL_SECONDS, Access, Change, Manager, Offer, Source

PREFIX = Path("/opt/nvidia/nsight-systems")
NAME = "nsight-systems"


class Archive(Manager):
    """A spec is the folder to install to."""

    ledger_kind = "tree"

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        self._offers: Dict[str, Offer] = {}
        self._trees: Dict[str, Path] = {}

    def refresh(self) -> None:
        for number, path in enumerate(self.source.files):
            # Closed to others until its owner and modes are set right.
            unpacked = self.folder / str(number) / "tree"
            unpacked.parent.mkdir(0o700)
            unpacked.mkdir()
            _unpack(path, unpacked)
            self._examine(os.path.basename(path), unpacked)

    def _examine(self, file_name: str, unpacked: Path) -> None:
        headers = {path: elf.identify(path) for path in sorted(unpacked.glob("**/target-linux-*/nsys"))}
        arch = system.userland().arch
        if not headers:
            raise BadFile(f"{file_name} holds no target-linux-*/nsys")
        ours = [path for path, header in headers.items() if header and header.arch == arch]
        if not ours:
            found = sorted({header.arch for header in headers.values() if header}) or [
                "no known architecture"
            ]
            raise BadFile(f"{file_name} is for {', '.join(found)}, and this host is {arch}")
        answer = nsys.ask_version(str(ours[0]))
        if not answer["version"]:
            raise BadFile(f"the nsys in {file_name} does not run here: {answer['error']}")
        spec = str(PREFIX / ".".join(answer["version"].split(".")[:3]))
        builds = [str(nsys.build_of(str(path))) for path in ours]
        self._offers[spec] = Offer(NAME, answer["version"], spec, file_name, builds)
        self._trees[spec] = ours[0].parent.parent

    def offers(self, prefix: str) -> List[Offer]:
        return list(self._offers.values()) if NAME.startswith(prefix) else []

    def simulate(self, specs: Sequence[str]) -> List[Change]:
        for spec in specs:
            if os.path.lexists(spec):
                raise Failure(f"{spec} exists already and holds no usable nsys; move it away")
        return [Change(spec, None, self._offers[spec].version) for spec in specs]

    def install(self, specs: Sequence[str], ledger: Ledger) -> None:
        ledger.make_folders(PREFIX)
        for spec in specs:
            # The last step is a rename, so a run that is cut off leaves no half copy under the real name.
            staged = PREFIX / ".gpulab-profiling-partial"
            shutil.rmtree(str(staged), ignore_errors=True)
            shutil.move(str(self._trees[spec]), str(staged))
            staged.rename(spec)

    def download(self, specs: Sequence[str], destination: Path) -> None:
        """Nothing: an archive has no dependencies to fetch."""


def _unpack(path: str, destination: Path) -> None:
    if path.endswith(".run"):
        # makeself's own options: unpack, and skip the installer, which would choose its own folder.
        command = ["sh", path, "--accept", "--quiet", "--noexec", "--target", str(destination)]
    else:
        command = ["tar", "--extract", "--file", path, "--directory", str(destination)]
    output = _commands.run(command, INSTALL_SECONDS)
    if output.status != 0:
        name = os.path.basename(path)
        raise BadFile(f"{name} cannot be unpacked: {output.problem.replace(path, name)}")
    for item in (destination, *destination.glob("**/*")):
        # The packer's user id may be anybody's here, and its umask may shut users out.
        os.lchown(str(item), os.geteuid(), os.getegid())
        if not item.is_symlink():
            item.chmod(0o755 if item.stat().st_mode & stat.S_IXUSR else 0o644)
