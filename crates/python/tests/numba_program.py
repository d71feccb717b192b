"""Prints the PTX of a Numba kernel. With `install` as its argument it calls ptxc.numba.install()."""

import functools
import math
import sys

from numba import cuda, float32

if sys.argv[1:] == ["install"]:
    from numba.cuda.cudadrv.driver import _have_nvjitlink

    import ptxc

    # NVIDIA's library is loaded first, and nvJitLink is there: the hardest case.
    assert "ptxc" not in cuda.compile_ptx(lambda: None, (), cc=(8, 0))[0]
    assert _have_nvjitlink() and cuda.jit(lambda: None).targetoptions["lto"]
    ptxc.numba.install()
    assert not cuda.jit(lambda: None).targetoptions["lto"]
else:
    # The manual's way to keep a preloaded library from being asked for LTO.
    jit = functools.partial(cuda.jit, lto=False)
    assert not jit(lambda: None).targetoptions["lto"]


def reverse_damped(values):
    tile = cuda.shared.array(64, float32)
    thread = cuda.threadIdx.x
    tile[thread] = math.exp(-values[thread]) * math.sin(values[thread])
    cuda.syncthreads()
    values[thread] = tile[63 - thread]


print(cuda.compile_ptx(reverse_damped, (float32[::1],), cc=(8, 0))[0])
