"""Errors of CUPTI, also as PyTorch, TensorFlow, JAX and Triton print them.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import COUNTERS, MISFIT, ErrorLine, errors_of

ROWS = errors_of(
    "cupti",
    ErrorLine(
        "libcupti.so.12: cannot open shared object file",
        r"libcupti\.so[.\d]*'?[:;].{0,80}cannot open"
        r"|Could not (load dynamic library|dlopen library) .libcupti|Couldn.t open CUDA library libcupti"
        r"|libcupti\.so[.\d]* (=> )?not found|Unable to load cuPTI",
        "CUPTI of this version is not installed, or lies outside the loader's path.",
        ("tool_missing", "tool_not_on_path"),
        advice="Add the folder of that libcupti.so, often the toolkit's extras/CUPTI/lib64, to "
        "LD_LIBRARY_PATH.",
    ),
    ErrorLine(
        "libtorch_cpu.so: undefined symbol: cuptiActivityEnableDriverApi, version libcupti.so.12",
        r"undefined symbol:? cupti\w+|symbol cupti\w+,? version libcupti\S{0,12} not defined",
        "An older CUPTI on LD_LIBRARY_PATH is loaded in place of the one that the program was built for, "
        "such as the one in PyTorch's wheels.",
        ("cupti_shadowed",),
        advice="Take the CUDA toolkit's folders off LD_LIBRARY_PATH, or put the wheel's "
        "nvidia/cuda_cupti/lib first.",
    ),
    ErrorLine(
        "fatal error: cupti.h: No such file or directory",
        r"cupti\.h'?:? (No such file|file not found)|cannot find -lcupti",
        "The compiler does not find CUPTI's headers or library. CUPTI is not installed, or lies in the "
        "toolkit's extras/CUPTI folder.",
        ("tool_missing",),
        advice="Pass the folder of cupti.h with `-I`, and that of libcupti.so with `-L`.",
    ),
    ErrorLine(
        "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED (39)",
        r"CUPTI_ERROR_(MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED|DISABLED)|already subscribed to CUPTI"
        r"|cupti(?<!\wcupti)\w{1,40}:? (with )?error 39\b",
        "CUPTI serves one profiler in a process, and another one already has it. Usually a framework's "
        "profiler runs under nsys, ncu or cuda-gdb.",
        advice="Use one profiler at a time: turn off the profiler of PyTorch, TensorFlow or JAX, or run "
        "without NVIDIA's tool.",
    ),
    ErrorLine(
        "CUPTI_ERROR_MAX_LIMIT_REACHED",
        r"CUPTI_ERROR_MAX_LIMIT_REACHED",
        "One of CUPTI's limits was reached. From cuptiSubscribe, it means that another profiler already "
        "uses CUPTI. While records are read, it only marks the end of a buffer.",
        advice="Use one profiler at a time.",
    ),
    ErrorLine(
        "CUPTI_ERROR_NOT_INITIALIZED (15)",
        r"CUPTI_ERROR_NOT_INITIALIZED|cupti(?<!\wcupti)\w{1,40}:? (with )?error 15\b",
        "CUPTI could not connect to the driver. This CUPTI may not fit the driver or the GPU, no GPU may "
        "be usable, or CUPTI's libnvperf libraries may be missing.",
        (*MISFIT, "gpu_unusable", "cupti_shadowed"),
        advice="Use a CUPTI, or a build of your framework, for a CUDA version that both the driver and the "
        "GPU support.",
    ),
    ErrorLine(
        "CUPTI_ERROR_INVALID_DEVICE (2)",
        r"CUPTI_ERROR_INVALID_(DEVICE|CHIP_NAME)|cupti(?<!\wcupti)\w{1,40}:? (with )?error 2\b",
        "CUPTI does not accept the GPU. Usually this CUPTI is older than the GPU.",
        (*MISFIT, "cupti_shadowed"),
        advice="Use a newer CUPTI, or a build of your framework for a newer CUDA.",
    ),
    ErrorLine(
        "CUPTI_ERROR_LEGACY_PROFILER_NOT_SUPPORTED",
        r"CUPTI_ERROR_(LEGACY_PROFILER_NOT_SUPPORTED|OLD_PROFILER_API_INITIALIZED)"
        r"|cupti(?<!\wcupti)\w{1,40}:? (with )?error 38\b",
        "The program uses CUPTI's old interface for events and metrics. That interface does not work from "
        "compute capability 7.5 on, or together with the new one.",
        advice="Use ncu, or a release of the program that has moved to CUPTI's newer profiling interface.",
    ),
    ErrorLine(
        "CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED",
        r"CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED",
        "This function of CUPTI does not work on a MIG instance.",
        advice="Profile on a whole GPU.",
    ),
    ErrorLine(
        "CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED",
        r"CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED(?!_WITH_MPS)"
        r"|Unified Memory (trace is not supported|cannot be traced)"
        r"|unified memory profiling (failed|is not supported)",
        "Unified memory cannot be traced here. The GPU, the system, your permissions or a lack of "
        "peer-to-peer access between GPUs can prevent it.",
        advice="Turn that part off. In nvprof, pass `--unified-memory-profiling off`, and in nsys leave "
        "out the `--cuda-um-` options.",
    ),
    ErrorLine(
        "CUPTI_ERROR_NOT_SUPPORTED",
        r"CUPTI_ERROR_(NOT_SUPPORTED|API_NOT_IMPLEMENTED|CDP_TRACING_NOT_SUPPORTED)",
        "This CUPTI does not offer the requested function on this GPU or system.",
        MISFIT,
        advice="Turn that feature of the profiler off, or try a CUPTI that fits the driver and the GPU.",
    ),
    ErrorLine(
        "CUPTI_ERROR_OUT_OF_MEMORY",
        r"CUPTI_ERROR_OUT_OF_MEMORY",
        "CUPTI could not allocate memory for its records.",
        advice="Leave more of the GPU's and the host's memory free, or profile fewer steps.",
    ),
    ErrorLine(
        "CUPTI_ERROR_UNKNOWN (999)",
        r"CUPTI_ERROR_(UNKNOWN|HARDWARE)\b|cupti(?<!\wcupti)\w{1,40}:? (with )?error 999\b"
        r"|cupti(?<!\wcupti)\w{1,40}:? (with )?error 9\b",
        "CUPTI failed without naming a cause. TensorFlow and JAX also give the code 999 when they cannot "
        "load CUPTI at all.",
        ("tool_missing", "tool_not_on_path", "cupti_shadowed", *MISFIT, "proof_failed"),
        advice="Check that the CUPTI of your framework's CUDA version is installed, and that it is not too "
        "old or too new for the driver.",
    ),
    ErrorLine(
        "CUPTI_ERROR_INVALID_PARAMETER (1)",
        r"CUPTI_ERROR_(?!INSUFFICIENT_PRIVILEGES|manager)[A-Z_]+",
        "CUPTI refused a call, for the reason that the code names. The profiler used CUPTI wrongly, or was "
        "built for another CUPTI than the one that was loaded.",
        ("cupti_shadowed", "tool_unfit"),
        advice="Check that LD_LIBRARY_PATH leads to no other CUPTI, and update the profiler or framework.",
        scope="general",
    ),
    ErrorLine(
        "CUPTI error: CUPTI could not be loaded or symbol could not be found.",
        r"CUPTI could not be loaded or symbol could not be found|Failed to load libcupti",
        "TensorFlow or JAX could not use CUPTI. Usually the CUPTI of the CUDA version that it was built "
        "for is not on the loader's path, but other failures of CUPTI are shown in the same words.",
        ("tool_missing", "tool_not_on_path", "cupti_shadowed", *COUNTERS),
        advice="Look for an earlier line about libcupti, and add that library's folder to LD_LIBRARY_PATH.",
        scope="vague",
    ),
    ErrorLine(
        "CUPTI initialization failed - CUDA profiler activities will be missing",
        r"CUPTI initialization failed|If you see CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
        r"|cupti(?<!\wcupti)\w{1,40}: ignored due to a previous error"
        r"|cupti_interface_->.{1,150}failed with error|Failed to execute cupti\w+ with error",
        "The framework's profiler could not start CUPTI, so its trace will lack the GPU's work. The cause "
        "is in the first line that gives a CUPTI error.",
        ("tool_missing", "cupti_shadowed", "gpu_unusable", *MISFIT, *COUNTERS),
        advice="Paste the lines before this one too.",
        scope="vague",
    ),
    ErrorLine(
        "RuntimeError: Trace is already saved.",
        r"Trace is already saved",
        "torch.profiler can export a trace only once. Usually a handler in `on_trace_ready`, such as "
        "TensorBoard's, has exported it before export_chrome_trace is called.",
        advice="Keep either the handler or the call of export_chrome_trace.",
    ),
    ErrorLine(
        "Failed to recover relationship between all profiler and kineto events",
        r"Failed to recover relationship between all profiler and kineto events",
        "torch.profiler could not match its own events with those of CUPTI. One cause is that counter "
        "metrics were asked of a build of PyTorch that has CUPTI's range profiler turned off.",
        advice="Leave `profiler_metrics` out, or upgrade PyTorch. ncu reads those counters too.",
    ),
    ErrorLine(
        "Exceeded max GPU buffer count (128 > 128) - terminating tracing",
        r"Exceeded max GPU buffer count|CUPTI activity buffers? (is |are )?(full|dropped)",
        "The framework's profiler has filled its buffers, and the rest of the GPU's work is missing from "
        "the trace.",
        advice="Profile fewer steps.",
    ),
)
