"""Errors of the Nsight GUIs, on their own machine and towards a remote target.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import ErrorLine

ROWS = (
    ErrorLine(
        'Could not load the Qt platform plugin "xcb"',
        r"Qt platform plugin|could not connect to display|cannot open display|xcb-cursor0 is needed",
        "The GUI lacks a library, or has no X server.",
        ("tool_library_missing", "display_not_passed"),
        "nsys_ui",
        case="d-a-gui-in-a-container-opens-no-window",
        advice="Over SSH, connect with `ssh -X`, or copy the report to your own computer and open it there.",
        scope="general",
    ),
    ErrorLine(
        "nsys-ui.bin: error while loading shared libraries",
        r"nsys-ui(\.bin)?: error while loading shared libraries"
        r"|nsight-sys(\.bin)?: error while loading shared libraries"
        r"|CrashReporter: error while loading shared libraries",
        "The GUI needs a desktop library that is not installed.",
        ("tool_library_missing",),
        "nsys_ui",
    ),
    ErrorLine(
        "ncu-ui.bin: error while loading shared libraries",
        r"ncu(-ui)?(\.bin)?: error while loading shared libraries"
        r"|nv-nsight-cu(\.bin)?: error while loading shared libraries",
        "Nsight Compute needs a library that is not installed.",
        ("tool_library_missing",),
        "ncu_ui",
    ),
    ErrorLine(
        "Warning: Failed to get OpenGL version. OpenGL version 2.0 or higher is required.",
        r"Failed to get OpenGL version\. OpenGL version|OpenGL version is too low \("
        r"|Falling back to Mesa software rendering",
        "The GUI found no usable OpenGL, and draws in software, which is slower. If no window opens at "
        "all, the display or a library is missing.",
        ("tool_library_missing", "display_not_passed"),
        "nsys_ui",
        scope="vague",
    ),
    ErrorLine(
        "Cannot mix incompatible Qt library (5.15.3) with this library (5.15.2)",
        r"Cannot mix incompatible Qt library",
        "The GUI has loaded parts of another Qt beside its own.",
        ("library_clash", "bundled_libraries_global"),
        "nsys_ui",
        advice="Start it with LD_LIBRARY_PATH and QT_PLUGIN_PATH unset.",
    ),
    ErrorLine(
        "DpsQueryCapabilitiesError (2104): Failed to detect user mode bitness on the target",
        r"DpsQueryCapabilitiesError|Failed to detect user mode bitness",
        "A remote GUI found no loader that it knows. On x86_64 it has taken the target for Arm.",
        ("foreign_loader_hint", "loader_missing", "loader_unavailable", "login_shell_noisy"),
        "remote_target",
        case="a-the-gui-says-failed-to-detect-user-mode-bitness",
    ),
    ErrorLine(
        "Failed to connect to daemon: Connection refused (111).",
        r"Failed to connect to daemon: [\w ]{1,40} \(\d+\)|Failed to fetch daemon build ID"
        r"|Failed to verify the daemon file on target|Failed to deploy: can.t find importer"
        r"|Daemon(Start|Stop|Bind|Push)\w{0,20}Error \(\d+\)",
        "The GUI could not install, start or reach its helper on the target. The target needs SSH with "
        "SFTP, and Nsight Systems also needs port 45555.",
        ("remote_target_lacks", "gui_port_closed", "login_shell_noisy"),
        "remote_target",
        advice="You can also record with the command line on the target, and open the report on your own "
        "computer.",
    ),
)
