"""Decide which packages to install for missing program loaders (ld-linux), which a remote Nsight GUI probes
for, and for the shared libraries that the installed tools lack.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .....module_utils._provisioner.types.machine import Arch, PackageManager
from .....module_utils._provisioner.types.packages import LibraryPackage
from .....module_utils._provisioner.types.tools import Copy
from ...._common.findings import Finding, curable
from ...model.catalog import TOOLS
from ...model.plan import Outcome, Steps
from ..host import Host
from ..platforms import systems

# rpm systems have one foreign architecture only: i386 on x86_64.
RPM_I386_LOADERS: dict[PackageManager | None, str] = {"dnf": "glibc.i686", "zypper": "glibc-32bit"}
UBUNTU_X86_URL = "http://archive.ubuntu.com/ubuntu"
UBUNTU_PORTS_URL = "http://ports.ubuntu.com/ubuntu-ports"
WRONG_GUI_REMEDY = (
    'If the GUI reports "Failed to detect user mode bitness", it has probably taken this host for Arm. Use '
    "the GUI edition for x86_64 targets, or run nsys profile on the host and open the report in the GUI."
)


def decide(
    host: Host, copies: Mapping[str, Copy], sought: Mapping[str, LibraryPackage] | None = None
) -> Outcome:
    """``copies`` are the tools in use. ``sought`` has, by library, the package that this run has tried."""
    findings: list[Finding] = []
    specs: list[str] = []
    architectures = {}
    for arch in dict.fromkeys((host.arch, *host.settings.loaders)):
        loader, package = host.facts["loaders"][arch], _loader_package(host, arch)
        if loader["present"]:
            continue
        if loader["path_taken"]:
            evidence = f"{loader['path']} exists, but is no {arch} loader."
            findings += [Finding("loader_unavailable", evidence, "Remove that file, then run set-up again.")]
        elif not package:
            system = host.facts["distribution"]["name"]
            evidence = f"{system} has no package with the {arch} loader for {host.arch}."
            remedy = f"Take {arch} out of profiling_loaders for this host."
            findings.append(Finding("loader_unavailable", evidence, remedy))
        else:
            findings.append(curable("loader_missing", f"{loader['path']} is missing.", f"install {package}"))
            specs.append(package)
            if host.package_manager == "apt" and arch != host.arch:
                architectures[systems.DPKG_ARCHITECTURES[arch]] = _other_server(host, arch)

    libraries = []
    lacking = {library: name for name, copy in copies.items() for library in copy["missing_libraries"]}
    for library, name in lacking.items():
        finding = _missing_library(host, TOOLS[name].label, library, (sought or {}).get(library))
        findings.append(replace(finding, tool=name, library=library))
        if finding.change and library in host.settings.library_packages:
            specs.append(host.settings.library_packages[library])
        elif finding.change:
            libraries.append(library)

    findings += taken_for_arm(host) if {"armhf", "aarch64"} & set(host.settings.loaders) else []
    plan: Steps = {"specs": sorted(set(specs)), "libraries": libraries, "architectures": architectures}
    return Outcome(findings, plan if specs or libraries else {})


def _missing_library(host: Host, label: str, library: str, holder: LibraryPackage | None) -> Finding:
    needs = f"{label} needs {library}"
    override = "name its package in profiling_library_packages"
    if not host.installs_packages:
        remedy = f"Install the system's package that holds {library}, as set-up installs no package here."
        return Finding("tool_library_missing", f"{needs}, which is not installed.", remedy)
    if not holder:
        package = host.settings.library_packages.get(library) or f"the package that holds {library}"
        return curable("tool_library_missing", f"{needs}, which is not installed.", f"install {package}")
    if not holder["package"]:
        remedy = f"Enable a repository that has it, or {override}."
        return Finding("tool_library_missing", f"{needs}, and {holder['refusal']}.", remedy)
    why = holder["refusal"] or "the library does not load although that package is installed"
    remedy = f"Fix the cause. If another package holds it, {override}."
    evidence = f"{needs}. The package {holder['package']} holds it, but {why}."
    return Finding("tool_library_missing", evidence, remedy)


def taken_for_arm(host: Host) -> list[Finding]:
    """On x86_64, point out that Arm loaders do not help a GUI that has taken the host for Arm."""
    hint = Finding("foreign_loader_hint", "This host is x86_64, whatever loaders it has.", WRONG_GUI_REMEDY)
    return [hint] if host.arch == "x86_64" else []


def _loader_package(host: Host, arch: Arch) -> str | None:
    if host.package_manager == "apt":
        return f"libc6:{systems.DPKG_ARCHITECTURES[arch]}"
    if host.package_manager in RPM_I386_LOADERS and arch == host.arch:
        return "glibc"
    return RPM_I386_LOADERS.get(host.package_manager) if (host.arch, arch) == ("x86_64", "i386") else None


def _other_server(host: Host, arch: Arch) -> str | None:
    """Return the server with Ubuntu's packages for a foreign architecture, as Ubuntu keeps those apart."""
    if systems.family(host) != "ubuntu":
        return None
    return host.settings.ubuntu_ports_url or (UBUNTU_X86_URL if arch == "i386" else UBUNTU_PORTS_URL)
