"""Makes numba-cuda compile with ptxc."""

from types import SimpleNamespace

from . import _native, _toolkit
from ._compile import CompileError
from ._native import NvvmProgram

__all__ = ["install"]


def install(*, ptx_version: str | None = None) -> None:
    """Replaces libNVVM in numba-cuda, and stops `@cuda.jit` from asking for LTO.

    Call it before the first `@cuda.jit`, which is where Numba decides on LTO. `ptx_version` is by
    default the newest that Numba's CUDA toolkit takes, as with libNVVM.
    """
    from numba import cuda  # noqa: F401  # This import is what makes `numba.cuda` numba-cuda's.
    from numba.cuda import decorators
    from numba.cuda.cudadrv import nvvm

    ptx_version = ptx_version or _toolkit_ptx_version()
    # Numba finds NVIDIA's wheels before any library path, so its binding is replaced instead.
    nvvm._nvvm = _binding([f"-ptx-version={ptx_version}"] if ptx_version else [])
    nvvm._nvvm_library_loaded = lambda: True
    nvvm.NVVM._NVVM__INSTANCE = None
    decorators._have_nvjitlink = lambda: False


def _toolkit_ptx_version() -> str | None:
    """Numba asks NVRTC for the toolkit's version, and can compile to PTX without it."""
    from numba.cuda.cudadrv import runtime

    try:
        return _toolkit.ptx_version_of(runtime.get_version())
    except (ImportError, OSError, RuntimeError):
        return None


def _check(program: NvvmProgram, succeeded: bool) -> None:
    if not succeeded:
        raise CompileError(program.log().decode())


def _fill(buffer: bytearray, text: bytes) -> None:
    buffer[: len(text)] = text


def _binding(ours: list[str]) -> SimpleNamespace:
    """What Numba uses of `cuda.bindings.nvvm`. Our options come before Numba's."""
    return SimpleNamespace(
        version=lambda: tuple(_native.NVVM_VERSION),
        ir_version=lambda: tuple(_native.NVVM_IR_VERSION),
        create_program=NvvmProgram,
        destroy_program=lambda program: None,
        add_module_to_program=lambda program, ir, _, name: program.add_module(ir, name, False),
        lazy_add_module_to_program=lambda program, ir, _, name: program.add_module(ir, name, True),
        verify_program=lambda program, _, options: _check(program, program.verify(options)),
        compile_program=lambda program, _, options: _check(
            program, program.compile([*ours, *options])
        ),
        get_compiled_result_size=lambda program: len(program.ptx()) + 1,
        get_compiled_result=lambda program, buffer: _fill(buffer, program.ptx()),
        get_program_log_size=lambda program: len(program.log()) + 1,
        get_program_log=lambda program, buffer: _fill(buffer, program.log()),
    )
