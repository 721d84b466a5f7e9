"""Every profiling_* setting with its default, parser and description, and ``load``, which checks them.

The roles' argument_specs and docs/reference/settings.md are generated from the class ``Settings``.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ....module_utils._common.catalog import TOOL_NAMES, ToolName
from ....module_utils._common.errors import without_secrets
from ....module_utils._provisioner.packages.manager import LOCK_SECONDS, SILENCE_SECONDS
from ....module_utils._provisioner.readers.shared_folder import MODULES
from ....module_utils._provisioner.types.machine import Arch
from ..._common.finding_kinds import VERDICTS, FailOn
from ..._common.release import Release
from ..model.gpus import GENERATIONS
from ..model.plan import ALL_ROLES
from ..model.release_rule import Rule
from . import records, spelling, values
from .records import Launcher, Repository, UserFile
from .spelling import PREFIX

NVIDIA_URL = "https://developer.download.nvidia.com"
PROVE_ALIASES = {"false": "never", "no": "never", "off": "never", "true": "auto", "yes": "auto", "on": "auto"}

# The roles that a setting affects, and whose argument_specs and README list it.
NSYS = ("nsight_systems", "tools")
TOOLS = ("tools",)
INSTALLING = (*NSYS, "loaders")


def setting(default: Any, parse: values.Parser[Any], roles: tuple[str, ...], description: str) -> Any:
    """Declare a field of ``Settings``. ``default`` is written as a user would write it."""
    metadata = {"default": default, "parse": parse, "roles": roles, "description": description}
    return field(metadata=metadata)  # pylint: disable=invalid-field-call


@dataclass(frozen=True)
class Settings:
    hosts: tuple[str, ...] = setting(
        "all",
        values.list_of(values.text),
        (),
        "The hosts or groups to work on, as an Ansible pattern. Set in the inventory, it leaves "
        "the others listed as `ok` and untouched.",
    )
    serial: int = setting(
        0, values.integer(0, 100_000), (), "Set up this many hosts at a time; 0 is all. Give it with `-e`."
    )
    users: tuple[str, ...] = setting(
        [],
        values.account_names,
        (*NSYS, "debug_access", "gpu_counters"),
        "Who must be able to profile. `%name` stands for a group's members. By default, the account that "
        "called sudo or that Ansible logs in as. Accounts are never created. With only root, `nobody` makes "
        "the proof.",
    )
    tools: tuple[ToolName, ...] = setting(
        ["nsys"],
        values.list_of(records.tool),
        TOOLS,
        f"The tools to install and prove: `{'`, `'.join(TOOL_NAMES)}`. A command's name, such as "
        "`cuda-gdb`, is accepted too.",
    )
    host_command: bool = setting(
        True, values.boolean, TOOLS, "Install `gpulab-profiling`, with which users check their own shell."
    )
    monitoring: bool = setting(
        False, values.boolean, TOOLS, "Check the host every hour, and write metrics for Prometheus."
    )
    metrics_dir: str = setting(
        "/var/lib/prometheus/node-exporter",
        values.path_on_host,
        TOOLS,
        "The folder on the host that node_exporter's textfile collector reads.",
    )
    take_back: bool = setting(
        False, values.boolean, (), "Undo what set-up gave to users and tools that are no longer listed."
    )
    prune: bool = setting(
        False,
        values.boolean,
        (),
        "Remove the releases that an earlier run of set-up installed and then replaced.",
    )
    source: str = setting(
        "auto",
        values.one_of("auto", "host", "nvidia", "distro", "file", "bundle"),
        INSTALLING,
        "Where the tools come from: `auto`, `host` (repositories that it already has), `nvidia`, `distro`, "
        "`file` or `bundle`.",
    )
    refresh_sources: bool = setting(
        False,
        values.boolean,
        NSYS,
        "Ask the sources now for a better release. A host on a fallback otherwise asks once a day.",
    )
    nsys_version: str | Release = setting(
        "auto",
        values.word_or(("auto", "latest"), values.release),
        NSYS,
        "`auto` keeps a release of NVIDIA's that works, else takes the newest that fits the host. Or "
        "`latest`, or a release such as `v2025.3` or `2025.3.1`.",
    )
    tool_versions: Mapping[str, str | Release] = setting(
        {},
        records.tool_versions,
        TOOLS,
        'The same for the other tools, by name, such as `{ncu: "2024.3", cuda_gdb: "12.4"}`.',
    )
    nsys_gui_version: Release | None = setting(
        None,
        values.release,
        NSYS,
        "The release of the GUI that will open the reports. Nothing newer is chosen.",
    )
    nsys_same_release: bool = setting(
        False, values.boolean, (), "Give one release to all hosts of the run that have this set."
    )
    files: tuple[UserFile, ...] = setting(
        [],
        values.list_of(records.user_file),
        NSYS,
        "Your own `.deb`, `.rpm`, `.run` or tar files. Each entry has `src` (a path on the controller, or a "
        "URL), `sha256` and, in a mixed fleet, `arch`.",
    )
    install_dir: str | None = setting(
        None,
        values.plain_path_on_host,
        NSYS,
        "A folder on the hosts, which they may share, to unpack the Nsight tools into in place of system "
        "packages. It needs no root, and the kernel's settings then stay unless you name one.",
    )
    module_dir: str | None = setting(
        None,
        values.plain_path_on_host,
        NSYS,
        "With `profiling_install_dir`, the folder that gets modulefiles for Lmod and Environment Modules.",
    )
    access: str = setting(
        "always",
        values.one_of("always", "job"),
        (*NSYS, "kernel"),
        "When users may profile: `always`, or with `job` only in a Slurm job that asks for it and has the "
        "node to itself. The two kernel settings below then apply to such a job.",
    )
    perf_event_paranoid: str | int = setting(
        1,
        values.word_or(("unchanged",), values.integer(-1, 4)),
        ("kernel",),
        "A ceiling for `kernel.perf_event_paranoid`: set-up lowers a higher level to it, and leaves a "
        "lower one. Or `unchanged`.",
    )
    debug_attach: bool = setting(
        False,
        values.boolean,
        ("kernel",),
        "Set `kernel.yama.ptrace_scope` to 0, as attaching needs. Any process can then read others "
        "of its user.",
    )
    gpu_counters: str = setting(
        "unchanged",
        values.one_of("unchanged", "users", "everyone", "admin"),
        ("gpu_counters",),
        "Who may read the GPU's counters: `users` (the listed ones; from driver R610), `everyone`, "
        "`admin` or `unchanged`. Opening them is a side channel between users.",
    )
    reboot: bool = setting(
        False,
        values.boolean,
        ("gpu_counters",),
        "May reboot where a change needs it; a Slurm node only when drained.",
    )
    launchers: tuple[Launcher, ...] = setting(
        [],
        records.launchers,
        TOOLS,
        "Programs to start with their own libraries first. Each entry has `program`, `library_path` (both on "
        "the host) and, if it differs from the program's, the command's `name`.",
    )
    vscode_vsix: str | None = setting(
        None,
        values.readable_file,
        TOOLS,
        "The VS Code extension as a file, for hosts without the marketplace.",
    )
    vscode_folder: str = setting(
        "~/cuda-project", values.folder_in_home, TOOLS, "The folder in each user's home that gets `.vscode/`."
    )
    open_gui_port: bool = setting(
        False,
        values.boolean,
        TOOLS,
        "With `remote_target`, open port 45555 in firewalld or ufw. Its traffic is plain text.",
    )
    loaders: tuple[Arch, ...] = setting(
        [],
        values.list_of(
            values.one_of("armhf", "aarch64", "i386", aliases={"arm64": "aarch64", "i686": "i386"})
        ),
        ("loaders",),
        "Other architectures whose program loaders to install: `armhf`, `aarch64`, `i386`.",
    )
    gpu: tuple[str, ...] = setting(
        [],
        values.list_of(values.one_of(*GENERATIONS)),
        NSYS,
        "The host's GPU generations, such as `volta`, in place of what is detected. A chroot needs this.",
    )
    chroot: str | bool = setting(
        "auto",
        values.word_or(("auto",), values.boolean),
        ALL_ROLES,
        "Whether the host is an image that is being built. If so, only boot-time settings are written and "
        "the proofs are deferred.",
    )
    prove: str = setting(
        "auto",
        values.one_of("auto", "always", "never", aliases=PROVE_ALIASES),
        NSYS,
        "`auto` repeats a passed proof only when something that it depends on has changed. Or `always`, "
        "`never`.",
    )
    proof_timeout: int = setting(
        180,
        values.integer(1, 3600),
        NSYS,
        "The seconds that one proof may take. Looking for a failure's cause may take as long again.",
    )
    proof_prefix: tuple[str, ...] = setting(
        [],
        values.command,
        NSYS,
        "A scheduler's command to run GPU proofs through, such as `srun`. A Slurm node without it runs none.",
    )
    proof_on_busy_gpu: bool = setting(
        False, values.boolean, NSYS, "Let a proof use a GPU that somebody is using."
    )
    proof_on_display_gpu: bool = setting(
        False,
        values.boolean,
        TOOLS,
        "Prove ncu and cuda-gdb on a GPU that drives a display, which can freeze the desktop.",
    )
    nvidia_url: str = setting(
        NVIDIA_URL,
        values.url,
        NSYS,
        "The base URL of a mirror of NVIDIA's repositories. It may hold `user:password@`.",
    )
    nvidia_fingerprints: tuple[str, ...] = setting(
        [],
        values.fingerprints,
        NSYS,
        "The keys to accept in place of NVIDIA's, for a mirror that signs with its own.",
    )
    repositories: tuple[Repository, ...] = setting(
        [],
        values.list_of(records.repository),
        NSYS,
        "Repositories to try before NVIDIA's. Each entry has `url`, `key_url`, `fingerprints` and, unless it "
        "is flat or for rpm, `suite` and `components`.",
    )
    release_rules: tuple[tuple[str, Rule], ...] = setting(
        [],
        values.list_of(records.release_rule),
        NSYS,
        "Releases to avoid, beside the built-in ones. Each entry has `first`, `last` or both, a `reason`, "
        "and an `effect`: `forbid` (the default), `known_bad` (unless pinned) or `discourage`. It "
        "is for nsys unless it names a `tool`.",
    )
    library_packages: Mapping[str, str] = setting(
        {},
        values.text_mapping,
        INSTALLING,
        "The package to install for a library, by the library's file name. By default, the host's package "
        "manager is asked.",
    )
    ubuntu_ports_url: str | None = setting(
        None,
        values.url_without_password,
        ("loaders",),
        "A mirror for the architectures that an Ubuntu host's own mirror lacks. By default, Ubuntu's server.",
    )
    proxy: str | None = setting(
        None,
        values.url,
        INSTALLING,
        "The host's HTTP proxy for packages and keys. It may hold `user:password@`.",
    )
    no_proxy: tuple[str, ...] = setting(
        [], values.list_of(values.text), INSTALLING, "Hosts and domains to reach without that proxy."
    )
    ca_file: str | None = setting(
        None,
        values.certificate_file,
        INSTALLING,
        "A PEM file on the controller with a private certificate authority to trust for downloads.",
    )
    network_timeout: int = setting(
        SILENCE_SECONDS, values.integer(1, 600), INSTALLING, "The seconds that a mirror may be silent."
    )
    lock_timeout: int = setting(
        LOCK_SECONDS, values.integer(0, 1800), INSTALLING, "The seconds to wait for another package manager."
    )
    download_once: bool = setting(
        False,
        values.boolean,
        NSYS,
        "Download each tool once for each platform, and hand it to the hosts from the controller.",
    )
    bundle_dir: Path = setting(
        "profiling-bundle", values.path, INSTALLING, "The folder on the controller that holds the bundles."
    )
    report_dir: Path = setting(
        "profiling-report",
        values.writable_folder,
        (),
        "The folder on the controller for the report and for captures.",
    )
    fail_on: tuple[FailOn, ...] = setting(
        ["not_ready", "error", "unreachable"],
        values.list_of(
            values.word_among((*VERDICTS, "new"), f"new, [] or a verdict ({', '.join(VERDICTS)})")
        ),
        ALL_ROLES,
        "The verdicts that fail the run. `new` stands for an error or warning that is new to the report.",
    )
    retired_hosts: tuple[str, ...] = setting(
        [], values.list_of(values.text), (), "The hosts to drop from the report, by their inventory names."
    )
    acknowledged: Mapping[str, str] = setting(
        {},
        records.acknowledged,
        ALL_ROLES,
        "Findings that are known and accepted: a list of ids, or each id with a reason. They stay "
        "in the report and in the verdict, and fail no run.",
    )
    shell_setup: str | None = setting(
        None,
        values.text,
        NSYS,
        "Commands for bash to run as each user after `/etc/profile`, such as `module load cuda`. "
        "`~/.bashrc` is not read. PATH, the proofs and captures are taken after them.",
    )
    personal_shells: bool = setting(
        False,
        values.boolean,
        (),
        "For the doctor: also run each listed user's own start-up files, such as `~/.bashrc`. They are "
        "never run in check mode.",
    )
    error: str | None = setting(
        None,
        values.short_text,
        (),
        "For the doctor: an error that a user saw. It is never read as a template.",
    )
    error_file: str | None = setting(
        None, values.file_text, (), "For the doctor: a file that holds such an error."
    )
    replay: str | None = setting(
        None,
        values.readable_file,
        (),
        "For the doctor: a host's saved facts, to diagnose in place of a host.",
    )
    capture_command: tuple[str, ...] = setting(
        [],
        values.command,
        (),
        "What to capture: a list of words, or a line that is split as a shell would split it.",
    )
    capture_tool: ToolName = setting(
        "nsys", values.one_of("nsys", "ncu"), (), "The profiler: `nsys` or `ncu`."
    )
    capture_user: str | None = setting(
        None,
        values.without_comment,
        (),
        "Who runs the command. By default, the first of `profiling_users` who is not root.",
    )
    capture_duration: int = setting(
        60,
        values.integer(0, 86400),
        (),
        "The most seconds to record; 0 is no limit. The command then runs on to its end.",
    )
    capture_then_end: bool = setting(
        False, values.boolean, (), "End the command and its children when the recording ends."
    )
    capture_delay: int = setting(
        0, values.integer(0, 86400), (), "The seconds for which the command warms up before nsys records it."
    )
    capture_name: str | None = setting(
        None, values.file_name, (), "The name of the capture's files. By default, the time."
    )
    capture_folder: str | None = setting(
        None,
        values.without_comment,
        (),
        "The command's working folder. By default the user's home, which a relative path starts from.",
    )
    capture_environment: Mapping[str, str] = setting(
        {}, values.environment, (), "Variables to add to the user's."
    )
    capture_options: tuple[str, ...] = setting(
        [],
        values.command,
        (),
        "More options for the profiler. Each replaces a default option of the same name.",
    )
    capture_prefix: tuple[str, ...] = setting(
        [],
        values.command,
        (),
        "A scheduler's command to run it through. By default, `profiling_proof_prefix`.",
    )

    @property
    def error_text(self) -> str:
        return f"{self.error or ''}\n{self.error_file or ''}".strip()

    def version_of(self, tool: str) -> str | Release:
        return self.nsys_version if tool == "nsys" else self.tool_versions.get(tool, "auto")


FIELDS = {PREFIX + entry.name: entry for entry in fields(Settings)}

# Parsed once, before Ansible forks for each host. A path depends on the working folder.
CLEAN_DEFAULTS = {
    name: entry.metadata["parse"](entry.metadata["default"])
    for name, entry in FIELDS.items()
    if entry.metadata["default"] is not None and entry.type != "Path"
}


class BadSettings(Exception):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("; ".join(problems))
        self.problems = problems


def load(variables: Mapping[str, Any], secret: Collection[str] = ()) -> Settings:
    """Parse all settings. ``secret`` names those from a vault. Raises BadSettings with every problem."""
    problems = spelling.misspelt_names(variables, FIELDS)
    parsed = {}
    for name, entry in FIELDS.items():
        try:
            parsed[entry.name] = load_one(name, variables, secret)
        except ValueError as error:
            problems.append(without_secrets(f"{name}: {error}"))
    problems = problems or list(_contradictions(Settings(**parsed)))
    if problems:
        raise BadSettings(problems)
    # Whoever installs into a folder may not own the hosts.
    if parsed["install_dir"] and variables.get(f"{PREFIX}perf_event_paranoid") in (None, ""):
        parsed["perf_event_paranoid"] = "unchanged"
    return Settings(**parsed)


def _contradictions(settings: Settings) -> Iterator[str]:
    if settings.access == "job" and settings.gpu_counters in ("users", "everyone"):
        yield f"profiling_gpu_counters: {settings.gpu_counters} would open the counters outside jobs too"
    if settings.module_dir and not settings.install_dir:
        yield "profiling_module_dir: it needs profiling_install_dir"
    if not settings.install_dir:
        return
    if others := [name for name in settings.tools if name not in MODULES]:
        yield f"profiling_install_dir: it can hold {', '.join(MODULES)}, and not {', '.join(others)}"
    if settings.source in ("host", "distro", "bundle"):
        yield f"profiling_install_dir: it cannot be filled from the source {settings.source}"
    if settings.monitoring:
        yield "profiling_monitoring: its timer cannot use the tools in profiling_install_dir"


def load_without_folders(variables: Mapping[str, Any]) -> Settings:
    """Parse the settings on a host, where the controller's folders need not be usable. Raises ValueError."""
    parsed: dict[str, Any] = {
        entry.name: Path() if entry.type == "Path" else load_one(name, variables)
        for name, entry in FIELDS.items()
    }
    return Settings(**parsed)


def load_one(name: str, variables: Mapping[str, Any], secret: Collection[str] = ()) -> Any:
    """Parse one setting, or its default. Raises ValueError with the cause."""
    value, described = variables.get(name), FIELDS[name].metadata
    if value is None and name in CLEAN_DEFAULTS:
        return CLEAN_DEFAULTS[name]
    if isinstance(value, ValueError):  # its template could not be expanded
        raise value
    value = described["default"] if value in (None, "") else value
    try:
        return None if value is None else described["parse"](value)
    except (ValueError, OSError) as error:
        if name in secret:  # a parser's message quotes the value
            raise ValueError("its value is not valid, and is not shown as it comes from a vault") from None
        raise ValueError(str(error)) from error
