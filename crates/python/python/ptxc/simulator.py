"""Runs the kernels of Numba, Triton and JAX on a simulated GPU, in this process.

Importing this module changes nothing: a real GPU stays in use until one of its functions is called.
"""

import functools
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _simulated_driver

if TYPE_CHECKING:
    from typing import Unpack

__all__ = ["Settings", "jax", "load", "numba", "tensor", "triton"]


class Settings(TypedDict, total=False):
    """The flags of `ptxc simulate`. The first call in a process fixes them."""

    arch: str
    races: bool
    schedule: Literal["lockstep", "independent"] | int
    fuse: bool
    step_limit: int
    memory: int


def load(**settings: "Unpack[Settings]") -> None:
    """Makes the simulator this process's `libcuda.so.1`, for programs that load PTX themselves."""
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"there is no setting {min(unknown)!r}")
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in sorted(settings.items())
        if value is not False
    ]
    _simulated_driver.load(flags)


def numba(*, use_ptxc: bool = True, **settings: "Unpack[Settings]") -> None:
    """Makes numba-cuda run on the simulator. Call it before the first `@cuda.jit`.

    Without `use_ptxc`, libNVVM still compiles the kernels.
    """
    load(**settings)
    from . import _simulated_numba
    from . import numba as compiler

    _simulated_numba.install()
    if use_ptxc:
        compiler.install()


def triton(*, use_ptxc: bool = True, **settings: "Unpack[Settings]") -> None:
    """Makes Triton run on the simulator, with numpy arrays or PyTorch's CPU tensors as arguments.

    Without `use_ptxc`, the compiler stays as it is: LLVM, or what `ptxc.triton.install` has set.
    """
    load(**settings)
    from . import _simulated_triton
    from . import triton as compiler

    _simulated_triton.install()
    if use_ptxc:
        compiler.install()


def jax(**settings: "Unpack[Settings]") -> None:
    """Gives JAX a simulated CUDA device. Call it before `import jax`.

    LLVM compiles the kernels, except those of a program that is given to `ptxc.jax.compile`.
    """
    load(**settings)
    _prepare_for_jax()
    from . import _simulated_jax

    _simulated_jax.install()


def _prepare_for_jax() -> None:
    """Importing JAX would load NVIDIA's runtime library."""
    _simulated_driver.take_names(
        "libnvidia-ml.so.1", "libcudart.so.12", "libcudnn.so.9", "libcublas.so.12"
    )


def tensor(array: Any) -> Any:
    """A view of a numpy array with `data_ptr` and `stride`, as a `TensorDescriptor` needs."""
    from ._simulated_triton import Tensor

    return array.view(Tensor)


class _AroundImport(importlib.abc.MetaPathFinder):
    """Calls a function as soon as a module has been imported, and another just before."""

    def __init__(self, name: str, after: Callable[[], None], before: Callable[[], None]) -> None:
        self.name, self.after, self.before, self.is_searching = name, after, before, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self.name or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                self.before()
                execute(module)
                self.after()

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


def _install_on_import(use_ptxc: bool) -> None:
    """What `ptxc simulate` does in each Python process."""
    for name, install in (("numba.cuda", numba), ("triton", triton)):
        after = functools.partial(install, use_ptxc=use_ptxc)
        sys.meta_path.insert(0, _AroundImport(name, after, before=load))
    if importlib.util.find_spec("jax_cuda12_plugin"):
        sys.meta_path.insert(0, _AroundImport("jax", jax, before=_prepare_for_jax))
