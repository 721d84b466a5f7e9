"""Errors of a tool that is missing or does not start, and of the files that the tools share.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import ABSENT, ErrorLine

ROWS = (
    ErrorLine(
        "nsys: command not found",
        r"nsys(?<!\wnsys): (command )?not found|command not found: nsys(?![\w-])|'nsys' not found"
        r"|No such file or directory: 'nsys'"
        r"|nsys(?<!\wnsys)['\u2019\"]?: (No such file or directory|executable file not found)",
        "nsys is not installed, or is on PATH in a login shell only. sudo and batch jobs have a PATH of "
        "their own.",
        ABSENT,
        "nsys",
    ),
    ErrorLine(
        "ncu: command not found",
        r"ncu(?<!\wncu): (command )?not found|command not found: ncu(?![\w-])|'ncu' not found"
        r"|No such file or directory: 'ncu'"
        r"|ncu(?<!\wncu)['\u2019\"]?: (No such file or directory|executable file not found)"
        r"|nv-nsight-cu-cli: (command )?not found",
        "ncu is not installed, or is not on PATH. NVIDIA's package puts no ncu on PATH, and sudo has a "
        "PATH of its own.",
        ABSENT,
        "ncu",
        advice="Under sudo, give the full path, as in `sudo $(which ncu)`. The command's old name was "
        "`nv-nsight-cu-cli`.",
    ),
    ErrorLine(
        "cuda-gdb: command not found",
        r"cuda-gdb: (command )?not found|command not found: cuda-gdb|'cuda-gdb' not found"
        r"|Unable to find cuda-gdb",
        "cuda-gdb is not installed, or the CUDA toolkit's bin folder is not on PATH.",
        ABSENT,
        "cuda_gdb",
    ),
    ErrorLine(
        "compute-sanitizer: command not found",
        r"compute-sanitizer: (command )?not found|command not found: compute-sanitizer"
        r"|'compute-sanitizer' not found|No such file or directory: 'compute-sanitizer'",
        "Compute Sanitizer is not installed, or the CUDA toolkit's bin folder is not on PATH.",
        ABSENT,
        "compute_sanitizer",
    ),
    ErrorLine(
        "cuda-memcheck: command not found",
        r"cuda-memcheck: (command )?not found|command not found: cuda-memcheck|'cuda-memcheck' not found"
        r"|cuda-memcheck tool is deprecated"
        r"|This tool is deprecated and will be removed in a future release of the CUDA toolkit",
        "Compute Sanitizer has replaced cuda-memcheck, which CUDA 12 and later no longer include.",
        advice="Run `compute-sanitizer` in place of `cuda-memcheck`.",
    ),
    ErrorLine(
        "nsys-ui: command not found",
        r"nsys-ui: (command )?not found|command not found: nsys-ui|'nsys-ui' not found"
        r"|nsys-ui'?: No such file or directory",
        "The GUI of Nsight Systems is not installed, or is not on PATH. The command-line package has no GUI.",
        ABSENT,
        "nsys_ui",
        advice="You can also copy the report to your own computer and open it there.",
    ),
    ErrorLine(
        "ncu-ui: command not found",
        r"ncu-ui: (command )?not found|command not found: ncu-ui|'ncu-ui' not found",
        "The GUI of Nsight Compute is not installed, or is not on PATH.",
        ABSENT,
        "ncu_ui",
        advice="`ncu --import REPORT` prints a report in the terminal.",
    ),
    ErrorLine(
        "Error: Nsight Systems 2024.6.2 hasn't been installed with CUDA Toolkit 12.8",
        r"hasn.t been installed with CUDA Toolkit",
        "The CUDA toolkit's `nsys` is a script that comes first on PATH, and the release of Nsight Systems "
        "that it starts is not installed.",
        ("toolkit_script_empty", "tool_broken", "tool_shadowed", "own_copy_fails"),
        "nsys",
    ),
    ErrorLine(
        "ERROR : nsight-compute directory is not found under /usr/local/cuda/bin/../ or /opt/nvidia.",
        r"nsight-compute directory is not found under|Nsight Compute is not installed on your system",
        "The CUDA toolkit's `ncu` is a script, and the Nsight Compute that it starts is not installed.",
        (*ABSENT, "tool_broken", "own_copy_fails"),
        "ncu",
    ),
    ErrorLine(
        "nsys: error while loading shared libraries",
        r"nsys(-launcher)?: error while loading shared libraries"
        r"|QdstrmImporter: error while loading shared libraries",
        "nsys or its importer needs a library that is not installed, or that the loader does not find.",
        ("tool_library_missing", "tool_broken", "tool_damaged", "own_copy_fails", "variable_breaks_tool"),
        "nsys",
    ),
    ErrorLine(
        "nsys: /lib64/libc.so.6: version `GLIBC_2.26' not found",
        r"nsys(-ui)?(\.bin)?: \S{1,200} version .GLIBC(XX)?_[\d.]+. not found"
        r"|ncu(-ui)?(\.bin)?: \S{1,200} version .GLIBC(XX)?_[\d.]+. not found"
        r"|cuda-gdb\S{0,20}: \S{1,200} version .GLIBC(XX)?_[\d.]+. not found"
        r"|version .GLIBC(XX)?_[\d.]+. not found \(required by \S{0,200}(nsight|libToolsInjection)",
        "This release of the tool needs a newer C or C++ library than the one that was loaded. The "
        "distribution is too old for the release, or LD_LIBRARY_PATH leads to an old library.",
        ("tool_broken", "tool_unfit", "library_clash"),
        advice="Try again with LD_LIBRARY_PATH unset. If the error stays, use an older release of the tool.",
    ),
    ErrorLine(
        'Failed to create directory "/tmp/nvidia/nsight_systems": Permission denied',
        r"/tmp/(nvidia/|nsight-compute-lock|nsight_compute|cuda-dbg)\S{0,200} ((is )?not permitted"
        r"|Operation not permitted|Permission denied|failed)"
        r"|Permission denied\W{1,4}/tmp/(nvidia|nsight-compute-lock|cuda-dbg)"
        r"|Failed to [a-z/ -]{1,50}[\"'(]?/tmp/(nvidia\b|nsight-compute-lock|cuda-dbg)"
        r"|InterprocessLockFailed|Failed to open/create lock file"
        r'|system that does not allow writing to "/tmp"|Failed to acquire the interprocess lock'
        r"|cuda-gdb failed to grab the lock file|Internal error with the cuda-gdb lock file",
        "The tool cannot use a folder or lock under /tmp that all users share. Usually it belongs to the "
        "user who ran the tool first.",
        ("shared_files_closed", "shared_file_foreign", "shared_lock_refused", "tmp_closed"),
        advice="Set TMPDIR to a folder of your own, and run the tool again.",
    ),
    ErrorLine(
        "temp_directory_path: Not a directory",
        r"temp_directory_path: (Not a directory|No such file or directory|Permission denied)"
        r"|temporary directory for session configuration files|directory used to store temporary files"
        r"|Failed to create temporary output file|Failed to create temporary file\. Specify the TMPDIR"
        r"|Failed to write raw CPU sampling data to the",
        "The tool cannot use its temporary folder. TMPDIR names a folder that does not exist, or the "
        "folder is full or closed to you.",
        ("variable_breaks_tool", "tmp_closed", "tmp_full"),
        "nsys",
        advice="Create the folder that `echo $TMPDIR` shows, or set TMPDIR to a folder that you can write "
        "to.",
    ),
    ErrorLine(
        "symbol lookup error: undefined symbol",
        r"symbol lookup error: (\S{1,300} )?undefined symbol|libQt\S{1,60} undefined symbol"
        r"|nsight\S{1,200} undefined symbol(?!: dlsym hook)|version .Qt_\d\S{0,20} not found",
        "Another build of a library has won over the program's own.",
        ("library_clash", "launcher_missing", "bundled_libraries_global"),
        case="e-a-program-dies-with-an-undefined-symbol",
        advice="Try again with LD_LIBRARY_PATH and LD_PRELOAD unset.",
        scope="general",
    ),
)
