"""Errors of cuda-gdb, in a terminal or under VS Code.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import DEBUG_NODES, MISFIT, ErrorLine, errors_of

ROWS = errors_of(
    "cuda_gdb",
    ErrorLine(
        "CUDBG_ERROR_INVALID_DEVICE(0xb)",
        r"CUDBG_ERROR_INVALID_DEVICE|One or more CUDA devices cannot be used for debugging",
        "The debugger cannot use the GPU. On a Jetson, the user cannot open the GPU's debug nodes. "
        "Elsewhere, this cuda-gdb may not support the GPU.",
        (*DEBUG_NODES, "gpu_unsupported"),
        case="b-cuda-gdb-on-a-jetson-says-cudbg_error_invalid_device",
        advice="On a Jetson, join the group `debug` and log in again.",
    ),
    ErrorLine(
        "GPU debugging features are disabled",
        r"GPU debugging features are disabled",
        "A vGPU's hypervisor, or Windows under WSL2, forbids debugging.",
        ("debugging_forbidden",),
        advice="Ask the hypervisor's administrator to enable debugging for the virtual machine. Under "
        "WSL2, enable the debugger interface in Windows.",
    ),
    ErrorLine(
        "ptrace: Operation not permitted.",
        r"ptrace: Operation not permitted|check the setting of /proc/sys/kernel/yama/ptrace_scope"
        r"|Could not trace the inferior process",
        "The kernel or a container forbids attaching.",
        (
            "ptrace_too_strict",
            "ptrace_in_container",
            "debugging_forbidden",
        ),
        advice="Start the program from the debugger instead of attaching to it. Start a container with "
        "`--cap-add SYS_PTRACE`.",
    ),
    ErrorLine(
        "Could not find or load libcudadebugger.so.1",
        r"Could not (find|load)[\w -]{0,40} \(?libcudadebugger\.so|libcudadebugger\.so[.\d]*: cannot open"
        r"|Could not find CUDA Debugger back-?end",
        "The debugger's back end, a library of the driver, is missing or cannot be loaded.",
        ("debugger_back_end_missing", "tmp_noexec"),
        advice="Have the driver's libcudadebugger installed. A container must get it from its host.",
    ),
    ErrorLine(
        "fatal: The CUDA driver initialization failed. (error code = "
        "CUDBG_ERROR_INITIALIZATION_FAILURE(0x14))",
        r"CUDBG_ERROR_(INITIALIZATION_FAILURE|UNINITIALIZED|NO_DEVICE_AVAILABLE|FORK_FAILED)"
        r"|The CUDA driver initialization failed|error while forking off the debugger process",
        "The driver's side of the debugger did not start. The GPU may be unusable or closed to you, the "
        "back end may be missing, or /tmp may not allow programs to run.",
        ("gpu_unusable", "debugger_back_end_missing", "tmp_noexec", "debugging_forbidden", *DEBUG_NODES),
        advice="Check that the program runs without the debugger.",
    ),
    ErrorLine(
        "Error: Failed to suspend device for CUDA device 0, error=CUDBG_ERROR_INTERNAL(0xa).",
        r"CUDBG_ERROR_(INTERNAL|UNKNOWN|COMMUNICATION_FAILURE)\b"
        r"|The CUDA driver has hit an internal error|Debugger backend has encountered an error"
        r"|likely due to a crash from the CUDA backend",
        "The driver's side of the debugger failed, and does not say why. Possible causes are a cuda-gdb "
        "that does not fit the driver, a defect of the driver, as some have under WSL2, and a back end "
        "that cannot start.",
        ("debugger_back_end_missing", "tmp_noexec", "debugging_forbidden", *MISFIT),
        advice="Try the cuda-gdb of the CUDA version that `nvidia-smi` shows, or another driver.",
    ),
    ErrorLine(
        "Incompatible CUDA driver version.",
        r"Incompatible CUDA driver version|CUDBG_ERROR_INCOMPATIBLE_(API|DISPLAY_DRIVER)"
        r"|CUDA application cannot be debugged\. The CUDA driver is not compatible",
        "The tool and the driver do not fit each other. Usually the driver is older than the tool needs. "
        "nvprof also says this of a program that uses CUPTI itself.",
        MISFIT,
        advice="Use the tool of a CUDA toolkit that is no newer than the CUDA version that `nvidia-smi` "
        "shows.",
    ),
    ErrorLine(
        "All CUDA devices are used for display and cannot be used while debugging.",
        r"used for display and cannot be used while debugging|CUDBG_ERROR_(ALL|SOME)_DEVICES_WATCHDOGGED"
        r"|running on watchdogged GPU|Likely because X is running on all devices",
        "The GPU drives a display, and this GPU cannot be stopped for debugging while it does.",
        advice="Debug on another GPU or without the desktop. An older cuda-gdb also offers `set cuda "
        "software_preemption on`.",
    ),
    ErrorLine(
        "Timed out waiting for the CUDA API to initialize.",
        r"Timed out waiting for the CUDA (API|remote target) to initialize"
        r"|CUDBG_ERROR_(ATTACH_NOT_POSSIBLE|OS_RESOURCES)"
        r"|driver does not support attaching to a running CUDA|Attaching not possible\. Please verify"
        r"|resources for attaching to the application"
        r"|Failed to attach\. For more information, please see \S{1,60}cuda-gdb",
        "cuda-gdb could not attach to the GPU side of a running process. The process may not have started "
        "CUDA yet, MPS may be running, or the driver may not support attaching.",
        ("mps_running", "debugger_back_end_missing"),
        advice="Start the program from cuda-gdb instead.",
    ),
    ErrorLine(
        "Error: Failed to read memory (error=CUDBG_ERROR_INVALID_MEMORY_ACCESS(0x8))",
        r"CUDBG_ERROR_(INVALID_(MEMORY_\w+|ADDRESS)|ADDRESS_NOT_IN_DEVICE_MEM"
        r"|AMBIGUOUS_MEMORY_ADDRESS|MEMORY_(UN)?MAPPING_FAILED|MISSING_DATA)",
        "The debugger could not read or write an address on the GPU. The pointer may be invalid or not yet "
        "set, or a core dump may not hold that memory.",
        advice="Check the pointer's value, and compile with `-g -G`.",
    ),
    ErrorLine(
        "Error: Failed to read the grid status (error=CUDBG_ERROR_INVALID_GRID(0xc))",
        r"CUDBG_ERROR_[A-Z_]+",
        "The driver refused a request of cuda-gdb, for the reason that the code names. Such requests are "
        "cuda-gdb's own, so the cause is often a defect or a cuda-gdb that does not fit the driver.",
        (*MISFIT, "proof_failed"),
        advice="Try the cuda-gdb of the CUDA version that `nvidia-smi` shows.",
        scope="general",
    ),
    ErrorLine(
        "cuda-gdb: error while loading shared libraries: libtinfo.so.5",
        r"cuda-gdb\S{0,30}: error while loading shared libraries",
        "The debugger needs a library that the distribution does not install, often an old ncurses or a "
        "certain Python.",
        ("tool_library_missing", "own_copy_fails"),
    ),
    ErrorLine(
        "Error while creating variable object for watch: Error: Python not initialized",
        r"Error: Python not initialized|Python is not supported in this copy of cuda-gdb"
        r"|cuda-gdb\W{1,3}[\w ]{0,40}(load|find|open) libpython",
        "cuda-gdb could not start its Python, which VS Code needs to show variables. Releases before 11.5 "
        "have this defect, and later ones need a Python library that they support.",
        ("tool_known_bad", "tool_discouraged", "tool_library_missing"),
        advice="Use cuda-gdb 11.5 or newer.",
    ),
    ErrorLine(
        "A Unwinder should return gdb.UnwindInfo instance.",
        r"Unwinder should return gdb\.UnwindInfo|Cannot instantiate printer for default visualizer",
        "cuda-gdb's Python support failed while VS Code asked for the call stack or the variables. People "
        "have met this with old releases of cuda-gdb.",
        ("tool_discouraged",),
        advice="Try a newer cuda-gdb.",
    ),
    ErrorLine(
        "cuda-gdb/7.12/gdb/block.c:456: internal-error: Assertion failed.",
        r"cuda-gdb\S{1,100} internal-error:|cuda-[\w-]{1,30}\.[ch]:\d+: internal-error:|cuda-state error:",
        "cuda-gdb has met a defect of its own.",
        ("tool_known_bad", "tool_discouraged"),
        advice="Try a newer cuda-gdb.",
    ),
    ErrorLine(
        "cuda-gdb version (12.9.1) is not compatible with cuda-gdbserver version (12.6.0).",
        r"is not compatible with cuda-gdbserver version",
        "cuda-gdb and the target's cuda-gdbserver come from different CUDA releases.",
        advice="Use the same release on both machines.",
    ),
    ErrorLine(
        "Another cuda-gdb instance is working with the lock file. Try again.",
        r"Another cuda-gdb instance is working with the lock file"
        r"|directory for the previous CUDA session was not cleaned up"
        r"|An instance of cuda-gdb is already using device",
        "Another cuda-gdb is running, or an earlier one left its files in the temporary folder.",
        ("shared_files_closed", "shared_lock_refused"),
        advice="End the other debugger, or set TMPDIR to a folder of your own.",
    ),
    ErrorLine(
        "CUDA Exception: Warp Illegal Address",
        r"CUDA Exception: \w|signal CUDA_EXCEPTION_\d+|CUDA_EXCEPTION_\d+, (Warp|Lane|Device)"
        r"|========= (Warp |Lane )?(Illegal instruction|Out-of-range Shared or Local Address"
        r"|Misaligned Shared or Local Address|(Hardware |User )?Stack overflow|Invalid PC|Hardware"
        r" exception)"
        r"|Warp (Illegal (Address|Instruction)|Misaligned Address|Out[ -]of[ -]range Address|MMU Fault)",
        "The tool works, and has stopped at a fault in your kernel. The message names its kind, such as a "
        "bad address or a stack overflow.",
        advice="Compile with `-g -G` to see the line. `compute-sanitizer` names the exact access.",
    ),
    ErrorLine(
        "warning: Cuda API error detected: cudaLaunchKernel returned (0x62)",
        r"Cuda (Driver |Runtime )?API error detected:",
        "A CUDA call of your program returned an error, and cuda-gdb reports it. Libraries make some such "
        "calls on purpose.",
        advice="`set cuda api_failures stop` stops at the call, and `set cuda api_failures ignore` hides "
        "the warning.",
    ),
    ErrorLine(
        "Focus is not set on any active CUDA kernel.",
        r"Focus (is )?not set on any active CUDA kernel|cuda thread focus is not active",
        "The program has stopped in host code, and the command needs a running kernel.",
        advice="Compile with `-g -G`, and stop inside a kernel, for example with `set cuda break_on_launch "
        "application`.",
    ),
    ErrorLine(
        "warning: Error disabling address space randomization: Operation not permitted",
        r"Error disabling address space randomization",
        "The container does not let the debugger turn address randomisation off. Debugging works, but "
        "addresses differ between runs.",
        scope="harmless",
    ),
)
