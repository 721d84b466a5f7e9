"""Errors of ncu that come from its command line or from the profiled program.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import COUNTERS, MISFIT, ErrorLine, errors_of

ROWS = errors_of(
    "ncu",
    ErrorLine(
        "==ERROR== LaunchFailed",
        r"==ERROR== ?(Error: )?Launch(Failed|Timeout)",
        "A kernel failed while ncu ran it. The kernel may have a fault of its own, or may not survive "
        "being replayed, as when it waits for the host or for another kernel.",
        advice="Check the program with `compute-sanitizer`. If it is clean, try `--replay-mode application`.",
    ),
    ErrorLine(
        "==ERROR== Failed to save memory for replay.",
        r"Failed to (save|restore) memory for replay|Context(Save|Restore)Failed"
        r"|==ERROR== (Error: )?OutOfMemory",
        "ncu saves the GPU's memory so that it can run a kernel several times, and that failed. Usually "
        "too little memory is free, or the memory is shared with other processes.",
        advice="Pass `--replay-mode application`, or profile a smaller problem.",
    ),
    ErrorLine(
        "NvMapMemAllocInternalTagged failed: error 12",
        r"NvMapMem(AllocInternalTagged|HandleAlloc)\b.{0,40}error 12\b",
        "A Jetson has no memory left for the GPU, which shares it with the system. Under ncu, the copy of "
        "the GPU's memory for replaying a kernel often takes the rest.",
        advice="Free memory or profile a smaller problem. Under ncu, pass `--replay-mode application`.",
    ),
    ErrorLine(
        "==WARNING== Backing up device memory in system memory. Kernel replay might be slow.",
        r"Backing up device memory (in|to) (system memory|a file|file)",
        "The GPU has no room for the copy of its memory that ncu makes between passes. Profiling goes on, "
        "slowly.",
        advice="`--replay-mode application` needs no such copy.",
        scope="harmless",
    ),
    ErrorLine(
        "==WARNING== Launching the workload is taking more time than expected.",
        r"Launching the workload is taking more time than expected",
        "A kernel is slow or stuck under ncu. ncu runs one kernel at a time, so kernels that wait for each "
        "other, such as NCCL's, never end.",
        advice="Wait if the kernel is long. Otherwise leave such kernels out with `--kernel-name`, or "
        "profile them together with `--replay-mode app-range`.",
    ),
    ErrorLine(
        "==ERROR== Failed to find metric regex:^dram_read_bytes",
        r"Failed to find metric (regex:|\w{1,30}__)|==ERROR== Failed to find metric"
        r"|to access the following \d+ metrics|The below metrics are either invalid"
        r"|CUPTI_ERROR_INVALID_(METRIC|EVENT)_(NAME|ID)",
        "A metric's name is wrong, or this GPU does not offer the metric. The names differ between GPUs, "
        "and nvprof's names are not ncu's.",
        advice="`ncu --query-metrics` lists the GPU's metrics. If the line is only a warning, the other "
        "metrics are still collected.",
    ),
    ErrorLine(
        "==ERROR== Option '--section Foo' did not match any section.",
        r"did not match any section|No metrics to collect found in sections",
        "The section or set that you named does not exist in this ncu, or ncu found no section files.",
        advice="`ncu --list-sets` and `ncu --list-sections` list the names.",
    ),
    ErrorLine(
        "==ERROR== PM sampling is not supported on this device.",
        r"PM sampling is not supported on (this )?device|Device does not support PM sampling",
        "This GPU or its set-up does not offer the sampling of counters over time.",
        advice="Leave out the PmSampling sections, for example with `--set basic`.",
    ),
    ErrorLine(
        "==ERROR== Unexpected number of profiled kernels.",
        r"Unexpected number of profiled kernels|Check the --app-replay-match|Found no matching kernel for",
        "Application replay runs the program several times, and the program launched different kernels in "
        "each run.",
        advice="Make the program deterministic, narrow the choice with `--kernel-name`, or use "
        "`--replay-mode kernel`.",
    ),
    ErrorLine(
        "==ERROR== Kernel nodes of a graph which can have conditional nodes are not supported for profiling.",
        r"kernel nodes [a-z -]{1,70} are not supported for profiling|Profiling during a stream capture",
        "ncu cannot profile single kernels of this kind of CUDA graph, or while a graph is being captured.",
        advice="Pass `--graph-profiling graph`, or run the program without CUDA graphs.",
    ),
    ErrorLine(
        "==ERROR== Option --import-source is not supported during range replay.",
        r"is not supported (in|during) range replay|Skipping invalid capture range"
        r"|Failed to (begin|end) recording range|No ranges were profiled",
        "Range replay found no range, or met an option, metric or CUDA call that it does not support.",
        advice="Mark a range with `cudaProfilerStart()` and `cudaProfilerStop()`, and try `--replay-mode "
        "app-range`.",
    ),
    ErrorLine(
        "==ERROR== File report.ncu-rep already exists. Use '-f' for overwriting the file.",
        r"already exists\. Use '-f' for overwriting",
        "ncu does not overwrite an existing report unless it is told to.",
        advice="Pass `-f`, or choose another name with `-o`.",
    ),
    ErrorLine(
        "==ERROR== Unable to write to file report.ncu-rep. Please verify this file is not locked, and "
        "writable.",
        r"Please verify this file is not locked, and writable|Failed to save the report to file"
        r"|==ERROR== Failed to create report",
        "ncu cannot write the report. Its folder is missing, full or closed to you, or the file is locked.",
        advice="Give `-o` a path in an existing folder that you can write to.",
    ),
    ErrorLine(
        "==ERROR== Failed to load report file 'report.ncu-rep'.",
        r"==ERROR== (Failed to load|Could not open) report file|not an Nsight Compute profiler report"
        r"|report file version is not compatible with this version of Nsight Compute",
        "ncu cannot read this report. It is missing, incomplete, from a newer ncu, or not a report of ncu.",
        advice="Open it with the release that wrote it, or a newer one. A .nsys-rep file belongs to Nsight "
        "Systems.",
    ),
    ErrorLine(
        "==ERROR== './app' does not exist or is not an executable.",
        r"does not exist or is not an executable\. Please make sure"
        r"|==ERROR== \S{1,300} does not exist or is not an executable"
        r"|The target application is not an executable binary"
        r"|If the target application is a script, try prepending"
        r"|Target application doesn.t exist or is not a valid executable"
        r"|Launching the target application failed|Error launching target app"
        r"|Missing executable to launch",
        "The tool cannot start the program. The path is wrong, the file is not executable, or an option's "
        "value was taken for the program.",
        advice="Give the program's full path after the tool's options. Start a script through its "
        "interpreter, as in `python train.py`.",
    ),
    ErrorLine(
        "==ERROR== unrecognised option '--foo'. Use --help for further details.",
        r"==ERROR== (unrecognised option|option '\S{1,60}' is ambiguous|the (required )?argument"
        r"|Invalid (option|regex)|Failed to parse options)"
        r"|==ERROR== [^=]{1,200}Use --help for further details|--nvtx-include requires --nvtx",
        "This ncu does not accept an option or its value. Options differ between releases.",
        advice="Compare the command with `ncu --help`. ncu's options must stand before the program's name.",
    ),
    ErrorLine(
        "==ERROR== Failed to connect to process 2911.",
        r"==ERROR== Failed to connect (to process|to localhost|\.)|==ERROR== No attachable process found"
        r"|Failed to find attachable processes on",
        "The tool could not reach the program that it is to examine. The program may have ended at once, "
        "or the local connection between the two may be blocked.",
        ("tmp_closed", "variable_breaks_tool", "proof_failed"),
        advice="Check that the program runs without the tool, and that the temporary folder is writable.",
    ),
    ErrorLine(
        "==WARNING== No source files were imported.",
        r"No source files were imported",
        "The program has no line information, so the report cannot show its source. The metrics are not "
        "affected.",
        advice="Compile with `-lineinfo`.",
        scope="harmless",
    ),
    ErrorLine(
        "==ERROR== Failed to prepare kernel for profiling",
        r"Failed to prepare (kernel|range) for profiling"
        r'|Failed to profile (kernel )?"[^"]{1,300}" in (client )?process|==ERROR== Failed to profile'
        r"|An error occurred while trying to profile"
        r"|An error was reported by the (driver|counter measurement library)",
        "ncu could not profile a kernel. This line does not say why, and the cause is in another ==ERROR== "
        "line near it.",
        (*MISFIT, *COUNTERS, "counters_in_use", "proof_failed"),
        advice="Paste all of ncu's output.",
        scope="vague",
    ),
    ErrorLine(
        "==ERROR== The application returned an error code (9).",
        r"The application returned an error code \(",
        "The profiled program failed or was killed. The number is its exit code or signal: 11 is usually a "
        "crash, and 9 often means that ncu ended it after an earlier error.",
        advice="Read the lines before this one, and check that the program runs without ncu.",
        scope="vague",
    ),
    ErrorLine(
        "==WARNING== No kernels were profiled.",
        r"No kernels were profiled|Profiling kernels launched by child processes requires",
        "The profiler saw no kernel. The program launched none, a filter matched none, the kernels ran in "
        "a child process, or the profiler does not support the GPU.",
        ("gpu_unusable", "gpu_unsupported"),
        advice="Check that the program's CUDA calls succeed. With ncu, pass `--target-processes all` and "
        "drop filters such as `--kernel-name` and `--launch-skip`.",
        scope="vague",
    ),
)
