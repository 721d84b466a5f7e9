"""Errors of nvprof and the Visual Profiler, which came before nsys and ncu.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import COUNTERS, ErrorLine

ROWS = (
    ErrorLine(
        "nvprof: command not found",
        r"nvprof: (command )?not found|command not found: nvprof|'nvprof' not found"
        r"|nvvp: (command )?not found",
        "nvprof and the Visual Profiler are not installed, or are not on PATH. CUDA 13 no longer includes "
        "them.",
        advice="Use `nsys profile --stats=true` for a timeline, and `ncu` for metrics.",
    ),
    ErrorLine(
        "======== Warning: nvprof is not supported on devices with compute capability 8.0 and higher.",
        r"nvprof is not supported on devices"
        r"|Skipping profiling on device \d+ since profiling is not supported on devices? (with )?"
        r"|Profiling is not supported on devices with compute capability"
        r"|Visual Profiler is not supported on devices",
        "The GPU is too new for nvprof and the Visual Profiler. They collect no metrics from compute "
        "capability 7.5 on, and nothing from 8.0 on.",
        advice="Use `nsys profile --stats=true` for a timeline, and `ncu` for metrics.",
    ),
    ErrorLine(
        "==1027== Error: Internal profiling error 4054:1.",
        r"Internal profiling error \d|======== Error: CUDA profiling error",
        "nvprof failed inside CUPTI, and does not say why. A fault in the program's kernels, counters that "
        "are closed to you, and an nvprof that does not fit the driver are possible causes.",
        COUNTERS,
        "ncu",
        advice="Check the program with `compute-sanitizer`, or use nsys.",
        scope="vague",
    ),
    ErrorLine(
        "======== Warning: No CUDA application was profiled, exiting",
        r"No CUDA application was profiled|Warning: No profile data collected"
        r"|No API activities were profiled|Child processes are not profiled\. Use option",
        "nvprof saw no CUDA work. The program did none, did it in a child process, or ended before its "
        "data was written.",
        advice="Pass `--profile-child-processes`, and call `cudaProfilerStop()` before the program ends.",
    ),
    ErrorLine(
        "==1027== Warning: Some profiling data are not recorded.",
        r"Some profiling data are not recorded|records have invalid timestamps due to insufficient",
        "nvprof lost records, as the program ended before they were written or a buffer was too small.",
        advice="Call `cudaProfilerStop()` before the program ends, or raise `--device-buffer-size`.",
    ),
    ErrorLine(
        "======== Error: Application received signal 139",
        r"======== Error: Application (received signal|returned non-zero code)",
        "The program crashed or failed under nvprof.",
        advice="Run it without nvprof. If it then works, try `--unified-memory-profiling off`, or use nsys.",
        scope="vague",
    ),
    ErrorLine(
        "Nvvp: An error has occurred. See the log file",
        r"Nvvp: An error has occurred|Nvvp: (Cannot open display|JVM terminated)|in order to run Nvvp",
        "The Visual Profiler did not start. It needs a display and Java 8, and fails with a newer Java.",
        ("tool_library_missing", "tool_broken", "display_not_passed"),
        "nvvp",
        advice="Name a Java 8 with `nvvp -vm /path/to/java`.",
    ),
)
