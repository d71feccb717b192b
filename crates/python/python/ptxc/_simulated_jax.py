"""Makes JAX see the simulated GPU, and makes XLA use on it only the kernels that it generates."""

import functools
import os
import shlex
import sys
import tempfile
from pathlib import Path

from jax._src import hardware_utils, lib, xla_bridge

from . import _simulated_ptxas

# The user's own flags come later, and win.
_XLA_FLAGS = (
    # cuBLAS, cuDNN and CUB are machine code, and command buffers are CUDA graphs.
    "--xla_gpu_experimental_disable_binary_libraries",
    "--xla_gpu_cublas_fallback=false",
    "--xla_gpu_enable_cub_radix_sort=false",
    "--xla_gpu_enable_command_buffer=",
    "--xla_gpu_autotune_level=0",
    # XLA then runs the ptxas of its toolkit, and links with the driver.
    "--xla_gpu_enable_libnvptxcompiler=false",
    "--xla_gpu_enable_libnvjitlink=false",
)


@functools.cache
def install() -> tempfile.TemporaryDirectory[str]:
    """Returns the toolkit that XLA is given, which the cache keeps until the process ends."""
    if xla_bridge.backends_are_initialized():
        raise RuntimeError("JAX has chosen its devices already; start the simulator before that")
    home = Path(lib.cuda_path or os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    if not (home / "bin/ptxas").is_file():
        raise RuntimeError(f"XLA needs ptxas, and {home} has none: install nvidia-cuda-nvcc-cu12")

    toolkit = tempfile.TemporaryDirectory(prefix="ptxc-")
    Path(toolkit.name, "nvvm").symlink_to(home / "nvvm")
    ptxas = Path(toolkit.name, "bin/ptxas")
    ptxas.parent.mkdir()
    command = [sys.executable, "-IS", _simulated_ptxas.__file__, str(home / "bin/ptxas")]
    ptxas.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    ptxas.chmod(0o700)

    lib.cuda_path = toolkit.name
    hardware_utils.has_visible_nvidia_gpu = lambda: True
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    os.environ["XLA_FLAGS"] = " ".join([*_XLA_FLAGS, os.environ.get("XLA_FLAGS", "")])
    # Each array is then an allocation of its own, whose bounds the simulator checks.
    os.environ.setdefault("XLA_PYTHON_CLIENT_ALLOCATOR", "platform")
    return toolkit
