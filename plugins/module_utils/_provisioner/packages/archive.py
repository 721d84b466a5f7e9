"""Install an Nsight tool from a file of NVIDIA's, by unpacking it below /opt/nvidia or a shared folder."""

import filecmp
import os
import re
import shutil
import stat
import tempfile
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..._common import commands, elf
from ..._common.catalog import LAYOUTS, Product, ToolName
from ..._common.errors import BadFile, Failure
from ..readers import package_integrity, system, tools
from ..readers.shared_folder import VENDOR_FOLDER, Folders
from ..state.ledger import Entry, Ledger, tree_fingerprint
from . import rpm_files
from .manager import INSTALL_SECONDS, PARTIAL, Access, Change, Manager, Offer, Source

# Nsight Compute and Nsight Graphics hold a copy of nsys too, so that is looked for last.
PRODUCTS = [(name, layout.product) for name, layout in list(LAYOUTS.items())[::-1] if layout.product]


class Unpacked(NamedTuple):
    tool: ToolName
    product: Product
    programs: List[Path]  # the tool's program in each build for this machine
    root: Path

    @property
    def top(self) -> Path:
        return self.programs[0].parents[self.product.program.count("/")]


class Archive(Manager):
    """Offers archives as if they were packages. A spec, which names what to install, is the target folder."""

    ledger_kind = "tree"

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        shared = Folders.here(source.install_dir) if source.install_dir else None
        self.vendor_folder = Path(shared.releases if shared else VENDOR_FOLDER)
        self.ledger = Ledger(shared.state) if shared else Ledger()
        self.versions: Dict[str, str] = {}
        self.trees: Dict[str, Path] = {}

    def refresh(self) -> None:
        for path in self.source.files:
            file_name = os.path.basename(path)
            held = self.unpacked(path, file_name)
            version, product = _version(held.tool, held.programs[0], file_name, held.root), held.product
            spec = str(self.vendor_folder / product.name / ".".join(version.split(".")[:3]))
            builds = list(filter(None, map(tools.build_of, map(str, held.programs))))
            lacks_gui = held.tool == "nsys" and not any(held.top.glob("host-linux-*/nsys-ui"))
            name = f"{product.name}-cli" if lacks_gui else product.name
            self.file_offers.append(Offer(name, version, spec, file_name, builds))
            self.versions[spec], self.trees[spec] = version, held.top

    def unpacked(self, path: str, name: str) -> Unpacked:
        """Unpack a file, and find which tool it holds."""
        # The folder above is closed to others, as the owner and modes are not yet set right.
        root = Path(tempfile.mkdtemp(dir=str(self.folder)), "tree")
        root.mkdir()
        _unpack(path, root)
        for tool, product in PRODUCTS:
            programs = sorted(root.glob(f"**/{product.program}"))
            if programs:
                return Unpacked(tool, product, _for_this_machine(name, programs), root)
        raise BadFile(f"{name} holds none of {', '.join(product.program for _tool, product in PRODUCTS)}")

    def simulate(self, specs: Sequence[str]) -> List[Change]:
        ours = {entry["name"]: entry["after"] for entry in self.ledger.entries(self.ledger_kind)}
        there = [spec for spec in specs if os.path.lexists(spec)]
        for spec in there:
            if ours.get(spec) != self.versions[spec] or os.path.islink(spec):
                raise Failure(
                    f"{spec} exists already, and set-up did not put this release there; move it away"
                )
        return [
            Change(spec, ours[spec] if spec in there else None, self.versions[spec])
            for spec in specs
            if spec not in there or self.is_damaged(spec)
        ]

    def is_damaged(self, spec: str) -> bool:
        return bool(self._damaged(spec))

    def _damaged(self, spec: str) -> List[str]:
        """List the installed programs and libraries that differ from the archive's, by relative path."""
        tree = self.trees[spec]
        files = [str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()]
        programs = [file for file in files if package_integrity.is_program(f"/{file}")]
        _same, different, missing = filecmp.cmpfiles(str(tree), spec, programs, shallow=False)
        return different + missing

    def _repair(self, spec: str) -> None:
        """Replace the damaged files only, so that whatever else somebody has put in the folder stays."""
        for file in self._damaged(spec):
            staged = Path(spec, file).with_name(PARTIAL)
            staged.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(str(self.trees[spec] / file), str(staged), follow_symlinks=False)
            staged.replace(Path(spec, file))

    def install(self, specs: Sequence[str], ledger: Ledger) -> None:
        for spec in specs:
            if os.path.lexists(spec):
                self._repair(spec)
                continue
            ledger.make_folders(Path(spec).parent)
            # The last step is a rename, so a run that is cut off leaves no half copy under the real name.
            staged = Path(spec).with_name(PARTIAL)
            shutil.rmtree(str(staged), ignore_errors=True)
            shutil.move(str(self.trees[spec]), str(staged))
            ledger.record(Entry("tree", spec, None, self.versions[spec], {"stamp": tree_fingerprint(staged)}))
            staged.rename(spec)

    def reinstall(self, packages: Sequence[Change], ledger: Ledger) -> None:
        """Nothing: an archive is no package, and ``install`` repairs its folder."""

    def library_packages(self, libraries: Sequence[str]) -> Dict[str, str]:
        return {}

    def download(self, specs: Sequence[str], destination: Path) -> None:
        """Nothing: an archive has no dependencies to fetch."""


