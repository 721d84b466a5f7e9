"""A release of Nsight Systems, laid out as NVIDIA installs it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import real_tools

VERSIONS = {
    "2020.5.3": "2020.5.3.17-0256620",
    "2022.4.2": "2022.4.2.1-df9881f",
    "2023.4.4": "2023.4.4.54-234433681190v0",
    "2024.5.4": "2024.5.4.34-245434855735v0",
    "2025.1.1": "2025.1.1.0-251135540420v0",
    "2026.1.0": "2026.1.0.0-261037166530v0",
}
BEHIND_STAND_INS = "2023.4.4"
STAND_IN = """\
#!/bin/sh
case "$1" in
    --version | -v) echo "NVIDIA Nsight Systems version {version}"; exit ;;{sabotage}
esac
exec "$(dirname "$(readlink -f "$0")")/../.real/{target}/nsys" "$@"
"""


@dataclass(frozen=True)
class Nsys:
    """No Tegra build can be had. Its stand-in is a real nsys behind a script that gives the version."""

    release: str
    product: str = "nsight-systems-cli"
    arch: str = "amd64"
    tegra_target: str | None = None  # The target folder's name on a Jetson.
    writes_report: bool = True
    whole: bool = False  # Untrimmed and packed with xz, for the benchmark.

    @property
    def version(self) -> str:
        return VERSIONS.get(self.release, f"{self.release}.1-0000000")

    @property
    def prefix(self) -> str:
        return f"/opt/nvidia/{self.product}/{self.release}"

    @property
    def binaries(self) -> Path:
        if self.whole:
            return real_tools.whole_nsys(self.release)
        return real_tools.nsys(BEHIND_STAND_INS if self.tegra_target else self.release, self.arch)

    @property
    def executable(self) -> str:
        """The path of nsys below the prefix."""
        return f"{self.tegra_target or self._folder('target')}/nsys"

    @property
    def recipe(self) -> tuple:
        """All that decides what `lay_out` writes, for cache keys."""
        return self, self.binaries, Path(__file__).read_text()

    def lay_out(self, prefix: Path) -> None:
        if self.writes_report and not self.tegra_target:
            shutil.copytree(self.binaries, prefix)
        else:
            self._lay_out_stand_in(prefix)
        (prefix / "bin").mkdir()
        (prefix / "bin/nsys").symlink_to(f"../{self.executable}")

    def _lay_out_stand_in(self, prefix: Path) -> None:
        # The real nsys refuses to run under another name or from another folder.
        shutil.copytree(self.binaries, prefix / ".real")
        host = self._folder("host")
        (prefix / ("host-linux-armv8" if self.tegra_target else host)).symlink_to(f".real/{host}")
        sabotage = "" if self.writes_report else "\n    profile) exit 0 ;;"
        script = prefix / self.executable
        script.parent.mkdir()
        script.write_text(
            STAND_IN.format(version=self.version, sabotage=sabotage, target=self._folder("target"))
        )
        script.chmod(0o755)

    def _folder(self, side: str) -> str:
        [folder] = self.binaries.glob(f"{side}-*")
        return folder.name
