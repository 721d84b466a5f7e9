"""Program loaders, and the libraries that the tools need, from real packages."""

from __future__ import annotations

import re
from collections.abc import Mapping

from . import platforms
from .findings import Finding, about, curable
from .host import Facts, Host
from .outcome import Outcome
from .tools.catalog import TOOLS

DPKG_ARCHITECTURES = {
    "x86_64": "amd64",
    "aarch64": "arm64",
    "armhf": "armhf",
    "i386": "i386",
    "ppc64le": "ppc64el",
}
# rpm systems have one foreign architecture only: i386 on x86_64.
RPM_I386_LOADERS = {"dnf": "glibc.i686", "zypper": "glibc-32bit"}
UBUNTU_X86_URL = "http://archive.ubuntu.com/ubuntu"
UBUNTU_PORTS_URL = "http://ports.ubuntu.com/ubuntu-ports"
# What ldd lists for the tools in Debian 11 to 13, and what NVIDIA's manuals name.
# Where a package was renamed for 64-bit time, its successor provides the old name.
APT_LIBRARIES = {
    "libelf.so.1": "libelf1",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libnspr4.so": "libnspr4",
    "libnss3.so": "libnss3",
    "libnssutil3.so": "libnss3",
    "libsmime3.so": "libnss3",
    "libgcc_s.so.1": "libgcc-s1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libnuma.so.1": "libnuma1",
    "libpfm.so.4": "libpfm4",
    "libssh.so": "libssh-4",
    "libssh.so.4": "libssh-4",
    "libstdc++.so.6": "libstdc++6",
    "libz.so.1": "zlib1g",
}
# These are packaged as Debian Policy 8.1 says: under the library's name and version.
NAMED_BY_POLICY = re.compile(
    r"(lib(?:xcb[\w-]*|xkb[\w-]+|X[\w-]+|OpenGL|E?GLX?|ICE|SM|fontconfig|freetype|dbus-1|zstd"
    r"|tinfo|ncursesw?|gmp|expat|crypt))\.so\.(\d+)"
)
CASE_A_REMEDY = (
    'If the GUI reports "Failed to detect user mode bitness", it has probably taken this host for Arm. Use '
    "the GUI edition for x86_64 targets, or run nsys profile on the host and open the report in the GUI."
)


def decide(host: Host, copies: Mapping[str, Facts]) -> Outcome:
    """``copies`` are the tools in use, by name."""
    findings: list[Finding] = []
    specs: list[str] = []
    architectures = {}
    for arch in dict.fromkeys((host.arch, *host.settings.loaders)):
        loader = host.facts["loaders"][arch]
        if loader["present"]:
            continue
        package = _loader_package(host, arch)
        if loader["path_taken"] or not package:
            findings.append(_loader_unavailable(host, arch, loader))
            continue
        findings.append(curable("loader_missing", f"{loader['path']} is missing.", f"install {package}"))
        specs.append(package)
        if host.package_manager == "apt" and arch != host.arch:
            architectures[DPKG_ARCHITECTURES[arch]] = _other_server(host, arch)

    lacking = {library: name for name, copy in copies.items() for library in copy["missing_libraries"]}
    for library, name in lacking.items():
        evidence = f"{TOOLS[name].label} needs {library}, which is not installed."
        package = _library_package(host, library)
        if package:
            findings += about(name, [curable("tool_library_missing", evidence, f"install {package}")])
            specs.append(package)
        else:
            findings.append(
                Finding(
                    "tool_library_missing",
                    evidence,
                    "Name its package in profiling_library_packages.",
                    tool=name,
                )
            )

    findings += taken_for_arm(host) if {"armhf", "aarch64"} & set(host.settings.loaders) else []
    return Outcome(findings, {"specs": sorted(set(specs)), "architectures": architectures} if specs else {})


def taken_for_arm(host: Host) -> list[Finding]:
    hint = Finding("foreign_loader_hint", "This host is x86_64, whatever loaders it has.", CASE_A_REMEDY)
    return [hint] if host.arch == "x86_64" else []


def _loader_package(host: Host, arch: str) -> str | None:
    if host.package_manager == "apt":
        return f"libc6:{DPKG_ARCHITECTURES[arch]}"
    if host.package_manager and arch == host.arch:
        return "glibc"
    return (
        RPM_I386_LOADERS.get(host.package_manager or "") if (host.arch, arch) == ("x86_64", "i386") else None
    )


def _loader_unavailable(host: Host, arch: str, loader: Facts) -> Finding:
    if loader["path_taken"]:
        evidence = f"{loader['path']} exists, but is no {arch} loader."
        return Finding("loader_unavailable", evidence, "Remove that file, then run set-up again.")
    evidence = f"{host.facts['distribution']['name']} has no package with the {arch} loader for {host.arch}."
    return Finding("loader_unavailable", evidence, f"Take {arch} out of profiling_loaders for this host.")


def _other_server(host: Host, arch: str) -> str | None:
    if platforms.family(host) != "ubuntu":
        return None
    return host.settings.ubuntu_ports_url or (UBUNTU_X86_URL if arch == "i386" else UBUNTU_PORTS_URL)


def _library_package(host: Host, library: str) -> str | None:
    if library in host.settings.library_packages:
        return host.settings.library_packages[library]
    if host.package_manager == "apt":
        return APT_LIBRARIES.get(library) or _named_by_policy(library)
    return f"{library}()(64bit)" if host.package_manager else None


def _named_by_policy(library: str) -> str | None:
    found = NAMED_BY_POLICY.fullmatch(library)
    if not found:
        return None
    name, version = found.group(1).lower(), found.group(2)
    return f"{name}-{version}" if name[-1].isdigit() else name + version
