"""Errors of the NVIDIA driver, of NVML and of CUDA itself, which stop every tool.
A row has a sample line, a regular expression, what it means, and the problems on a host that can cause it.
"""

from .row import ErrorLine

ROWS = (
    ErrorLine(
        "Failed to initialize NVML: Driver/library version mismatch",
        r"Driver/library version mismatch|NVML_ERROR_LIB_RM_VERSION_MISMATCH|NVRM: API mismatch"
        r"|unsupported display driver / cuda driver combination|CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"
        r"|cudaErrorSystemDriverMismatch",
        "The driver's libraries are of another version than its loaded kernel module. Usually the driver "
        "was upgraded, and the host has not been restarted since.",
        ("gpu_unusable",),
        advice="Ask the administrator to restart the host.",
    ),
    ErrorLine(
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
        r"couldn.t communicate with the NVIDIA driver|NVML: Driver Not Loaded"
        r"|nvml error: driver not loaded|NVML_ERROR_DRIVER_NOT_LOADED|Module nvidia not found"
        r"|could not insert 'nvidia|Found no NVIDIA driver on your system",
        "The NVIDIA driver is not loaded. It may not be installed, may not be built for the running "
        "kernel, or Secure Boot may refuse it.",
        ("gpu_unusable",),
    ),
    ErrorLine(
        "Failed to initialize NVML: Unknown Error",
        r"Failed to initialize NVML: (Unknown Error|Insufficient Permissions|GPU access blocked)",
        "The process may not open the GPU's device files. A running container can lose that access when "
        "its host reloads systemd.",
        ("gpu_unusable",),
        advice="Start the container again. Outside a container, check the permissions of /dev/nvidia*.",
    ),
    ErrorLine(
        "libcuda.so.1: cannot open shared object file",
        r"libcuda\.so[.\d]*: cannot open|libnvidia-ml\.so[.\d]*: cannot open"
        r"|load library failed: libnvidia-ml|couldn.t find libnvidia-ml\.so|NVML Shared Library Not Found",
        "The driver's libraries are not installed, or the container was started without the GPU.",
        ("gpu_unusable",),
        advice="Start a container with `--gpus all`. On a cluster, run on a node that has a GPU.",
    ),
    ErrorLine(
        "CUDA driver version is insufficient for CUDA runtime version",
        r"driver version is insufficient for CUDA runtime|cudaErrorInsufficientDriver"
        r"|NVIDIA driver on your system is too old|PTX was compiled with an unsupported toolchain"
        r"|forward compatibility was attempted on non supported HW",
        "The program was built for a newer CUDA than the loaded driver supports, or no driver is there.",
        ("gpu_unusable",),
        advice="Build for the CUDA version that `nvidia-smi` shows, or have the driver upgraded.",
    ),
    ErrorLine(
        "CUDA driver is a stub library",
        r"CUDA driver is a stub library|CUDA_ERROR_STUB_LIBRARY|cudaErrorStubLibrary",
        "The program has loaded the toolkit's stub of libcuda, which is only for linking, in place of the "
        "driver's.",
        advice="Take the `stubs` folder off LD_LIBRARY_PATH.",
    ),
    ErrorLine(
        "no CUDA-capable device is detected",
        r"no CUDA-capable device is detected|CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice",
        "CUDA sees no GPU. The job or container was given none, CUDA_VISIBLE_DEVICES hides it, or the "
        "driver does not work.",
        ("gpu_unusable",),
        advice="Check `nvidia-smi` and `echo $CUDA_VISIBLE_DEVICES`.",
    ),
    ErrorLine(
        "CUDA-capable device(s) is/are busy or unavailable",
        r"CUDA-capable device\(s\) is/are busy|all CUDA-capable devices are busy"
        r"|cudaErrorDevicesUnavailable",
        "The GPU takes no further process. Usually it is in exclusive mode, and another process has it.",
        ("gpu_unusable",),
        advice="Look for that process with `nvidia-smi`.",
    ),
    ErrorLine(
        "Unable to determine the device handle for GPU 0000:01:00.0: Unknown Error",
        r"Unable to determine the device handle for GPU|GPU has fallen off the bus",
        "The driver has lost the GPU, which points to a fault of the hardware, its power or the driver.",
        ("gpu_unusable",),
        advice="Ask the administrator to read the kernel's log and restart the host.",
    ),
    ErrorLine(
        "no kernel image is available for execution on the device",
        r"no kernel image is available for execution|cudaErrorNoKernelImageForDevice"
        r"|CUDA_ERROR_NO_BINARY_FOR_GPU",
        "The program holds no code for this GPU's architecture, so its kernels never run and no tool sees "
        "them.",
        advice="Compile for this GPU, for example with `nvcc -arch=native`.",
    ),
)
