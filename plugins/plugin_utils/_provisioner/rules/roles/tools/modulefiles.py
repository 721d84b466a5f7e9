"""The text of modulefiles, in Tcl, which both Lmod and Environment Modules read.

One file serves every architecture, as it looks for the commands of the machine that loads it.
"""

from __future__ import annotations

HEADER = "#%Module1.0\n# Written by gpulab.profiling.\n"
PURPOSES = {
    "nsight-systems": "NVIDIA Nsight Systems, which shows where a program's time goes on the CPU and GPU",
    "nsight-compute": "NVIDIA Nsight Compute, which profiles single CUDA kernels",
    "nsight-graphics": "NVIDIA Nsight Graphics",
    "gpulab-profiling": "Says what is slow in a program: gpulab-profiling capture -- PROGRAM",
}


def of_release(install_dir: str, module: str, release: str) -> str:
    return f"""{HEADER}\
module-whatis "{PURPOSES[module]}"
conflict {module}
set commands "{_commands(install_dir, module)}/{release}"
if {{[module-info mode load] && ![file isdirectory $commands]}} {{
    error "{module}/{release} is not installed for $::tcl_platform(machine)"
}}
prepend-path PATH $commands
"""


def of_default(install_dir: str, module: str) -> str:
    """Return the file .version. Without it the newest release is loaded, also one that failed its proof."""
    return f"""{HEADER}\
set link "{_commands(install_dir, module)}/default"
if {{[file exists $link]}} {{
    set ModulesVersion [file readlink $link]
}}
"""


def _commands(install_dir: str, module: str) -> str:
    return f"{install_dir}/$::tcl_platform(machine)/commands/{module}"