def _for_this_machine(file_name: str, programs: List[Path]) -> List[Path]:
    headers, arch = {path: elf.identify(path) for path in programs}, system.userland().arch
    ours = [path for path, header in headers.items() if header and header.arch == arch]
    if not ours:
        found = ", ".join(sorted({header.arch for header in headers.values() if header}))
        raise BadFile(f"{file_name} is for {found or 'no known architecture'}, and this host is {arch}")
    return ours


def _version(tool: ToolName, program: Path, file_name: str, unpacked: Path) -> str:
    """Ask the program for its release, or else read that from the names of its folder and archive."""
    pattern = LAYOUTS[tool].version
    answer = tools.ask_version(str(program), pattern) if pattern else {}
    error: Optional[str] = answer.get("error")
    # A program that only lacks a library is welcome: set-up installs that next.
    if error and "cannot open shared object file" not in error:
        raise BadFile(f"the {program.name} in {file_name} does not run here: {error}")
    named = re.search(r"20\d\d(?:\.\d+){2,}", f"{program.relative_to(unpacked)} {file_name}")
    version = answer.get("version") or (named and named.group())
    if not version:
        raise BadFile(f"the release in {file_name} is unknown; give the file NVIDIA's name, which holds it")
    return version


def _unpack(path: str, destination: Path) -> None:
    if path.endswith(".rpm"):
        rpm_files.check_digests(path)
        rpm_files.extract(Path(path), destination)
    else:
        output = commands.run(_unpacking(path, destination), INSTALL_SECONDS)
        if output.status != 0:
            name = os.path.basename(path)
            raise BadFile(f"{name} cannot be unpacked: {output.problem.replace(path, name)}")
    for item in (destination, *destination.glob("**/*")):
        # The packer's user id may be anybody's here, and its umask may shut users out.
        os.lchown(str(item), os.geteuid(), os.getegid())
        if not item.is_symlink():
            item.chmod(0o755 if item.stat().st_mode & stat.S_IXUSR else 0o644)


def _unpacking(path: str, destination: Path) -> List[str]:
    if path.endswith(".deb"):
        return ["dpkg-deb", "--extract", path, str(destination)]
    if path.endswith(".run"):
        # makeself's own options: unpack, and skip the installer, which would choose its own folder.
        # An older makeself, such as Nsight Compute's, refuses --accept, and shows no licence to accept.
        usage = commands.run(["sh", path, "--help"])
        accept = ["--accept"] if "--accept" in usage.stdout + usage.stderr else []
        return ["sh", path, *accept, "--quiet", "--noexec", "--target", str(destination)]
    return ["tar", "--extract", "--file", path, "--directory", str(destination)]
