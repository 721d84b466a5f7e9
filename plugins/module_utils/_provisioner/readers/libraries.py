"""Ask ldd and ldconfig about shared libraries: which a program loads or lacks, and where CUDA's are."""

import ctypes
import os
import pwd
import re
from typing import Dict, List, NamedTuple, Sequence

from ..._common import as_user, commands
from ..._common.files import cache_key
from ..types.tools import LauncherFacts

LDD_SECONDS = 30
LOAD_SECONDS = 15
LDCONFIG_SECONDS = 120
CUPTI_LINKS = "/usr/local/lib/gpulab-profiling/cupti"
# It sorts before the toolkits' own files, so that the plain libcupti.so is the chosen one.
CUPTI_CONFIGURATION = "/etc/ld.so.conf.d/00-gpulab-profiling-cupti.conf"
# The driver's are never ours to install, and are absent wherever there is no GPU.
DRIVER_LIBRARY = re.compile(r"libcuda\.so|libnvidia-")
CACHED = re.compile(r"^\s*(lib(?:cupti|cuda|cudadebugger)\.so\S*) \(.*?64.*?\) => (.+)$", re.MULTILINE)
MAX_SYMBOLS = 5


class Linkage(NamedTuple):
    loaded: Dict[str, str]  # the file that each library's name led to
    missing: List[str]
    undefined: List[str]  # symbols and symbol versions


def link(program: str, environment: Dict[str, str], *, symbols: bool = False) -> Linkage:
    """Run ldd on the program. The loader may run the program's code, so call this as an ordinary user."""
    # Given a link, ldd would look for the bundled libraries beside the link.
    argv = [commands.find("ldd") or "ldd", *(["-r"] if symbols else []), os.path.realpath(program)]
    output = commands.run(argv, LDD_SECONDS, env={**environment, "LC_ALL": "C"})
    return parse_ldd(output.stdout + output.stderr)


def parse_ldd(text: str) -> Linkage:
    missing = re.findall(r"^\s*(\S+) => not found", text, re.MULTILINE)
    undefined = re.findall(r"undefined symbol: ([^\s,]+)|(?<!weak )version `(\S+)' not found", text)
    return Linkage(
        dict(re.findall(r"^\s*(\S+) => (/.*) \(0x", text, re.MULTILINE)),
        sorted({name for name in missing if not DRIVER_LIBRARY.match(name)}),
        list(dict.fromkeys(symbol or version for symbol, version in undefined))[:MAX_SYMBOLS],
    )


def describe_clash(program: str, folders: Sequence[str], environment: Dict[str, str]) -> LauncherFacts:
    """Say what a program lacks without its own library folders, and which libraries replace its own."""
    absent = [path for path in (program, *folders) if not os.path.exists(path)]
    if absent:
        return {"error": f"{absent[0]} does not exist"}
    direct = link(program, environment, symbols=True)
    private = link(program, commands.with_library_path(environment, folders))
    return {
        "missing": direct.missing,
        "undefined": direct.undefined,
        "stamp": cache_key([program, *private.loaded.values()]),
        "winners": {
            direct.loaded[name]: own
            for name, own in private.loaded.items()
            if name in direct.loaded and os.path.realpath(direct.loaded[name]) != os.path.realpath(own)
        },
    }


def api_version(library: str, function: str, account: pwd.struct_passwd) -> int:
    """Load the library in a process of that account's, and call its version function. 0 if that fails."""

    def ask() -> Dict[str, int]:
        number = ctypes.c_int()
        getattr(ctypes.CDLL(library), function)(ctypes.byref(number))
        return {"number": number.value}

    (answer,) = as_user.run_jobs([(account, ask)], LOAD_SECONDS)
    return int(answer.get("number", 0))


def cache() -> str:
    return commands.run(["ldconfig", "--print-cache"]).stdout


def cached(listing: str) -> Dict[str, str]:
    """Map each of CUDA's libraries in ldconfig's listing to the real file that the loader would take."""
    # Of two entries with one name, the loader takes the first.
    entries = reversed(CACHED.findall(listing))
    return {name: os.path.realpath(path) for name, path in entries if os.path.exists(path)}


def system_folders(listing: str) -> List[str]:
    return sorted(set(re.findall(r" => (/.*)/[^/\n]+$", listing, re.MULTILINE)))
