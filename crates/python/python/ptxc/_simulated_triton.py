"""A Triton driver that needs no PyTorch with CUDA, and whose kernels work on memory of the host."""

import ctypes
import functools
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import triton
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils
from triton.compiler.compiler import CompiledKernel
from triton.runtime import _allocation
from triton.runtime.jit import JITFunction

from . import _simulated_driver


class Tensor(np.ndarray):
    """A numpy array with what Triton asks of a tensor."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def stride(self, axis: int | None = None) -> Any:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]


def _as_tensors(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_tensors, value))
    return value.view(Tensor) if isinstance(value, np.ndarray) else value


def _storages(values: Iterable[Any]) -> Iterator[tuple[int, int]]:
    """Where the whole buffer behind each tensor starts and ends."""
    for value in values:
        if isinstance(value, tuple):
            yield from _storages(value)
        elif isinstance(value, np.ndarray) and not isinstance(value.base, np.ndarray):
            reaches = [(size - 1) * stride for size, stride in zip(value.shape, value.strides)]
            if value.size:
                low = value.ctypes.data + sum(reach for reach in reaches if reach < 0)
                yield low, low + sum(map(abs, reaches)) + value.itemsize
        elif hasattr(value, "untyped_storage"):
            storage = value.untyped_storage()
            yield storage.data_ptr(), storage.data_ptr() + storage.nbytes()
        elif hasattr(value, "base"):  # A view, a descriptor or a reinterpreted tensor.
            yield from _storages([value.base])


def _launch_with_host_memory(launch: Callable[..., None], *arguments: Any) -> None:
    ranges: list[list[int]] = []
    for start, end in sorted(_storages(arguments)):
        if ranges and start < ranges[-1][1]:
            ranges[-1][1] = max(ranges[-1][1], end)
        else:
            ranges.append([start, end])
    driver, registered = _simulated_driver.started(), []
    _make_context_current()
    for start, end in ranges:
        # What is registered already, such as pinned memory, stays as it is.
        if not driver.cuMemHostRegister_v2(ctypes.c_void_p(start), ctypes.c_size_t(end - start), 0):
            registered.append(start)
    try:
        launch(*arguments)
    finally:
        for start in registered:
            driver.cuMemHostUnregister(ctypes.c_void_p(start))


def _make_context_current() -> None:
    driver, context = _simulated_driver.started(), ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    if not context:
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxSetCurrent(context)


class _Launcher(CudaLauncher):  # type: ignore[misc]
    def __init__(self, source: Any, metadata: Any) -> None:
        super().__init__(source, metadata)
        self.launch: Any = functools.partial(_launch_with_host_memory, self.launch)

    def __call__(self, *arguments: Any) -> None:
        super().__call__(*_as_tensors(arguments))


class _Driver(CudaDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        # Triton builds a module that links to the driver, and has to find a file of that name.
        with tempfile.TemporaryDirectory(prefix="ptxc-") as folder, triton.knobs.nvidia.scope():
            os.symlink(_simulated_driver.path(), os.path.join(folder, "libcuda.so.1"))
            triton.knobs.nvidia.libcuda_path = folder
            self.utils = CudaUtils()
        self.launcher_cls = _Launcher

    def get_device_capability(self, device: int) -> tuple[int, int]:
        major, minor = ctypes.c_int(), ctypes.c_int()
        driver = _simulated_driver.started()
        driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
        return major.value, minor.value

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Any:
        return _time_once


def _time_once(call: Callable[[], None], quantiles: Sequence[float], **_: Any) -> list[float]:
    """Lets the autotuner try each configuration. The times say nothing about a GPU."""
    start = time.perf_counter()
    call()
    return [(time.perf_counter() - start) * 1e3] * len(quantiles)


def _allocate_scratch(size: int, alignment: int, stream: int | None) -> Any:
    buffer: Any = np.zeros(size + alignment, "uint8")
    return buffer[-buffer.ctypes.data % alignment :][:size].view(Tensor)


@functools.cache
def install() -> None:
    run, load = JITFunction.run, CompiledKernel._init_handles

    def run_on_arrays(function: Any, *arguments: Any, **keywords: Any) -> Any:
        keywords = {name: _as_tensors(value) for name, value in keywords.items()}
        return run(function, *_as_tensors(arguments), **keywords)

    def load_ptx(kernel: Any) -> None:
        if kernel.module is None:
            kernel.kernel = kernel.asm["ptx"].encode()
        load(kernel)

    triton.runtime.driver.set_active(_Driver())
    JITFunction.run = run_on_arrays
    CompiledKernel._init_handles = load_ptx
    if isinstance(_allocation._allocator.get(), _allocation.NullAllocator):
        triton.set_allocator(_allocate_scratch)
