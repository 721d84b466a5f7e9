"""Errors of nsys's command line, its importer, `nsys export` and `nsys stats`.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import SAMPLING, SURROUNDINGS, ErrorLine, errors_of

ROWS = errors_of(
    "nsys",
    ErrorLine(
        "Importer error status: The importer binary and its dependencies were not found.",
        r"importer binary and its dependencies|Unable to retrieve the importer version",
        "nsys leaves a .qdstrm file and no report, as it cannot find or start its importer. Debian's and "
        "Ubuntu's package puts the importer where nsys does not look, and `nsys --version` still passes.",
        ("nsys_importer_missing", "tool_library_missing", "tool_damaged", "tool_broken", "own_copy_fails"),
        advice="Keep the .qdstrm file: `QdstrmImporter -i FILE.qdstrm` of the same release turns it into a "
        "report.",
    ),
    ErrorLine(
        "Unknown runtime API function index: 440",
        r"Unknown (runtime|driver) API function index",
        "nsys is older than the CUDA runtime or driver that it traced, and its importer does not know one "
        "of their functions.",
        ("tool_discouraged", "tool_unfit", "tool_fallback", "gpu_unsupported", "own_copy_fails"),
        advice="Record again with a newer nsys.",
    ),
    ErrorLine(
        "Wrong event order has been detected when adding events to the collection",
        r"Wrong event order has been detected",
        "The importer found events out of order. This is a defect of nsys, known from 2023.4 and older.",
        ("tool_known_bad", "tool_discouraged", "tool_fallback"),
        advice="Record again with a newer nsys.",
    ),
    ErrorLine(
        "Qdstrm file is incomplete.",
        r"Qdstrm file is incomplete|QuadDCommon::IncompleteFileException"
        r"|Qdstrm file does not have valid time conversion factors",
        "The recording was not finished, usually because nsys was killed or the disk filled up.",
        ("tmp_full",),
        advice="Record again and let nsys end by itself. `--duration` ends a recording before a job's time "
        "limit does.",
    ),
    ErrorLine(
        "Exportation error: Section Table Reference magic number mismatch",
        r"Section Table (Reference magic number mismatch|is outside of the allowed range)"
        r"|Exportation error: Cannot read from stream",
        "The report is incomplete or damaged. Often nsys was still writing it when it was read or copied.",
        advice="Wait until nsys has ended, then read or copy the report again.",
    ),
    ErrorLine(
        "Exportation error: Invalid version prefix",
        r"Invalid version prefix|Version tag (is not found in the stream|does not contain a)",
        "The file is not an nsys report. Usually it is a raw .qdstrm file that was never imported.",
        ("nsys_importer_missing",),
        advice="Run `QdstrmImporter -i FILE.qdstrm` of the release that recorded the file, and use the "
        ".nsys-rep file that it writes.",
    ),
    ErrorLine(
        "The report was created with a newer version of Nsight Systems.",
        r"created (with|by|in) a newer version of (NVIDIA )?Nsight Systems"
        r"|Report was created in Nsight Systems version"
        r"|Please update your Nsight Systems to the latest version"
        r"|Qdstrm version \S{1,30} (is )?(not supported|does not match)"
        r"|Due to the old program version not all the events",
        "The file comes from another release of Nsight Systems than the one that opens it. A report needs "
        "the same release or a newer one, and a .qdstrm file needs the very same.",
        advice="Open the file with the release that `nsys --version` shows on the host that recorded it.",
    ),
    ErrorLine(
        "Importer error status: Importation succeeded with non-fatal errors.",
        r"Importation succeeded with non-fatal errors",
        "nsys wrote a report, but could not read a part of the recording, so some events may be missing.",
        ("tool_discouraged",),
        advice="The lines after this one, and the report's Diagnostics Summary, name the part. A newer "
        "nsys may read it.",
        scope="vague",
    ),
    ErrorLine(
        "Importer error status: An unknown error occurred.",
        r"Importer error status:|Import Failed with unexpected exception|QdstrmImporter/main\.cpp\(\d+\)"
        r"|Status: (AnalysisFailed|TargetProfilingFailed)",
        "nsys could not turn its recording into a report. Common causes are an nsys that is older than the "
        "driver, a recording that was cut short, and a full disk.",
        ("no_report", "tool_discouraged", "nsys_importer_missing", "tmp_full"),
        advice="Look for the ErrorText in the lines that follow, and try a newer nsys.",
        scope="vague",
    ),
    ErrorLine(
        "Exportation error: the export failed",
        r"Exportation error:|ERROR: Database file \S{1,200} does not exist",
        "nsys could not export the report. The report may be damaged or from a newer nsys, or the output "
        "cannot be written.",
        advice="Export with the nsys that recorded the report, into a folder that has free space.",
        scope="vague",
    ),
    ErrorLine(
        "Dynamic exception type: boost::wrapexcept<QuadDCommon::InternalErrorException>",
        r"QuadD\w{0,20}::\w{1,40}Exception|/QuadD/\S{1,150}\(\d+\): Throw in function",
        "nsys stopped with an internal error, and these words do not name the cause.",
        (*SURROUNDINGS, "tool_discouraged"),
        advice="Look for a message in the lines that follow. Try a newer nsys, or fewer traced APIs, as in "
        "`--trace=cuda,nvtx`.",
        scope="vague",
    ),
    ErrorLine(
        "SKIPPED: report.sqlite does not contain NV Tools Extension (NVTX) data.",
        r"does not contain (NV Tools Extension|NVTX|OS Runtime|OpenMP|OpenACC|MPI|Vulkan|KHR"
        r" Extension|DX1[12]|WDDM|CUDA Unified Memory)[\w ()/-]{0,60} data"
        r"|No (NVTX|OS runtime libraries|cuDNN|cuBLAS|OpenGL|MPI) events collected"
        r"|no such table: NVTX_EVENTS",
        "The report has no events of this kind, as the program made none or nsys did not trace them. Its "
        "other data is not affected.",
        advice="If you expected such events, add their kind to `--trace`.",
        scope="harmless",
    ),
    ErrorLine(
        "WARNING: Existing SQLite export found: report.sqlite",
        r"Existing SQLite export found|--force-export=true (to update export file|if needed)",
        "An SQLite file from an earlier export lies beside the report, and may be out of date.",
        advice="Pass `--force-export=true`.",
    ),
    ErrorLine(
        "Failed to create 'report.nsys-rep': File exists.",
        r"Failed to create ['\"]\S{1,300}\.(nsys-rep|qdrep|qdstrm|sqlite)['\"]: File exists"
        r"|--force-overwrite[ =]true. to overwrite existing files",
        "nsys does not overwrite an existing file unless it is told to.",
        advice="Pass `--force-overwrite=true`, or choose another name with `-o`.",
    ),
    ErrorLine(
        "Failed to create 'report.nsys-rep': Permission denied.",
        r"Failed to create ['\"]\S{1,300}\.(nsys-rep|qdrep|qdstrm|sqlite)['\"]: (Permission denied|No"
        r" such file|Read-only|No space|Disk quota)|Failed to create final output file",
        "nsys cannot write the report there. The folder is missing, full or closed to you.",
        advice="Give `-o` a path in an existing folder that you can write to.",
    ),
    ErrorLine(
        "ERROR: Report 'gpukernsum' could not be found.",
        r"ERROR: Report '\S{1,60}' could not be found|ERROR: Invalid argument passed to report",
        "`nsys stats` does not know this report or its argument. The names differ between releases: "
        "`gpukernsum` became `cuda_gpu_kern_sum`, for example.",
        advice="`nsys stats --help-reports` lists the names.",
    ),
    ErrorLine(
        "ERROR: Report 'nvtx_sum.py' encountered an internal error",
        r"ERROR: Report '\S{1,60}' encountered an internal error|No module named 'nsysstats'",
        "A script of `nsys stats` failed. The installation may be incomplete, or the SQLite file may come "
        "from another release.",
        ("tool_damaged", "variable_breaks_tool"),
        advice="Pass `--force-export=true`, and try with PYTHONPATH and PYTHONHOME unset.",
    ),
    ErrorLine(
        "ERROR: Specified input file (report.nsys-rep) does not exist.",
        r"Specified input file \(.{1,300}?\) does not exist",
        "The report is not at that path. The capture may have written none, or written it elsewhere.",
        advice='Use the path that nsys printed after "Generated:".',
    ),
    ErrorLine(
        "Illegal --trace argument 'foo'",
        r"Illegal --(?!gpu-metrics-device)[\w-]{1,40} (option-)?(argument|usage)"
        r"|option is ambiguous and matches '"
        r"|unrecognised option '--(gpu-metrics|sqlite|cuda-|python-|pytorch|capture-range"
        r"|stop-on-range|cudabacktrace|nic-metrics|nvtx-|trace|cpuctxsw)[\w-]{0,40}(=\S{0,60})?'(?!\."
        r" Use --help)|Try 'nsys \w+ --help' for more information",
        "This nsys does not accept an option or its value. Options differ between releases and platforms, "
        "so the command may have been written for another nsys.",
        advice="Compare the command with `nsys profile --help`. nsys's options must stand before the "
        "program's name.",
        scope="vague",
    ),
    ErrorLine(
        "Executable not found: ./app",
        r"Executable not found: [./]|An application is required to execute this command"
        r"|The collection must include one or more system-wide settings",
        "nsys was given no program that it can start.",
        advice="Put the program after nsys's options, with its path, as in `nsys profile ./app`. Set "
        "variables before `nsys`, not after it.",
    ),
    ErrorLine(
        "WARNING: CUDA tracing is required for cudaProfilerStart/Stop API support. Turning it on by default.",
        r"tracing is required for (cudaProfilerStart/Stop|NVTX profiler) API support"
        r"|CUDA tracing has been automatically enabled|'--gpu-metrics-device' is deprecated"
        r"|A legacy \(software instrumented\) trace was collected instead"
        r"|Device-side CUDA Event completion trace is currently enabled",
        "nsys tells you of a setting that it chose, or that you may want to change. The capture goes on.",
        scope="harmless",
    ),
    ErrorLine(
        "WARNING: CUDA backtraces will not be collected because CPU sampling is disabled.",
        r"will not be collected because (CUDA tracing|(CPU )?sampling) is disabled",
        "One option needs another that is off. Backtraces need CPU sampling, and every CUDA option needs "
        "`--trace=cuda`.",
        SAMPLING,
        scope="harmless",
    ),
)
