"""Find every copy of NVIDIA's tools on the host: its version, origin and damage, and which users get it."""

import functools
import glob
import os
import pwd
import re
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional, Sequence, Tuple, cast

from ..._common import as_user, commands, elf, launcher_script, nsys, shells, temp_folders
from ..._common.catalog import LAYOUTS, VERSION_SECONDS, Layout, ToolName
from ..._common.files import cache_key, closed_folder, only_root_can_change, read_text
from ..state import readings
from ..types.tools import Copy, Lookup, Origin, ToolFacts
from . import installed_packages, libraries, package_integrity, tool_capabilities, toolkit_wrappers
from .shared_folder import Folders

COMMAND_FOLDERS = ("/usr/local/bin", "/usr/bin")
ORIGINS: Sequence[Tuple[Origin, str]] = (
    ("distribution", r"^/usr/(bin|lib)/"),
    ("nsight_compute", r"/host/target-linux-[^/]+/nsys$"),
    ("hpc_sdk", r"/hpc_sdk/"),
    ("cuda_toolkit", r"^/usr/local/cuda"),
    ("nvidia", r"^/opt/nvidia/"),
)
VERSION_IN_PATH = (r".*[/-](20\d\d\.\d+(?:\.\d+)*)/", r"/cuda-(\d+\.\d+)/")


def commands_of(names: Sequence[ToolName]) -> List[str]:
    return [command for name in names for command in LAYOUTS[name].commands[:1]]


def describe(
    names: Sequence[ToolName],
    lookups: Dict[str, Dict[str, Lookup]],
    manager: Optional[str],
    trees: Sequence[str],
    folders: Optional[Folders] = None,
    *,
    stored: Optional[readings.Readings] = None,
) -> Dict[str, ToolFacts]:
    """Describe the tools. ``lookups`` are each user's commands, and ``trees`` the archives we unpacked."""
    described: Dict[str, ToolFacts] = {name: _describe_commands(LAYOUTS[name], lookups) for name in names}
    runners = {
        name: _copies_and_runners(LAYOUTS[name], described[name]["by_user"], folders) for name in names
    }
    found = [(name, path) for name in names for path in sorted(runners[name])]
    known = {} if stored is None else stored
    jobs = [
        (runners[name][path], functools.partial(_examined, name, path, known.get(f"{name} {path}")))
        for name, path in found
    ]
    examined = as_user.run_jobs(jobs, timeout=4 * VERSION_SECONDS)
    paths = sorted({path for _name, path in found})
    owners = readings.remembered(
        known,
        f"owners {' '.join(paths)}",
        installed_packages.DATABASES,
        functools.partial(_owners, manager, paths),
    )
    for (name, path), details in zip(found, examined):
        if details.get("reading"):
            known[f"{name} {path}"] = details["reading"]
        owner, *package = owners.get(path, [None])
        copy = _describe_path(
            LAYOUTS[name], path, owner, installed_packages.Package(*package) if package else None
        )
        copy.update(cast(Copy, details.get("found", details)))
        described[name]["copies"].append({**copy, "damaged": _damaged(LAYOUTS[name], copy, manager, trees)})
    return described


def _owners(manager: Optional[str], paths: Sequence[str]) -> Dict[str, List[Any]]:
    """Map each path that a package owns to that package's name, its version and whether it is held."""
    owners = installed_packages.owners(manager, paths)
    packages = installed_packages.packages(manager) if owners else {}
    by_bare_name = {name.partition(":")[0]: package for name, package in packages.items()}
    return {path: [owner, *by_bare_name.get(owner, ())] for path, owner in owners.items()}


def _damaged(layout: Layout, copy: Copy, manager: Optional[str], trees: Sequence[str]) -> List[str]:
    """List the copy's files that are gone or altered, if a package or one of our archives brought it."""
    path = copy["path"]
    fails = bool(copy["error"] and not copy["missing_libraries"] and copy["origin"] != "wrapper")
    if copy["package"]:
        # A folder that is gone must count too, so these go by the patterns and not by what is there.
        patterns = [os.path.basename(path), *layout.programs, *filter(None, [layout.helper])]
        folders = [os.path.normpath(os.path.join(os.path.dirname(path), part, "..")) for part in patterns]
        return package_integrity.in_folders(manager, copy["package"], folders, fails=fails)
    is_ours = any(path.startswith(f"{tree}/") for tree in trees)
    return [path] if is_ours and (fails or (layout.helper and not copy["helper"])) else []


