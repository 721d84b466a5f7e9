"""Take an Nsight tool from a signed repository, and unpack its package in place of installing it.

The package's scripts do not run, and its dependencies are not installed. A tool's proof shows what it lacks.
"""

import re
import tempfile
from pathlib import Path
from typing import Dict, List, Sequence, Union

from ..._common.errors import SourceUnavailable
from ..readers.system import package_manager
from ..state.ledger import Ledger, tree_fingerprint
from .apt import Apt
from .archive import Archive
from .manager import Access, Change, Offer, Source
from .rpm_repository import RpmRepository
from .versions import build_number

# NVIDIA's packages of one release. A bare name is a metapackage, which holds no files.
VERSIONED = re.compile(r"(nsight-[a-z-]+)-(20\d\d(?:\.\d+)+)")


class UnpackedPackages(Archive):
    """An archive's way of installing, with a download for each release when it is first needed."""

    def __init__(self, source: Source, access: Access, folder: Path) -> None:
        super().__init__(source, access, folder)
        kind = Apt if package_manager() == "apt" else RpmRepository
        self._repository: Union[Apt, RpmRepository] = kind(source, access, folder)
        self._packages: Dict[str, Offer] = {}  # by the folder that each unpacks to

    def refresh(self) -> None:
        self._repository.refresh()
        for offer in sorted(self._repository.offers("nsight-"), key=lambda one: build_number(one.version)):
            named = VERSIONED.fullmatch(offer.name)
            if named:
                self._packages[str(self.vendor_folder.joinpath(*named.groups()))] = offer
        self.file_offers = [offer._replace(spec=spec) for spec, offer in self._packages.items()]
        self.versions = {spec: Path(spec).name for spec in self._packages}

    def simulate(self, specs: Sequence[str]) -> List[Change]:
        for spec in set(specs) - set(self._packages):
            raise SourceUnavailable(f"{self.source.url} no longer has the package for {spec}")
        return super().simulate(specs)

    def is_damaged(self, spec: str) -> bool:
        """Go by the ledger, as comparing the files themselves would take a download."""
        stamps = {entry["name"]: entry["details"]["stamp"] for entry in self.ledger.entries("tree")}
        return tree_fingerprint(Path(spec)) != stamps[spec]

    def install(self, specs: Sequence[str], ledger: Ledger) -> None:
        for spec in specs:
            download = Path(tempfile.mkdtemp(dir=str(self.folder)))
            download.chmod(0o755)  # apt downloads as the user _apt
            package = self._repository.fetch(self._packages[spec].spec, download)
            self.trees[spec] = self.unpacked(str(package), self._packages[spec].name).top
            package.unlink()
        super().install(specs, ledger)
