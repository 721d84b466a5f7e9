"""A tiny CUDA program on which the profilers are tested. It needs the driver and Python, and no toolkit.

It is passed to ``python -c``, so it imports nothing of ours. Its argument is one of:
``launch``: run one kernel of 32 threads; ``overrun``: the same, writing past the buffer's end;
``subscribe``: the same as ``launch``, counting the callbacks that CUPTI delivers.
"""

import ctypes
import json
import sys
from typing import Any, Dict, List

KERNEL = "gpulab_probe"  # as in the catalog
MARK = "gpulab-probe: "
THREADS = 32
# The driver compiles this for whatever GPU it has. Thread i writes i to word i + offset.
PTX = """
.version 6.0
.target sm_30
.address_size 64
.visible .entry gpulab_probe(.param .u64 words, .param .u32 offset)
{
    .reg .u32 thread, index;
    .reg .u64 address, distance;
    ld.param.u64 address, [words];
    ld.param.u32 index, [offset];
    cvta.to.global.u64 address, address;
    mov.u32 thread, %tid.x;
    add.u32 index, index, thread;
    mul.wide.u32 distance, index, 4;
    add.u64 address, address, distance;
    st.global.u32 [address], thread;
    ret;
}
"""
DRIVER_API_DOMAIN = 1  # CUPTI_CB_DOMAIN_DRIVER_API
Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint32, ctypes.c_void_p)


class Library:
    def __init__(self, file_name: str, error_namer: str) -> None:
        self._library, self._error_namer = ctypes.CDLL(file_name), error_namer

    def __call__(self, function: str, *arguments: Any) -> None:
        status = getattr(self._library, function)(*arguments)
        if status:
            name = ctypes.c_char_p()
            getattr(self._library, self._error_namer)(status, ctypes.byref(name))
            raise OSError(f"{function}: {(name.value or b'error').decode()} ({status})")


def launch(offset: int) -> bool:
    """Run the kernel, and say whether it wrote what it should."""
    cuda, by_reference = Library("libcuda.so.1", "cuGetErrorName"), ctypes.byref
    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    on_device, on_host = ctypes.c_uint64(), (ctypes.c_uint32 * THREADS)()
    size, shift = ctypes.c_size_t(ctypes.sizeof(on_host)), ctypes.c_uint32(offset)
    parameters = (ctypes.c_void_p * 2)(ctypes.addressof(on_device), ctypes.addressof(shift))
    cuda("cuInit", 0)
    cuda("cuCtxCreate_v2", by_reference(context), 0, 0)
    cuda("cuModuleLoadData", by_reference(module), PTX.encode())
    cuda("cuModuleGetFunction", by_reference(kernel), module, KERNEL.encode())
    cuda("cuMemAlloc_v2", by_reference(on_device), size)
    cuda("cuLaunchKernel", kernel, 1, 1, 1, THREADS, 1, 1, 0, None, parameters, None)
    cuda("cuMemcpyDtoH_v2", on_host, on_device, size)
    cuda("cuCtxDestroy_v2", context)
    return list(on_host) == list(range(THREADS))


def subscribe(library: str) -> Dict[str, Any]:
    cupti, subscriber = Library(library, "cuptiGetResultString"), ctypes.c_void_p()
    heard: List[int] = []
    callback = Callback(lambda _data, _domain, call, _details: heard.append(call))
    cupti("cuptiSubscribe", ctypes.byref(subscriber), callback, None)
    cupti("cuptiEnableDomain", 1, subscriber, DRIVER_API_DOMAIN)
    computed = launch(0)
    cupti("cuptiUnsubscribe", subscriber)
    return {"computed": computed, "callbacks": len(heard)}


def main(mode: str, library: str = "") -> None:
    result: Dict[str, Any]
    # One word too far is still inside the driver's page, so only the sanitizer notices.
    offset = 1 if mode == "overrun" else 0
    try:
        result = subscribe(library) if mode == "subscribe" else {"computed": launch(offset)}
    except (OSError, AttributeError) as error:
        result = {"error": str(error)}
    sys.stdout.write(f"{MARK}{json.dumps(result)}\n")
    sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