def _command_paths(layout: Layout) -> List[str]:
    return [f"{folder}/{command}" for command in layout.commands for folder in COMMAND_FOLDERS]


def _describe_commands(layout: Layout, lookups: Dict[str, Dict[str, Lookup]]) -> ToolFacts:
    paths = _command_paths(layout)
    return {
        "copies": [],
        "by_user": {user: seen[command] for user, seen in lookups.items() for command in layout.commands[:1]},
        "commands": {path: launcher_script.resolve(path) for path in paths},
        "launchers": {path: text for path, text in zip(paths, map(launcher_script.read, paths)) if text},
        "closed_folder": closed_folder(launcher_script.target(paths[0])) if paths else None,
    }


def _copies_and_runners(
    layout: Layout, by_user: Dict[str, Lookup], folders: Optional[Folders]
) -> Dict[str, pwd.struct_passwd]:
    """Map each copy to the account that runs it: nobody, or a user who has it on PATH, but never root."""
    nobody = as_user.unprivileged_account()
    places = (*_command_paths(layout)[: len(COMMAND_FOLDERS)], *layout.places)
    real_paths = {launcher_script.resolve(path) for place in places for path in glob.glob(place)}
    runners = {path: nobody for path in real_paths if path and os.path.isfile(path)}
    for user, lookup in by_user.items():
        account = pwd.getpwnam(user)
        for found in lookup.values():
            if isinstance(found, dict):
                runners.setdefault(found["real_path"], account if account.pw_uid else nobody)
    # A site may keep its shared folder closed to all but its users.
    a_user = next((found for found in map(pwd.getpwnam, by_user) if found.pw_uid), nobody)
    for place in folders.places(layout.places) if folders else ():
        runners.update(dict.fromkeys(filter(os.path.isfile, map(os.path.realpath, glob.glob(place))), a_user))
    return runners


def _describe_path(
    layout: Layout, path: str, owner: Optional[str], package: Optional[installed_packages.Package]
) -> Copy:
    """Describe what a copy's path and package tell. ``_examine`` fills in the rest, unless it hangs."""
    return {
        "path": path,
        "origin": _origin(layout, path),
        "build": build_of(path),
        "package": owner,
        "held": bool(package and package.held),
        "version": stated_version(path, package.version if package else ""),
        "error": None,
        "helper": None,
        "stray_helper": None,
        "stamp": None,
        "awaits": None,
        "damaged": [],
        "script": False,
        "chips": [],
        "cuptis": [],
        "beside": [],
        "missing_libraries": [],
        "root_owned": False,
    }


def _origin(layout: Layout, path: str) -> Origin:
    if layout.toolkit_wraps_it and re.match(r"/usr/local/cuda[^/]*/bin/", path):
        return "wrapper"
    return next((origin for origin, pattern in ORIGINS if re.search(pattern, path)), "other")


def build_of(path: str) -> Optional[str]:
    """Return NVIDIA's name for the platform that a copy of nsys was built for, such as ``tegra-armv8``."""
    folder = re.search(r"/target-linux-([^/]+)/nsys$", path)
    return folder.group(1) if folder else None


def stated_version(path: str, package_version: str) -> Optional[str]:
    found = [re.search(pattern, path) for pattern in VERSION_IN_PATH]
    found.append(re.match(r"(?:\d+:)?(\d+(?:\.\d+)+)", package_version))
    return next((version.group(1) for version in found if version), None) or _cuda_around(path)


def _cuda_around(path: str) -> Optional[str]:
    """Read the CUDA release of the conda environment or toolkit that holds the file, from its own records."""
    for folder in map(str, Path(path).parents):
        conda = " ".join(glob.glob(f"{glob.escape(folder)}/conda-meta/cuda-version-*"))
        found = re.search(r"cuda-version-(\d+\.\d+)", conda) or re.search(
            r'"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"(\d+\.\d+)', read_text(f"{folder}/version.json")
        )
        if found:
            return found.group(1)
    return None


def ask_version(path: str, pattern: str) -> Dict[str, str]:
    """Run ``--version``, and return either ``version`` or ``error``."""
    with tempfile.TemporaryDirectory(prefix="gpulab-profiling-", dir=temp_folders.own_place()) as temporary:
        environment = {**shells.bare_environment(), "TMPDIR": temporary}  # cuda-gdb leaves files there
        output = commands.run([path, "--version"], VERSION_SECONDS, environment)
    version = re.search(pattern, output.stdout)
    return {"version": version.group(1)} if version else {"error": output.problem}


