"""Makes Triton compile with ptxc."""

import contextvars
import functools
import hashlib
from pathlib import Path
from typing import Any

from . import _native
from ._compile import compile
from ._versions import require_known

__all__ = ["install", "uninstall"]


def install(*, skip_llvm_optimizer: bool = False) -> None:
    """Replaces LLVM's code generator in Triton's NVIDIA backend.

    With `skip_llvm_optimizer`, Triton's own run of LLVM's -O3 is left out as well. Kernels are
    cached apart from those of LLVM, of the other setting, and of other builds of ptxc.
    Raises `RuntimeError`, and changes nothing, for a version of Triton that ptxc does not know.
    """
    import triton

    require_known("Triton", triton.__version__, oldest=(3, 7), newest=(3, 9))
    from triton import knobs
    from triton.backends.nvidia import compiler

    uninstall()
    if skip_llvm_optimizer:
        compiler.llvm = _SkippableOptimizer(compiler.llvm)
    knobs.runtime.add_stages_inspection_hook = _Hook(
        skip_llvm_optimizer, knobs.runtime.add_stages_inspection_hook
    )


def uninstall() -> None:
    """Gives code generation back to LLVM."""
    from triton import knobs

    if isinstance(hook := getattr(knobs.runtime, "add_stages_inspection_hook", None), _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.previous
    from triton.backends.nvidia import compiler

    if isinstance(compiler.llvm, _SkippableOptimizer):
        compiler.llvm = compiler.llvm.original


class _Hook:
    """Triton calls this with no arguments for a cache key, and with the stages to change them."""

    def __init__(self, skip_llvm_optimizer: bool, previous: Any) -> None:
        self.skip_llvm_optimizer = skip_llvm_optimizer
        self.previous = previous
        build = hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()
        self.key = f"ptxc-{build}-{skip_llvm_optimizer}-{previous() if previous else ''}"
        self.hash = hashlib.sha256(self.key.encode()).hexdigest()

    def __call__(
        self,
        backend: Any = None,
        stages: Any = None,
        options: Any = None,
        language: Any = None,
        capability: Any = None,
    ) -> tuple[str, str]:
        if backend is not None and backend.target.backend == "cuda":
            stages["ptx"] = functools.partial(_make_ptx, backend.target.arch, options)
            if self.skip_llvm_optimizer:
                stages["llir"] = functools.partial(_without_optimizer, stages["llir"])
        if backend is not None and self.previous:
            self.previous(backend, stages, options, language, capability)
        return self.key, self.hash


def _make_ptx(architecture: int, options: Any, ir: str, metadata: dict[str, Any]) -> str:
    from triton.backends.nvidia import compiler

    major, minor = divmod(compiler.get_ptx_version_from_options(options, architecture), 10)
    compiled = compile(
        ir,
        compiler.sm_arch_from_capability(architecture),
        ptx_version=f"{major}.{minor}",
        fp_contract="fast" if options.enable_fp_fusion else "off",
        libdevice=dict(options.extern_libs or ()).get("libdevice"),
    )
    (kernel,) = compiled.kernels
    metadata["name"] = kernel.name
    return compiled.ptx


# Triton may compile on several threads, and for other backends meanwhile.
_SKIPPING = contextvars.ContextVar("skipping", default=False)


class _SkippableOptimizer:
    """Stands in for Triton's `llvm` module."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def optimize_module(self, *arguments: Any, **keywords: Any) -> None:
        if not _SKIPPING.get():
            self.original.optimize_module(*arguments, **keywords)


def _without_optimizer(make_llir: Any, source: Any, metadata: dict[str, Any]) -> Any:
    token = _SKIPPING.set(True)
    try:
        return make_llir(source, metadata)
    finally:
        _SKIPPING.reset(token)
