"""The table of every kind of finding: its public id, its severity, and the verdict that it leads to."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

# From best to worst. Until a proof has run, not even "limited" can be claimed.
Verdict = Literal["ready", "limited", "unproved", "not_ready", "error", "unreachable"]
FailOn = Literal[Verdict, "new"]
Severity = Literal["error", "warning", "info"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# fmt: off
FindingId = Literal[
    "unreachable", "bad_setting", "setting_unknown", "python_unusable", "needs_root", "platform_unsupported",
    "ledger_unreadable", "step_failed", "lock_timeout", "dpkg_interrupted", "cannot_write",
    "source_unavailable", "left_in_place", "take_back_put_off", "wrong_key", "bad_file", "driver_at_risk",
    "platform_unknown", "gpu_unusable", "tool_missing", "tool_unavailable", "tool_broken",
    "nsys_importer_missing", "tool_library_missing", "tool_not_on_path", "tool_shadowed", "tool_known_bad",
    "tool_unfit", "tool_discouraged", "tool_unreliable", "tool_fallback", "tool_damaged",
    "toolkit_script_empty", "tool_held", "tool_trial_failed", "fleet_release_impossible", "source_note",
    "source_altered", "paranoid_too_strict", "paranoid_outdated", "sysctl_not_kept", "paranoid_in_container",
    "paranoid_more_open", "ptrace_too_strict", "ptrace_in_container", "counters_unset", "counters_conflict",
    "counters_await_reboot", "counters_not_ours", "counters_closed", "counters_closed_outside",
    "counters_in_use", "debugging_forbidden", "debugger_back_end_missing", "injection_library_missing",
    "shared_files_closed", "shared_lock_refused", "shared_files_unprepared", "tmp_noexec",
    "shared_file_foreign", "wsl_timestamps", "display_not_passed", "library_clash", "launcher_missing",
    "vscode_absent", "vscode_incomplete", "vscode_file_unfit", "remote_target_lacks", "login_shell_noisy",
    "gui_port_closed", "login_needed", "login_predates_group", "dcgm_running", "bundled_libraries_global",
    "repository_conflict", "repository_key_missing", "repository_key_weak", "clock_wrong",
    "package_lock_held", "packages_unfinished", "not_seen", "capture_impossible", "capture_no_samples",
    "capture_no_kernels", "capture_broken_stacks", "capture_no_symbols", "capture_crashed",
    "capture_unfinished", "capture_unread", "capture_has_secrets", "command_templated", "command_failed",
    "user_unknown", "directory_unreachable", "home_unusable", "home_closed_to_root", "group_missing",
    "debug_nodes_closed", "tegra_root_for_gpu", "tegra_needs_root", "loader_missing", "loader_unavailable",
    "foreign_loader_hint", "proof_not_run", "proof_failed", "no_report", "capture_stalled", "no_samples",
    "container_blocks_sampling", "no_call_stacks", "program_fails_under_tool", "own_copy_fails",
    "variable_breaks_tool", "own_settings_break_tool", "limit_breaks_tool", "login_limit_breaks_tool",
    "tmp_full", "tmp_closed", "session_files_stuck", "cupti_shadowed", "mps_running", "gpu_without_counters",
    "gpu_unsupported", "mig_needs_option", "raw_timestamps_fail", "account_closed", "group_empty",
    "group_incomplete", "user_not_checked", "batch_shell_fails", "not_set_up", "command_missing",
    "monitoring_off", "metrics_not_read", "member_not_listed", "command_impossible", "group_optional",
    "tool_from_module", "modulefiles_not_searched", "job_access_missing", "job_access_failed",
    "access_in_job_only",
]
# fmt: on


class Kind(NamedTuple):
    severity: Severity
    verdict: Verdict  # the best that a host with this finding can get
    meaning: str


def _note(meaning: str) -> Kind:
    return Kind("info", "ready", meaning)


def _warning(meaning: str, verdict: Verdict = "ready") -> Kind:
    return Kind("warning", verdict, meaning)


def _fault(meaning: str, verdict: Verdict = "not_ready") -> Kind:
    return Kind("error", verdict, meaning)


KINDS: dict[FindingId, Kind] = {
    "unreachable": _fault("Ansible could not connect.", "unreachable"),
    "bad_setting": _fault(
        "A setting is misspelt, has a wrong value, or asks for more than is possible.", "error"
    ),
    "setting_unknown": _warning("A variable starts with `profiling_`, and is none of the settings."),
    "python_unusable": _fault("The host's Python is missing, or too old for this ansible-core.", "error"),
    "needs_root": _fault("Ansible could not become root.", "error"),
    "platform_unsupported": _fault("nsys does not run on this platform.", "error"),
    "ledger_unreadable": _fault("The host's ledger is damaged, or from a newer release.", "error"),
    "step_failed": _fault("A step failed, for a cause that no other finding describes.", "error"),
    "lock_timeout": _fault("Another run or another package manager did not end in time.", "error"),
    "dpkg_interrupted": _fault("dpkg has not finished an install that somebody else began.", "error"),
    "cannot_write": _fault("A file system or folder that is needed is full, read-only or closed.", "error"),
    "source_unavailable": _fault("A package that a source lists could not be fetched.", "error"),
    "left_in_place": _warning("Removal left something that has been edited or is needed."),
    "take_back_put_off": _warning("Access was not taken back, as a name could not be looked up."),
    "wrong_key": _fault("A repository's key is not the pinned one.", "error"),
    "bad_file": _fault("A file or bundle is missing, corrupt or for another architecture.", "error"),
    "driver_at_risk": _fault("The only package on offer would touch the GPU driver.", "error"),
    "platform_unknown": _note(
        "The collection does not know this system, and treats it like the nearest one that it knows."
    ),
    "gpu_unusable": _fault("A GPU is there, but its driver does not answer."),
    "tool_missing": _fault("A tool's chosen release is not installed."),
    "tool_unavailable": _fault("No source offers a release that fits the host and the settings."),
    "tool_broken": _fault("A tool is installed but does not start."),
    "nsys_importer_missing": _fault("nsys cannot find its importer, and so writes no report."),
    "tool_library_missing": _fault("A tool lacks a library."),
    "tool_not_on_path": _warning(
        "A tool's command, or CUPTI's name, does not lead to the chosen release.", "limited"
    ),
    "tool_shadowed": _warning("A user's PATH leads to another copy of a tool, or to none."),
    "tool_from_module": _note("Users get a tool from one of the site's own modules."),
    "modulefiles_not_searched": _warning(
        "`profiling_module_dir` is not on the users' `MODULEPATH`.", "limited"
    ),
    "tool_known_bad": _warning("The release in use has a known defect.", "limited"),
    "tool_unfit": _warning("The release in use does not fit the host, and cannot be replaced.", "limited"),
    "tool_discouraged": _warning("The release in use may be too old for the driver or GPU."),
    "tool_unreliable": _warning("The release in use is known to hang or crash at random.", "limited"),
    "tool_fallback": _warning(
        "The tool in use is the distribution's package, or the nsys inside Nsight Compute."
    ),
    "tool_damaged": _warning("Some of a tool's programs or libraries are missing or altered."),
    "toolkit_script_empty": _warning(
        "Users' `nsys` is a CUDA toolkit's script, and the release that it starts is absent.", "limited"
    ),
    "tool_held": _warning("A hold or version lock keeps a tool from changing."),
    "tool_trial_failed": _fault("A new release did worse than the old one, which stays in use.", "error"),
    "fleet_release_impossible": _warning("No one release is available to all hosts."),
    "source_note": _note("What using the package source involved."),
    "source_altered": _warning("A repository file that set-up wrote has been enabled or deleted."),
    "paranoid_too_strict": _warning(
        "`perf_event_paranoid` is higher than the setting, now or at the next boot.", "limited"
    ),
    "paranoid_outdated": _warning("Set-up's sysctl file holds an earlier, more open setting."),
    "sysctl_not_kept": _warning("Nothing on the host applies sysctl files at boot.", "limited"),
    "paranoid_in_container": _warning(
        "`perf_event_paranoid` is too strict on a container's host.", "limited"
    ),
    "paranoid_more_open": _note(
        "`perf_event_paranoid` is already lower than the setting, and is not raised."
    ),
    "ptrace_too_strict": _warning(
        "`ptrace_scope` keeps a debugger from attaching, now or at the next boot.", "limited"
    ),
    "ptrace_in_container": _warning("`ptrace_scope` is too strict on a container's host.", "limited"),
    "job_access_missing": _fault(
        "The scripts or Slurm's lines for `profiling_access: job` are not in place."
    ),
    "job_access_failed": _fault("A job asked for profiling, and did not get it."),
    "access_in_job_only": _note("Sampling and the GPU's counters are open only to a job that asks for them."),
    "counters_unset": _warning(
        "`profiling_gpu_counters` is not applied, is overridden or had no effect.", "limited"
    ),
    "counters_conflict": _warning(
        "Another file sets the counters' option differently, and set-up's file wins."
    ),
    "counters_await_reboot": _warning("The counters are configured, and not yet live.", "limited"),
    "counters_not_ours": _note(
        "The counters are set elsewhere: in Windows, on a container's host, or by nvgpu."
    ),
    "counters_closed": _fault("The user may not read the GPU's counters."),
    "counters_closed_outside": _warning(
        "The counters are closed, and this run cannot or must not open them.", "limited"
    ),
    "counters_in_use": _fault("Another program, such as DCGM, holds the counters."),
    "debugging_forbidden": _fault("A hypervisor, Windows, a container or the kernel forbids debugging."),
    "debugger_back_end_missing": _fault("The driver's `libcudadebugger.so.1` is not installed."),
    "injection_library_missing": _fault("Compute Sanitizer cannot find its injection library."),
    "shared_files_closed": _warning("The tools' files under `/tmp` are not open to every user.", "limited"),
    "shared_lock_refused": _fault("A tool could not take a lock that all users share."),
    "shared_files_unprepared": _warning("The tools' files under `/tmp` will belong to their first user."),
    "tmp_noexec": _warning("`/tmp` is mounted noexec, and cuda-gdb runs a program from there.", "limited"),
    "shared_file_foreign": _warning(
        "One of the tools' paths under `/tmp` is a link or the like, and is left alone.", "limited"
    ),
    "wsl_timestamps": _warning("Under WSL2, nsys lacks the setting that lets it record kernels.", "limited"),
    "display_not_passed": _warning("A container has no way to an X server.", "limited"),
    "library_clash": _note("A program needs its launcher, as another library wins over its own."),
    "launcher_missing": _fault(
        "A program in `profiling_launchers` has no current launcher, or can have none."
    ),
    "vscode_absent": _note("A listed user has neither VS Code nor its server."),
    "vscode_incomplete": _fault("A user's VS Code lacks the extension or a project file."),
    "vscode_file_unfit": _warning("A user's own project file does not fit the host."),
    "remote_target_lacks": _fault("A remote GUI would find no `nc`, SSH server or SFTP."),
    "login_shell_noisy": _warning("A user's shell prints text where SFTP expects none.", "limited"),
    "gui_port_closed": _warning("The firewall blocks the port of a remote Nsight Systems GUI.", "limited"),
    "login_needed": _warning("A login predates a group that opens the GPU to its user.", "limited"),
    "login_predates_group": _note("A login predates its user's membership of `debug`."),
    "dcgm_running": _warning("DCGM runs, and may hold the counters."),
    "bundled_libraries_global": _warning("A program's own libraries are on a path that others search too."),
    "repository_conflict": _warning("An apt repository is listed twice, with different keys."),
    "repository_key_missing": _warning("apt lacks the key of one of NVIDIA's repositories."),
    "repository_key_weak": _warning("This apt refuses the SHA-1 key of one of NVIDIA's repositories."),
    "clock_wrong": _warning("The host's clock is more than an hour from the controller's."),
    "package_lock_held": _note("Another package manager is at work."),
    "packages_unfinished": _warning(
        "dpkg was interrupted, and nothing can be installed until its work is finished."
    ),
    "not_seen": _note("The doctor ran without root, and could not see everything."),
    "capture_impossible": _fault("A capture's command, folder or tool cannot be used.", "error"),
    "capture_no_samples": _warning("A capture holds no CPU samples.", "limited"),
    "capture_no_kernels": _warning("A capture on a GPU host holds no kernel.", "limited"),
    "capture_broken_stacks": _warning("More than a fifth of a capture's call stacks are broken.", "limited"),
    "capture_no_symbols": _warning("The busiest file of a capture has no function names."),
    "capture_crashed": _fault("nsys crashed or hung during a capture."),
    "capture_unfinished": _fault(
        "A capture is incomplete: a disk filled up, a rank was lost or a later step failed."
    ),
    "capture_unread": _warning("A report was written, and could not be exported for the summary.", "limited"),
    "capture_has_secrets": _fault(
        "A report was deleted, because values of variables or arguments could not be removed from it."
    ),
    "command_templated": _warning("Ansible replaced braces in a capture's command that name no variable."),
    "command_failed": _warning("The captured command ended with an error.", "limited"),
    "user_unknown": _warning("A listed account or group does not exist.", "limited"),
    "directory_unreachable": _warning("The host's directory of accounts does not seem to answer.", "limited"),
    "home_unusable": _warning("A listed user's home is absent, closed to them, or hangs."),
    "home_closed_to_root": _note("Root cannot write to a listed user's home, as on NFS."),
    "group_missing": _warning("A group that grants access is absent, or lacks a listed user.", "limited"),
    "group_optional": _note("The group `debug` is absent or lacks a listed user, and grants nothing here."),
    "debug_nodes_closed": _warning("Tegra's debug device nodes are closed to the `debug` group.", "limited"),
    "tegra_root_for_gpu": _note("NVIDIA asks for root to profile a Tegra's GPU."),
    "tegra_needs_root": _warning("On this Tegra, a proof passed with sudo only.", "limited"),
    "loader_missing": _fault("A program loader is not at the path that Nsight probes."),
    "loader_unavailable": _warning("No package can provide a loader that was asked for.", "limited"),
    "foreign_loader_hint": _note("Arm loaders on an x86_64 host get Nsight's GUI past one check only."),
    "proof_not_run": Kind("info", "unproved", "A proof could not run, or was turned off."),
    "proof_failed": _fault("A tool failed its proof, for a cause that no other finding describes."),
    "no_report": _fault("A capture wrote no readable report, or none of the program itself."),
    "capture_stalled": _warning("nsys hung after the workload had ended, and worked on a later try."),
    "no_samples": _fault("The user's report holds no CPU samples."),
    "container_blocks_sampling": _warning(
        "The container may not sample; tracing is not affected.", "limited"
    ),
    "no_call_stacks": _warning("The user's samples have no call stacks.", "limited"),
    "program_fails_under_tool": _fault("nsys wrote a report, and the program that it ran did not end well."),
    "own_copy_fails": _fault("A user's PATH leads to a copy of a tool that fails, and the host's own works."),
    "variable_breaks_tool": _fault("A tool fails with one of a user's variables, and works without it."),
    "own_settings_break_tool": _fault(
        "A tool fails with the files in a user's home, and works without them."
    ),
    "limit_breaks_tool": _fault("A tool fails under a limit that the user's shell has set with `ulimit`."),
    "login_limit_breaks_tool": _fault("A tool fails under a limit that the host sets at the user's login."),
    "tmp_full": _fault("A tool failed, and its temporary folder is full."),
    "tmp_closed": _fault("A tool failed, and the user cannot write to `/tmp`."),
    "session_files_stuck": _fault("Files that an earlier nsys left in the temporary folder stop nsys."),
    "cupti_shadowed": _warning(
        "A CUPTI on a user's `LD_LIBRARY_PATH` is loaded in place of a Python wheel's.", "limited"
    ),
    "mps_running": _fault("The tool does not work while NVIDIA's Multi-Process Service (MPS) runs."),
    "gpu_without_counters": _fault("This model of GPU lets no tool read its counters."),
    "gpu_unsupported": _fault("The release in use is too old or too new for the GPU or its driver."),
    "mig_needs_option": _note("On a MIG instance, ncu needs `--clock-control none`."),
    "raw_timestamps_fail": _fault("nsys records kernels only with `CuptiUseRawGpuTimestamps=false`."),
    "account_closed": _warning("A listed account has expired, or has no shell to log in to.", "limited"),
    "group_empty": _warning("A listed group has no members.", "limited"),
    "group_incomplete": _warning("A listed group may have members whom the directory does not list."),
    "user_not_checked": _warning("It is not known whether a listed user can profile.", "unproved"),
    "batch_shell_fails": _warning(
        "A tool fails in a user's batch shell, and not in the terminal.", "limited"
    ),
    "not_set_up": _warning(
        "The host is not set up. The findings beneath it decide its severity and verdict."
    ),
    "command_missing": _warning("The command `gpulab-profiling`, or its settings, is absent or outdated."),
    "monitoring_off": _warning("The timer that checks the host is absent, outdated, stopped or cannot run."),
    "metrics_not_read": _warning("The host's node_exporter does not read `profiling_metrics_dir`."),
    "member_not_listed": _note("The group `debug` has members who are not in `profiling_users`."),
    "command_impossible": _note("The host's Python is too old for the command `gpulab-profiling`."),
}
# What users can put right without an admin.
# fmt: off
USERS_OWN: tuple[FindingId, ...] = (
    "tool_shadowed", "own_copy_fails", "variable_breaks_tool", "own_settings_break_tool", "limit_breaks_tool",
    "session_files_stuck", "cupti_shadowed", "mig_needs_option", "raw_timestamps_fail", "login_needed",
    "access_in_job_only",
)
# fmt: on
