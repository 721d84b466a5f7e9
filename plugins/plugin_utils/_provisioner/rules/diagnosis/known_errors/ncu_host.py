"""Errors of ncu that come from the GPU, the driver or the host's settings.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import COUNTERS, MISFIT, ErrorLine, errors_of

ROWS = errors_of(
    "ncu",
    ErrorLine(
        "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance "
        "Counters",
        r"ERR_NVGPUCTRPERM|CUPTI_ERROR_INSUFFICIENT_PRIVILEGES(?!, refer to)"
        r"|does not have permission to (access NVIDIA GPU Performance Counters|profile on the target"
        r" device)|cupti(?<!\wcupti)\w{1,40}:? (with )?error 35\b|NVPA_STATUS_INSUFFICIENT_PRIVILEGE"
        r"|Insufficient privilege to run libcupti|\(\*?cupti\w{1,60}\)\(.{0,80}\) failed with error 35\b",
        "The driver keeps the GPU's performance counters for administrators. In a container even root "
        "needs the capability CAP_SYS_ADMIN, and under WSL2 the setting is in Windows.",
        COUNTERS,
        advice="Run the tool as root, or ask the administrator to open the counters. nsys traces kernels "
        "without them.",
        scope="general",
    ),
    ErrorLine(
        "==ERROR== Profiling not allowed on VGpu",
        r"Profiling not allowed on VGpu"
        r"|permission to access NVIDIA GPU Performance Counters on the target vGPU"
        r"|CUPTI_ERROR_VIRTUALIZED_DEVICE_\w+|PM sampling is not supported on vGPU",
        "The GPU is virtual, and its hypervisor does not allow this profiling. Nothing inside the virtual "
        "machine can change that.",
        ("counters_closed_outside", "counters_closed", "gpu_without_counters"),
        advice="Ask the hypervisor's administrator to enable profiling for this virtual machine.",
    ),
    ErrorLine(
        "==WARNING== Insufficient privileges to launch app for profiling. Launch app with root privileges",
        r"Insufficient privileges to launch app",
        "On Tegra, which includes Jetson, ncu needs root, and exits 0 without it.",
        ("tegra_needs_root", "tegra_root_for_gpu"),
        advice="Run `sudo $(which ncu)` with the same arguments.",
    ),
    ErrorLine(
        "==ERROR== Profiling failed because a driver resource was unavailable.",
        r"driver resource was unavailable|no other tool \(like DCGM\)|CUPTI_ERROR_HARDWARE_BUSY"
        r"|NVPA_STATUS_RESOURCE_UNAVAILABLE|Failed to \w[\w ]{0,50}: ResourceUnavailable",
        "Another program, usually DCGM or a second profiler, holds the counters. Counters that are closed "
        "to you are another possible cause.",
        ("dcgm_running", "counters_in_use", *COUNTERS),
        advice="End the other profiler. An administrator can pause DCGM with `dcgmi profile --pause`.",
    ),
    ErrorLine(
        "==ERROR== Cuda driver is not compatible with Nsight Compute.",
        r"driver is not compatible with Nsight Compute|Insufficient driver version to profile"
        r"|NVPA_STATUS_INSUFFICIENT_DRIVER_VERSION",
        "The driver is older than this ncu needs.",
        MISFIT,
        advice="Use the ncu of a CUDA toolkit that is no newer than the CUDA version that `nvidia-smi` "
        "shows.",
    ),
    ErrorLine(
        "==ERROR== Nsight Compute failed to connect to the CUDA driver (stub libcuda.so[.1] on path?).",
        r"failed to connect to the CUDA driver|stub libcuda\.so",
        "ncu could not use the CUDA driver. This ncu may be too new for the driver, the driver may be "
        "absent, or LD_LIBRARY_PATH may lead to the toolkit's stub of libcuda.",
        (*MISFIT, "gpu_unusable", "variable_breaks_tool"),
        advice="Check that `nvidia-smi` works, and take any `stubs` folder off LD_LIBRARY_PATH. Then try "
        "an ncu that is no newer than the driver.",
    ),
    ErrorLine(
        "==ERROR== Failed to initialize the profiler: LibraryNotLoaded. Check that a compatible driver "
        "library is loaded.",
        r"LibraryNotLoaded\. Check|: LibraryNotLoaded\b|Check that a compatible driver library is loaded"
        r"|NVPA_STATUS_(DRIVER_)?NOT_LOADED",
        "ncu's counter library could not work with the driver. The release of ncu may not fit the driver "
        "or the GPU, or a sandbox such as gVisor may keep profiling from the program.",
        (*MISFIT, "gpu_unusable", "counters_closed_outside"),
        advice="Try the ncu of the CUDA version that `nvidia-smi` shows. In a cloud sandbox, ask the "
        "provider whether profiling is possible.",
    ),
    ErrorLine(
        "==ERROR== Profiling is not supported on device 0. To find out supported GPUs refer --list-chips "
        "option.",
        r"Profiling is not supported on (this )?device|supported GPUs refer --list-chips"
        r"|==ERROR== Device \S{1,20} is not supported|No chip implementation found for device",
        "This ncu does not know the GPU. The ncu may be older than the GPU, or may have dropped it. Under "
        "sudo, PATH can lead to another ncu than your own.",
        (*MISFIT, "tool_shadowed"),
        advice="Compare `ncu --list-chips` with your GPU, and `sudo ncu --version` with `ncu --version`.",
        scope="general",
    ),
    ErrorLine(
        "==ERROR== Profiling is not supported on device 0 as it uses the Windows Subsystem for Linux (WSL).",
        r"Profiling is not supported on (this device|device \d+) as it uses the Windows Subsystem"
        r"|CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED",
        "This release of the tool cannot profile under WSL with this driver and this Windows. Newer "
        "releases can.",
        MISFIT,
        advice="Use a newer release of the tool, and update the NVIDIA driver in Windows.",
    ),
    ErrorLine(
        "==ERROR== Profiling is not supported on device 0 as it is part of an active SLI group.",
        r"Profiling is not supported on (this device|device \d+) as it is part of an active SLI"
        r"|CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED",
        "GPUs that are joined by SLI cannot be profiled.",
        advice="Turn SLI off in the driver's settings.",
    ),
    ErrorLine(
        "==ERROR== ERR_NVCMPGPU - Profiling is not supported on the NVIDIA Crypto Mining Processors (CMP)",
        r"ERR_NVCMPGPU|ERR_NVGPU\b|not supported on the specific SKU"
        r"|not supported on (the )?(NVIDIA )?Crypto(currency)? Mining"
        r"|CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED",
        "NVIDIA allows no profiling on this model of GPU, as on its mining cards (CMP). No setting changes "
        "that.",
        ("gpu_without_counters",),
        advice="Use another GPU, or time your kernels with CUDA events.",
    ),
    ErrorLine(
        "==ERROR== Confidential computing mode detected on device 0.",
        r"Confidential comput(e|ing) mode (detected|set on)|Protected memory mode detected"
        r"|system is running in (Confidential Compute|Protected Memory) mode"
        r"|not supported in Confidential Compute mode|CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED",
        "The GPU runs in a confidential computing mode, which shuts profilers and debuggers out.",
        advice="Ask the administrator to switch the GPU to the mode for developer tools, or to turn the "
        "mode off.",
    ),
    ErrorLine(
        "==ERROR== Cannot lock GPU clock frequencies on MIG!",
        r"Cannot lock GPU clock frequencies on MIG",
        "ncu locks the GPU's clocks by default, which it may not do from a MIG instance.",
        ("mig_needs_option",),
        advice="Pass `--clock-control none`.",
    ),
    ErrorLine(
        "==ERROR== Failed to reset GPU clocks.",
        r"Failed to (reset|lock) GPU clock",
        "ncu could not lock the GPU's clocks, or could not put them back.",
        advice="Run `ncu --clock-control reset`. To leave the clocks alone, pass `--clock-control none`.",
    ),
    ErrorLine(
        "==WARNING== Found outstanding GPU clock reset, trying to revert...",
        r"Found outstanding GPU clock reset",
        "The profile ended early while the GPU's clocks were locked, and ncu now puts them back.",
        advice="If the clocks stay locked, run `ncu --clock-control reset`.",
        scope="harmless",
    ),
    ErrorLine(
        "If profiling on a MIG instance, it is not possible to collect metrics from shared GPU units.",
        r"If profiling on a MIG instance, it is not possible",
        "ncu adds this hint when metrics are missing. A MIG instance cannot measure units that it shares "
        "with other instances, such as PCIe.",
        advice="Leave those metrics out, or profile on a whole GPU.",
        scope="harmless",
    ),
    ErrorLine(
        "Profiling is not supported with MPS enabled",
        r"Profiling is not supported with (MPS|Multi-Process Serv\w+ \(MPS\))"
        r"|CUPTI_ERROR_\w{1,40}_(WITH|ON)_MPS",
        "NVIDIA's Multi-Process Service (MPS) is running, and the tool does not profile its clients this "
        "way.",
        ("mps_running",),
        advice="If the service is yours, stop it with `echo quit | nvidia-cuda-mps-control`. Recent "
        "releases of ncu have an `--mps` option.",
    ),
    ErrorLine(
        "==ERROR== Unknown Error on device 0.",
        r"==ERROR== Unknown Error on device|^Unknown Error on device \d|==ERROR== (Error: )?UnknownError",
        "ncu's counter library failed without naming a cause. People have met this with an ncu that does "
        "not fit the driver, under WSL2, and in containers and sandboxes that withhold the counters.",
        (*MISFIT, *COUNTERS, "counters_in_use", "proof_failed"),
        advice="Try the ncu of the CUDA version that `nvidia-smi` shows, on a small program.",
    ),
    ErrorLine(
        '==WARNING== Could not deploy stock section files to "/home/ann/Documents/NVIDIA Nsight Compute".',
        r"Could not deploy stock (section|rule) files"
        r"|Could not determine user home directory for section deployment",
        "ncu cannot write to your home folder, and uses the section files of its installation. The profile "
        "is not harmed.",
        ("home_unusable",),
        advice="To silence the warning, set HOME to a folder that you can write to.",
        scope="harmless",
    ),
    ErrorLine(
        "==ERROR== No section files found in search paths.",
        r"No section files found in search paths|Some section files could not be loaded"
        r"|Failed to add (default )?section search path",
        "ncu cannot load the files that define its sections. The installation is incomplete, or the copies "
        "in your home folder are damaged.",
        ("tool_damaged", "own_settings_break_tool", "home_unusable"),
        advice="Run `ncu --section-folder-restore`, or name the installation's folder with "
        "`--section-folder`.",
    ),
)