def _examined(name: ToolName, path: str, earlier: Optional[readings.Reading]) -> Dict[str, Any]:
    """Examine the copy unless an earlier reading holds. Call this as an ordinary user."""
    if earlier and readings.is_current(earlier):
        return {"found": {**earlier["value"], "root_owned": only_root_can_change(path)}}
    found, files = _examine(name, path)
    # What a failure, a missing file or a site's script depends on is not known.
    is_whole = not found["missing_libraries"] and (found["helper"] or not LAYOUTS[name].helper)
    is_sound = "error" not in found and is_whole and found["root_owned"]
    is_known = programs_of(LAYOUTS[name], path) and _origin(LAYOUTS[name], path) != "wrapper"
    # A folder's own date shows a file that was added to it. Those far above change for other reasons.
    folders = {str(folder) for file in files for folder in list(Path(file).parents)[:2]}
    around = [*folders, "/etc/ld.so.cache", "/etc/ld.so.preload"]
    return {
        "found": found,
        "reading": readings.taken(found, [*files, *around]) if is_sound and is_known else None,
    }


def _examine(name: ToolName, path: str) -> Tuple[Dict[str, Any], List[str]]:
    """Run the copy and ldd, to learn whether it works. Also return the files that this depends on."""
    layout, folder = LAYOUTS[name], os.path.dirname(path)
    helper = min(_glob_beside(path, layout.helper), default=None) if layout.helper else None
    is_stray = layout.stray_helper and not helper and path.startswith(("/usr/lib/", "/usr/bin/"))
    stray = min(glob.glob(str(layout.stray_helper)), default=None) if is_stray else None
    programs, helpers = programs_of(layout, path), [found for found in (helper or stray,) if found]
    environment = commands.with_library_path(shells.bare_environment(), bundled_folders(layout, programs))
    linked = [libraries.link(program, environment) for program in programs]
    # On Arm the importer has no RPATH. It finds its own libraries because nsys names their folder.
    linked += [
        libraries.link(found, commands.with_library_path(environment, [os.path.dirname(found)]))
        for found in helpers
    ]
    loaded = [file for linkage in linked for file in linkage.loaded.values()]
    answer = ask_version(path, layout.version) if layout.version else {}
    files = [path, *programs, *helpers, *loaded, *_own_files(layout, programs)]
    return {
        **answer,
        **_abilities(name, path, starts="error" not in answer),
        "script": not elf.identify(path),
        "helper": helper,
        "stray_helper": stray,
        "beside": [name for name in layout.commands[1:] if os.path.exists(os.path.join(folder, name))],
        "missing_libraries": sorted({name for linkage in linked for name in linkage.missing}),
        "root_owned": only_root_can_change(path),
        "stamp": cache_key(files),
    }, files


def _own_files(layout: Layout, programs: Sequence[str]) -> List[str]:
    """List the files in the tool's own folders, any of which it may load later."""
    folders = {os.path.dirname(program) for program in programs} if layout.programs or layout.helper else ()
    own = [folder for folder in folders if os.path.basename(folder) != "bin"]
    return [path for folder in own for path in glob.glob(f"{glob.escape(folder)}/*") if os.path.isfile(path)]


def _abilities(name: ToolName, path: str, *, starts: bool) -> Dict[str, Any]:
    origin = _origin(LAYOUTS[name], path)
    if name == "ncu" and starts and origin != "wrapper":
        return {"chips": tool_capabilities.chips(path)}
    if name == "nsys" and build_of(path):
        own = nsys.bundled_release(path)
        return {"cuptis": tool_capabilities.cuptis(path), **({"version": own} if own else {})}
    if name == "nsys" and not starts and not elf.identify(path):
        return {"awaits": toolkit_wrappers.awaited_folder(path)}
    return {}


def _glob_beside(path: str, pattern: str) -> List[str]:
    return sorted(map(os.path.normpath, glob.glob(os.path.join(glob.escape(os.path.dirname(path)), pattern))))


def programs_of(layout: Layout, path: str, with_helper: bool = False) -> List[str]:
    """List the copy's ELF files for this machine. NVIDIA's packages also hold those for others."""
    patterns = [*layout.programs, *([layout.helper] if with_helper and layout.helper else [])]
    files = [path, *(found for pattern in patterns for found in _glob_beside(path, pattern))]
    return [file for file in files if elf.identify(file) == elf.native()]


def bundled_folders(layout: Layout, programs: Sequence[str]) -> List[str]:
    return [os.path.dirname(program) for program in programs[:1] if layout.bundles_libraries]
