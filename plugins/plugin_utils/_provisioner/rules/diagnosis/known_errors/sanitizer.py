"""Compute Sanitizer's own errors, and the kinds of fault that it reports in a program.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import DEBUG_NODES, MISFIT, ErrorLine, errors_of

ROWS = errors_of(
    "compute_sanitizer",
    ErrorLine(
        "Unable to find injection library libsanitizer-collection.so",
        r"Unable to find injection library|Sanitizer injection library failed to initialize",
        "Compute Sanitizer cannot find or load its own library. Debian's and Ubuntu's package does not "
        "look where that library is.",
        ("injection_library_missing", "tool_damaged", "own_copy_fails"),
        advice="Name the folder of libsanitizer-collection.so with `--injection-path`.",
    ),
    ErrorLine(
        "========= Error: Failed to initialize WDDM debugger interface.",
        r"Failed to initialize WDDM debugger interface|run EnableDebuggerInterface\.bat",
        "The GPU's debugger interface is turned off in Windows, which also holds under WSL2.",
        ("debugging_forbidden",),
        advice="In Windows, run the CUDA toolkit's `EnableDebuggerInterface.bat` as an administrator.",
    ),
    ErrorLine(
        "========= Error: Failed to initialize mobile debugger interface.",
        r"Failed to initialize mobile debugger interface",
        "On a Jetson, the user cannot open the GPU's debug nodes under /dev.",
        DEBUG_NODES,
        advice="Join the group `debug` and log in again, or run the tool as root.",
    ),
    ErrorLine(
        "========= Error: Device not supported.",
        r'========= (Error: )?Device not supported|"Supported Devices" section of the sanitizer'
        r"|Sanitizer is unable to initialize its connection to the CUDA driver",
        "This Compute Sanitizer cannot work with the GPU or its driver. It may be older than the GPU, or "
        "debugging may be turned off, as under WSL2 or on a vGPU.",
        (*MISFIT, "debugging_forbidden"),
        advice="Use the Compute Sanitizer of the CUDA version that `nvidia-smi` shows.",
        scope="vague",
    ),
    ErrorLine(
        "========= Error: Target application terminated before first instrumented API call",
        r"terminated before first instrumented (API call|kernel launch)"
        r"|Tracking kernels launched by child processes requires",
        "Compute Sanitizer saw no CUDA call, and so checked nothing. The program ended early, used CUDA "
        "only in a child process, or the tool does not fit the driver.",
        ("injection_library_missing", "gpu_unusable", *MISFIT),
        advice="Check that the program runs by itself, and pass `--target-processes all`.",
    ),
    ErrorLine(
        "========= Error: No attachable process found. compute-sanitizer timed-out.",
        r"compute-sanitizer timed-out|Default timeout can be adjusted with --launch-timeout"
        r"|========= (Error: )?No attachable process found"
        r"|Could not connect to target application with pid",
        "The program did not reach its first CUDA call before Compute Sanitizer stopped waiting, or made "
        "that call in a child process.",
        advice="Pass `--launch-timeout 0 --target-processes all`.",
    ),
    ErrorLine(
        "========= Error: CUDA initialized before the Sanitizer. The Sanitizer will be disabled",
        r"CUDA initialized before the Sanitizer|CUDA is already initialized before the tool",
        "CUDA was started before Compute Sanitizer could hook into it, so nothing is checked.",
        advice="Start the program directly under the tool, without another profiler or a library in "
        "LD_PRELOAD.",
    ),
    ErrorLine(
        "========= Internal Sanitizer Error: The Sanitizer encountered an error while launching a kernel",
        r"========= Internal Sanitizer Error|Internal Sanitizer Error:"
        r"|The Sanitizer (encountered an error while|failed to handle a hardware exception)"
        r"|Detected a failure to track a kernel launch|Internal Memcheck Error",
        "The checker itself failed, so faults may go unreported. Often it ran out of GPU memory, or it "
        "does not fit the driver.",
        MISFIT,
        advice="Check a smaller problem, pass `--force-synchronization-limit 1`, or use a release that "
        "fits the driver.",
    ),
    ErrorLine(
        "========= Warning: CUDA Dynamic Parallelism is not supported by the selected tool",
        r"Dynamic Parallelism is not supported by the selected tool",
        "The chosen check cannot follow kernels that are launched from other kernels.",
        advice="Use `--tool memcheck`, or check the child kernel by launching it from the host.",
    ),
    ErrorLine(
        "========= Warning: Maximum number of hazards reached.",
        r"Maximum number of hazards reached|Error buffer overflow has been detected"
        r"|Try using --racecheck-num-hazards",
        "Compute Sanitizer found more faults than it can store, and dropped some.",
        advice="Mend the first faults, and run the check again.",
        scope="harmless",
    ),
    ErrorLine(
        "========= Invalid __global__ read of size 4 bytes",
        r"Invalid __\w{1,20}__ (read|write|atomic|access)"
        r"|========= (Address|Access (at|to)) 0x[0-9a-f]+ is (potentially )?(out of bounds|misaligned)"
        r"|bytes (after|before) the nearest allocation",
        "The tool works, and has found a fault in your kernel: it used an address that is out of bounds or "
        "misaligned.",
        advice="Compile with `-lineinfo` to see the line, and check the indices of the thread that the "
        "report names.",
    ),
    ErrorLine(
        "========= Uninitialized __global__ memory read of size 4 bytes",
        r"Uninitialized __\w{1,20}__ memory read|Host API uninitialized memory access"
        r"|Uninitialized access (at|to) 0x",
        "The tool works, and has found that your program reads GPU memory that nothing has written.",
        advice="Fill the memory first, for example with `cudaMemset`. Padding in a copied structure is "
        "reported too.",
    ),
    ErrorLine(
        "========= Host API memory access error at host access to 0x7f0000000000",
        r"Host API memory access error",
        "A copy or memset of your program touches GPU memory that was not allocated, or not written before.",
        advice="Check the pointer and the size of the call that the backtrace names.",
    ),
    ErrorLine(
        "========= Error: Race reported between Write access and Read access",
        r"Race reported between|WAR hazard detected|WAW hazard detected|RAW hazard detected"
        r"|RACECHECK SUMMARY: [1-9]",
        "The tool works, and has found threads that use the same shared memory with no barrier between them.",
        advice="Put `__syncthreads()` or `__syncwarp()` between the two accesses.",
    ),
    ErrorLine(
        "========= Barrier error detected. Divergent thread(s) in block",
        r"Barrier error detected|Divergent thread\(s\) in (block|warp)",
        "The tool works, and has found a barrier that is used wrongly. Usually not all of its threads "
        "reach it.",
        advice="Move `__syncthreads()` out of branches that differ between threads, and check the masks of "
        "warp functions.",
    ),
    ErrorLine(
        "========= Leaked 1024 bytes at 0x7f0000000000",
        r"========= Leaked [\d,]+ bytes|LEAK SUMMARY: [1-9][\d,]* bytes leaked in",
        "Your program did not free some GPU memory before it ended.",
        advice="Free the allocation that the backtrace names. A framework's caching allocator keeps memory "
        "on purpose.",
    ),
    ErrorLine(
        "========= Malloc/Free error encountered : Double free",
        r"Malloc/Free (error|warning) encountered|========= Use-(after-free|before-alloc)",
        "Your program frees GPU memory twice, frees a wrong pointer, or uses memory outside its lifetime.",
        advice="Compare the backtraces of the allocation, the release and the use.",
    ),
    ErrorLine(
        "========= Unused memory in allocation 0x7f0000000000 of size 1024 bytes",
        r"Unused memory in allocation|% of allocation were unused",
        "Your program allocates GPU memory that it never uses. That wastes space, and is no fault.",
        scope="harmless",
    ),
    ErrorLine(
        '========= Program hit cudaErrorInvalidValue (error 1) due to "invalid argument" on CUDA API call',
        r"Program hit (cudaError\w+|CUDA_ERROR_\w+|error \d+|[a-z ]{1,60}\(error \d+\))",
        "A CUDA call of your program returned the error that the line names. It may follow from an earlier "
        "fault in a kernel, and libraries make some such calls on purpose.",
        advice="Mend the first report first. `--report-api-errors no` hides these lines.",
        scope="vague",
    ),
    ErrorLine(
        "========= Error: process didn't terminate successfully",
        r"process didn.t terminate successfully|========= Target application returned an error",
        "The checked program crashed, was killed or ended with an error. The fault may be in its host "
        "code, which Compute Sanitizer does not check.",
        advice="Read the lines before this one, or run the program under `cuda-gdb`.",
        scope="vague",
    ),
    ErrorLine(
        "========= ERROR SUMMARY: 2 errors",
        r"========= ERROR SUMMARY: [1-9]",
        "Compute Sanitizer has reported this many faults in your program.",
        advice="Start with the first report above the summary, as later ones often follow from it.",
        scope="vague",
    ),
)
