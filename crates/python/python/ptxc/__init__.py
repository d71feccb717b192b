"""An NVPTX backend in pure Rust: LLVM IR in, PTX out.

`ptxc.numba`, `ptxc.triton` and `ptxc.jax` put it behind those frontends, and `ptxc.simulator` runs
their kernels without a GPU.
"""

from . import jax, numba, simulator, triton
from ._compile import Compiled, CompileError, Diagnostic, Kernel, Parameter, compile
from ._native import VERSION as __version__

__all__ = [
    "CompileError",
    "Compiled",
    "Diagnostic",
    "Kernel",
    "Parameter",
    "__version__",
    "compile",
    "jax",
    "numba",
    "simulator",
    "triton",
]
