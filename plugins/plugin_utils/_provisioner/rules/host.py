"""A read-only view of one host for the code that decides what to change: the facts gathered from it, its
settings, and what follows from both, such as its GPU generations and which copy of a tool is on PATH.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from ....module_utils._common.shells import in_turn
from ....module_utils._provisioner.readers.tools import COMMAND_FOLDERS
from ....module_utils._provisioner.types.cluster import SharedFolder
from ....module_utils._provisioner.types.facts import Facts
from ....module_utils._provisioner.types.machine import Arch, PackageManager, Platform
from ....module_utils._provisioner.types.tools import Copy, Lookup
from ..._common.release import Release, numbers
from ..model import gpus
from ..model.release_rule import Hardware
from ..model.tool import Tool
from ..settings.schema import Settings

# From this L4T on, Jetson takes the same build of nsys as Arm servers do.
FIRST_L4T_WITH_SERVER_BUILD = (38,)
# The CUDA of each driver series, for a driver that did not report its own (CUDA's release notes).
CUDA_OF_DRIVER = {
    410: "10.0", 418: "10.1", 440: "10.2", 450: "11.0", 460: "11.2", 470: "11.4", 510: "11.6",
    515: "11.7", 520: "11.8", 525: "12.0", 535: "12.2", 545: "12.3", 550: "12.4", 555: "12.5",
    560: "12.6", 570: "12.8", 575: "12.9", 580: "13.0", 590: "13.1", 595: "13.2",
}  # fmt: skip


@dataclass(frozen=True)
class InstalledTool:
    """The copies of one tool on a host, and where its commands lead."""

    copies: list[Copy]
    by_user: Mapping[str, Lookup]
    commands: Mapping[str, str | None]
    launchers: Mapping[str, str]
    closed_folder: str | None
    default: str | None  # the copy that the system's own PATH, or its loader, leads to
    for_user: str | None  # the copy on the PATH of the user as whom the tools are tested
    modules: Mapping[str, str]  # for each copy that one of the site's modules provides, that module

    def copy(self, path: str | None) -> Copy | None:
        return next((copy for copy in self.copies if copy["path"] == path), None)

    @property
    def proved(self) -> Copy | None:
        """The copy that the tool's test runs."""
        return self.copy(self.for_user or self.default)


@dataclass(frozen=True)
class Host:
    facts: Facts
    settings: Settings

    @property
    def platform(self) -> Platform:
        return self.facts["platform"]

    @property
    def arch(self) -> Arch:
        return cast(Arch, self.platform["arch"])  # any other is refused before the rules see it

    @property
    def package_manager(self) -> PackageManager | None:
        return self.facts["system"]["package_manager"]

    @property
    def folder(self) -> SharedFolder | None:
        """The folder that holds the tools, if they are not among the system's."""
        return self.facts["shared_folder"]

    @property
    def installs_packages(self) -> bool:
        """Whether set-up uses the host's package manager. If not, it unpacks the tools."""
        return self.package_manager not in (None, "rpm") and not self.folder

    def shell_setup(self, user: str) -> str | None:
        """Return what to run in the user's shell to get the tools: the site's commands, then any loading."""
        modules = self.facts["modules"].get(user)
        return in_turn(self.settings.shell_setup, modules["setup"] if modules else None)

    @property
    def user_names(self) -> list[str]:
        """Every listed user who exists."""
        return self.with_alike(user["name"] for user in self.facts["users"])

    def with_alike(self, inspected: Iterable[str]) -> list[str]:
        """Add to these users the others of their kinds, for whom they stand."""
        return [name for user in inspected for name in (user, *self.facts["alike"].get(user, ()))]

    @property
    def is_tegra(self) -> bool:
        return self.facts["platform"]["kind"] in ("jetson", "driveos")

    @property
    def needs_tegra_build(self) -> bool:
        platform = self.platform
        unified = platform["kind"] == "jetson" and numbers(platform["l4t"]) >= FIRST_L4T_WITH_SERVER_BUILD
        return self.is_tegra and not unified

    @property
    def in_chroot(self) -> bool:
        """Whether this is an image being built, whose running kernel, driver and GPUs are the builder's."""
        return bool(self.platform["chroot"] if self.settings.chroot == "auto" else self.settings.chroot)

    @property
    def in_container(self) -> bool:
        """Whether this is a container. An image being built in one is not, as it will boot its own kernel."""
        return bool(self.facts["platform"]["container"]) and not self.in_chroot

    @property
    def gpu_generations(self) -> set[str]:
        if self.settings.gpu or self.in_chroot:
            return set(self.settings.gpu)
        found = [*map(gpus.generation, self.facts["gpus"]), gpus.TEGRA.get(self.platform["soc"] or "")]
        return {generation for generation in found if generation}

    @property
    def gpu_chips(self) -> list[tuple[str, ...]]:
        """For each kind of GPU, the chips that it may be; left out where that cannot be told."""
        found = [] if self.settings.gpu or self.in_chroot else map(gpus.chips, self.facts["gpus"])
        return [names for names in dict.fromkeys(found) if names is not None]

    @property
    def driver_version(self) -> str | None:
        return None if self.in_chroot or self.is_tegra else self.facts["driver"]["version"]

    @property
    def driver_series(self) -> int:
        """The driver's major version, such as 535; 0 without a driver."""
        return next(iter(numbers(self.driver_version)), 0)

    @property
    def driver_cuda(self) -> Release | None:
        """The newest CUDA that the driver was built for."""
        series = self.driver_series
        by_table = [cuda for first, cuda in CUDA_OF_DRIVER.items() if first <= series <= max(CUDA_OF_DRIVER)]
        known = (self.facts["driver"]["cuda"] if series else None) or next(reversed(by_table), None)
        return Release.of_cuda(known) if known else None

    @property
    def cuda(self) -> Release | None:
        toolkit = self.facts["cuda"]
        return Release.of_cuda(toolkit["version"]) if toolkit and toolkit["version"] else None

    @property
    def hardware(self) -> Hardware:
        glibc = numbers(self.facts["system"]["glibc"])
        gpu = self.gpu_generations, self.gpu_chips, self.driver_series, self.driver_cuda
        return Hardware(self.arch, self.is_tegra, glibc, *gpu, self.cuda)

    def tool(self, tool: Tool) -> InstalledTool:
        found = self.facts["tools"][tool.name]
        if tool.commands:
            on_path = [found["commands"][f"{folder}/{tool.commands[0]}"] for folder in COMMAND_FOLDERS]
        else:
            on_path = [path for name, path in sorted(self.facts["libraries"].items()) if tool.name in name]
        if self.folder:
            on_path = [self.folder["defaults"].get(tool.commands[0])] if tool.commands else []
        lookup = found["by_user"].get(self.facts["prover"]["name"], {})
        for_user = lookup.get("present", lookup.get("terminal", lookup.get("login", lookup.get("site"))))
        default = next(filter(None, on_path), None)
        typed = for_user["real_path"] if for_user else None
        return InstalledTool(**found, default=default, for_user=typed, modules=dict(self._site_modules(tool)))

    def _site_modules(self, tool: Tool) -> Iterator[tuple[str, str]]:
        for user, lookup in self.facts["tools"][tool.name]["by_user"].items() if not self.folder else ():
            modules, found = self.facts["modules"].get(user), lookup.get("present") or lookup.get("site")
            if modules and found and tool.commands[0] in modules["providers"]:
                yield found["real_path"], modules["providers"][tool.commands[0]]
