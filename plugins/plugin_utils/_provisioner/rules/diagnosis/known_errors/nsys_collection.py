"""Errors that nsys prints while it records a program.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import COUNTERS, SAMPLING, SURROUNDINGS, ErrorLine, errors_of

ROWS = errors_of(
    "nsys",
    ErrorLine(
        "WARNING: CPU IP/backtrace sampling not supported, disabling.",
        r"backtrace sampling (is )?not supported|CPU sampling (is )?not supported"
        r"|context switch tracing not supported|perf_event_open syscall available: Fail"
        r"|Sampling Environment: Fail|\(process-tree\): Fail|Sampling trigger event available: Fail"
        r"|does not allow enabling CPU profiling|Unable to configure the collection of CPU IP"
        r"|The collection of CPU IP/backtrace samples, context switch data, or event sampling data failed"
        r"|IP/backtrace sampling will be disabled|CPU sampling requires (root|administrative)",
        "The kernel or a container refuses CPU sampling. nsys goes on without samples, and exits 0.",
        (*SAMPLING, "no_samples", "tegra_needs_root"),
        advice="If you need only the GPU's timeline, pass `--sample=none --cpuctxsw=none`.",
    ),
    ErrorLine(
        "Unable to collect CPU kernel IP/backtrace samples. perf event paranoid level is 2.",
        r"Unable to collect CPU kernel IP|requires root privileges or a paranoid level",
        "The kernel's `perf_event_paranoid` is too strict for this feature. Samples inside the kernel need "
        "level 1 or lower, and system-wide sampling needs level 0 or lower.",
        SAMPLING,
        advice="Your own code can still be sampled. For more, run nsys as root or ask the administrator "
        "for a lower level.",
    ),
    ErrorLine(
        "[Broken backtraces]",
        r"broken backtraces",
        "The call stacks cannot be unwound. If the host is not the cause, the program lacks frame pointers "
        "or unwind tables.",
        ("tool_known_bad", "no_call_stacks", "tegra_needs_root", *SAMPLING),
        case="c-backtraces-are-broken-on-jetpack-451",
        advice="Compile with `-g -fno-omit-frame-pointer`, or pass `--backtrace=dwarf`.",
    ),
    ErrorLine(
        "Warning: LBR backtrace method is not supported on this platform. DWARF backtrace method will be "
        "used.",
        r"LBR backtrace (method is )?not supported",
        "This CPU or virtual machine has no Last Branch Record, so nsys unwinds call stacks with DWARF. "
        "The capture is not harmed.",
        advice="Pass `--backtrace=dwarf` to silence the warning.",
        scope="harmless",
    ),
    ErrorLine(
        "SKIPPED: report.sqlite does not contain CUDA kernel data.",
        r"does not contain (CUDA (kernel|trace|memory)|GPU (memory|kernel|trace)) data"
        r"|No CUDA events collected|no such table: CUPTI_ACTIVITY_KIND_"
        r"|CUDA profiling might have not been started correctly|No CUDA kernels were executed on the GPU",
        "The report holds no GPU work of this kind. Either the program did none while nsys recorded, or "
        "nsys could not trace it: nsys is older than the driver, or lacks the timestamp setting that WSL2 "
        "and some sandboxes need. The work may also have been in a child process that nsys did not follow, "
        "as with vLLM's engine.",
        (
            "wsl_timestamps",
            "raw_timestamps_fail",
            "tool_discouraged",
            "tool_unfit",
            "gpu_unsupported",
            "gpu_unusable",
            "proof_failed",
        ),
        advice="Check that `--trace` includes `cuda`, and that the program's CUDA calls succeed without "
        "nsys. For a forked child, pass `--trace-fork-before-exec=true`, or start it by spawning: in vLLM, "
        "set `VLLM_WORKER_MULTIPROC_METHOD=spawn`.",
    ),
    ErrorLine(
        "Unsupported Python version detected: 3.14.0. Python Sampling is therefore disabled.",
        r"Unsupported Python version detected",
        "This nsys cannot sample that Python, so the report has no Python stacks. It asks for a newer Python "
        "even if yours is too new for it.",
        advice="Use a newer nsys, or a Python that is older than your nsys and at least 3.9.",
    ),
    ErrorLine(
        "Installed CUDA driver version (13.1) is not supported by this build of Nsight Systems.",
        r"driver version \(\S{1,12}\) is not supported"
        r"|is not supported, using libraries for older driver version"
        r"|Could not parse \d+ CUPTI activity records",
        "nsys is older than the driver. It traces CUDA with older libraries, and may record no kernels.",
        ("tool_discouraged", "tool_unfit", "gpu_unsupported"),
        advice="Use a newer release of nsys.",
    ),
    ErrorLine(
        "Installed CUDA driver version (10.2) is no longer supported.",
        r"CUDA driver version \(\S{1,12}\) is no longer supported",
        "The driver is too old for this nsys, which therefore cannot trace CUDA.",
        ("tool_unfit", "gpu_unsupported"),
        advice="Use an older release of nsys, or have the driver upgraded.",
    ),
    ErrorLine(
        "Not all CUDA events might have been collected.",
        r"Not all (CUDA|NVTX|OS runtime libraries|cuDNN|cuBLAS|MPI|OpenMP) events might have been"
        r" collected",
        "nsys cannot be sure that it has the last events. Usually the process was killed, or the recording "
        "ended, before its buffers were written.",
        advice="Let the program end by itself, or call `cudaProfilerStop()` before it ends.",
        scope="harmless",
    ),
    ErrorLine(
        "FATAL ERROR: TimeConversion.cpp(312): Throw in function ConvertGpuTicksToSyncNs",
        r"ConvertGpuTicksToSyncNs|TimeConversion\.cpp\(\d+\)|Time conversion from GPU UUID"
        r"|GPU time conversion not available|Time conversion is not available for GPU",
        "nsys cannot convert the GPU's raw timestamps to the host's time. This happens in some cloud "
        "sandboxes and under WSL2.",
        ("raw_timestamps_fail", "wsl_timestamps"),
        advice="Add the line `CuptiUseRawGpuTimestamps=false` to the file that `nsys -z` names.",
    ),
    ErrorLine(
        "what(): Expected shared object name, found a path delimiter",
        r"Expected shared object name, found a path delimiter",
        "nsys's tracing of the OS runtime (osrt) aborted the program while it loaded a library. nsys "
        "2024.6 does so when Open MPI 5 or UCX starts.",
        advice="Leave `osrt` out of the traced APIs, as in `--trace=cuda,nvtx,mpi`.",
    ),
    ErrorLine(
        "Failed to probe the process (sync). Timeout: 2 sec",
        r"Failed to probe the process \(",
        "A process that nsys started did not answer in time. Known causes are a library in LD_PRELOAD, "
        "such as jemalloc or a cluster's XALT, and a very slow host.",
        ("variable_breaks_tool", "limit_breaks_tool", "no_report"),
        advice="Run `unset LD_PRELOAD`, and try again.",
    ),
    ErrorLine(
        "Connection to Agent is lost.",
        r"Connection to Agent is lost|Connection to Agent lost\. This is most likely"
        r"|Agent launcher failed|Failed to spawn agent|Session shuts down due to a fatal error"
        r"|Local Endpoint is not available"
        r"|Failed to (open|open or create) session (storage|manager file lock)"
        r"|Failed to connect to the application\. Has it been run with Injection",
        "nsys's background process did not start, died or cannot be reached. The message does not say why: "
        "a full temporary folder, files left by an earlier run, a limit of the shell and a defect of nsys "
        "are all possible.",
        SURROUNDINGS,
        advice="Try again with TMPDIR set to an empty folder on a local disk.",
    ),
    ErrorLine(
        "Collection stop is not allowed in this state.",
        r"Collection (start|stop) is not allowed in this state|Configuring is not allowed in this state"
        r"|Process launch is not allowed in this state|Session shutdown is not allowed in this state"
        r"|The request is not applicable in this state|There are no active sessions",
        "The nsys session is not in a state that fits the command. For example, `nsys stop` found nothing "
        "that is recording.",
        advice="Look at `nsys sessions list`. All commands of one session need the same user and the same "
        "TMPDIR.",
    ),
    ErrorLine(
        "Session name 'run' is already in use.",
        r"Session name '\S{1,100}' is already in use|Session with name '\S{1,100}' is already in use"
        r"|Another system-wide CUDA trace session might already be running",
        "An earlier nsys session still exists, or its files were left behind.",
        ("session_files_stuck",),
        advice="Find it with `nsys sessions list`, and end it with `nsys shutdown --session=NAME`.",
    ),
    ErrorLine(
        "Generated: No reports were generated.",
        r"Generated: No reports were generated|^No reports were generated\.?$",
        "nsys recorded nothing. Usually the capture range never began, or the program ended before "
        "`--delay` had passed.",
        ("no_report",),
        advice="Try without `--capture-range` and `--delay`. For an NVTX range with a plain name, set "
        "`NSYS_NVTX_PROFILER_REGISTER_ONLY=0`.",
    ),
    ErrorLine(
        "The target application terminated. One or more process it created re-parented.",
        r"process it created re-parented|Waiting for termination of re-parented processes",
        "The program has ended, and nsys waits for child processes that are still running.",
        advice="Pass `--wait=primary`, or end those processes.",
    ),
    ErrorLine(
        "#1 0x00007ff5c8b0f1da in ?? () from libToolsInjection64.so",
        r"\(\) from \S{0,200}libToolsInjection\w{0,30}\.so|undefined symbol: dlsym hook",
        "The program failed in or under nsys's tracing library, which hooks the loading of libraries. Some "
        "releases of nsys clash with libraries such as NCCL in this way.",
        ("program_fails_under_tool", "tool_known_bad"),
        advice="Try a newer nsys, and trace fewer APIs, as in `--trace=cuda,nvtx`.",
        scope="vague",
    ),
    ErrorLine(
        "RuntimeError: Error in dlopen or dlsym: libcaffe2_nvrtc.so: cannot open shared object file",
        r"Error in dlopen( or dlsym)?: lib(caffe2_nvrtc|thnvrtc)\.so",
        "PyTorch did not find one of its own libraries. Under a profiler, that is a defect of old releases "
        "of nsys and ncu, which lose the program's search path for libraries.",
        advice="Use a newer profiler, or add PyTorch's lib folder to LD_LIBRARY_PATH.",
    ),
    ErrorLine(
        "The target application returned non-zero exit code 1",
        r"target application returned non-zero exit code|target application terminated with signal",
        "The profiled program itself failed or was killed.",
        ("program_fails_under_tool",),
        advice="Run the program without nsys. If it then works, trace fewer APIs, as in `--trace=cuda,nvtx`.",
        scope="vague",
    ),
    ErrorLine(
        "ERROR: ld.so: object 'libToolsInjectionProxy64.so' from LD_PRELOAD cannot be preloaded",
        r"libToolsInjection\w{0,30}\.so' from LD_PRELOAD cannot be preloaded"
        r"|injection (library )?initialization failed|Cannot initialize CUDA event collection"
        r"|Could not load the CUPTI library\. Please make sure",
        "A tracing library of nsys could not be loaded into the program, or did not start there. The "
        "installation may be incomplete or hidden from the program, as in a container, or the release may "
        "not fit the driver.",
        ("tool_damaged", "tool_discouraged", "gpu_unsupported", "variable_breaks_tool"),
        advice="Run nsys inside the same container as the program, and try a release that is at least as "
        "new as the driver.",
        scope="vague",
    ),
    ErrorLine(
        "Blackwell GB10B | NVIDIA Thor PCI[0000:01:00.0] - Insufficient privilege",
        r"\] - Insufficient privilege(, see \S{1,80})?"
        r"|Insufficient privilege(, see|:) \S{0,60}ERR_NVGPUCTRPERM"
        r"|gpu-metrics-devices? .{0,200}Insufficient privilege(, see \S{1,80})?",
        "nsys's GPU metrics read the GPU's counters, which the driver keeps for administrators. In a "
        "container, even root needs the capability CAP_SYS_ADMIN.",
        COUNTERS,
        "ncu",
        advice="Leave out `--gpu-metrics-devices`, as tracing does not need the counters. Or start the "
        "container with `--cap-add SYS_ADMIN`.",
    ),
    ErrorLine(
        "GPU Metrics [0]: Already under profiling",
        r"Already under profiling|Concurrent GPU Metrics sampling within a single MIG",
        "Another program samples this GPU's counters, such as DCGM or a second nsys.",
        ("dcgm_running", "counters_in_use"),
        "ncu",
        advice="Collect GPU metrics in one process only. An administrator can pause DCGM with `dcgmi "
        "profile --pause`.",
    ),
    ErrorLine(
        "Illegal --gpu-metrics-devices usage. None of the installed GPUs are supported.",
        r"Illegal --gpu-metrics-devices? (usage|argument)|None of the installed GPUs are supported"
        r"|GPU Metrics: (Some GPUs are not supported|NVIDIA GPUs not found)",
        "nsys cannot sample this GPU's metrics. The counters may be closed to you or in use, or this nsys "
        "may not support the GPU or find it.",
        (*COUNTERS, "counters_in_use", "gpu_without_counters", "gpu_unsupported", "gpu_unusable"),
        advice="`nsys profile --gpu-metrics-devices=help` gives the reason for each GPU. Tracing works "
        "without the option.",
        scope="vague",
    ),
    ErrorLine(
        "GPU Metrics [0]: NVPA_STATUS_ERROR",
        r"GPU Metrics \[\d+\]: (NVPA_STATUS_\w+|Sampling buffer overflow)",
        "The sampling of GPU metrics failed, so the report lacks some or all of them. Another user of the "
        "counters and too high a sampling rate are possible causes.",
        ("dcgm_running", "counters_in_use", "tool_discouraged"),
        advice="Lower `--gpu-metrics-frequency`, or record for a shorter time.",
    ),
)
