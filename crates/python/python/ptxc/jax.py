"""Makes JAX build an executable from ptxc's PTX, in one pass and with XLA unchanged.

XLA splits a program into parts. It dumps each part's IR, and then reads the file that
`xla_gpu_ptx_file` names instead of calling LLVM. That file is a pipe, and behind it ptxc compiles
the dump.
"""

import contextlib
import functools
import json
import os
import re
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import _pipe, _toolkit
from ._compile import Compiled, CompileError
from ._compile import compile as compile_ir
from ._versions import require_known

__all__ = ["CompiledProgram", "compile"]

# XLA takes a PTX file only if its name starts with the module's number, which is one of the next
# few unless another thread compiles meanwhile. So our calls take turns, and try again after a miss.
_NUMBERS_OFFERED = 16
_TURN = threading.Lock()
_RETRIES = 2
_DUMP_SUFFIX = "ir-no-opt.ll"
_EMPTY_PROGRAM = "module @probe { func.func @main() { return } }"
# XLA aborts the process on an empty file, and raises when ptxas rejects one.
_REFUSAL = b"ptxc could not compile this module\n"


class _LeftToLlvm(CompileError):
    """XLA did not ask for our PTX."""


class CompiledProgram(Compiled):
    """What ptxc made of a program. `kernels` has every kernel that XLA generated for it.

    `parts` are the modules that XLA assembled. `ptx` is all of them as one module, which is compiled
    when it is first asked for.
    """

    parts: tuple[Compiled, ...]
    _link: Callable[[], str]

    def __init__(self, parts: Sequence[Compiled], link: Callable[[], str]) -> None:
        vars(self).update(
            parts=tuple(parts),
            kernels=tuple(each for part in parts for each in part.kernels),
            undefined_symbols=tuple(each for part in parts for each in part.undefined_symbols),
            diagnostics=tuple(each for part in parts for each in part.diagnostics),
            _link=link,
        )

    @functools.cached_property
    def ptx(self) -> str:
        return self._link()


def compile(lowered: Any, **compiler_options: Any) -> tuple[Any, CompiledProgram]:
    """Compiles `jax.jit(f).lower(...)` for a GPU, and returns the executable and its PTX.

    Raises `CompileError` unless every kernel that XLA generates is ptxc's, and `RuntimeError` for a
    version of JAX that ptxc does not know.
    """
    import jax

    require_known("JAX", jax.__version__, oldest=(0, 10), newest=(0, 12))
    with _TURN:
        for _ in range(_RETRIES):
            with contextlib.suppress(_LeftToLlvm):
                return _compile_once(lowered, compiler_options)
        return _compile_once(lowered, compiler_options)


def _compile_once(lowered: Any, compiler_options: dict[str, Any]) -> tuple[Any, CompiledProgram]:
    with tempfile.TemporaryDirectory(prefix="ptxc-") as scratch:
        if "," in scratch:
            raise CompileError(f"XLA cannot take a path with a comma: set TMPDIR, now {scratch}")
        name = _module_name(lowered)
        last = _last_module_number(lowered, Path(scratch, "probe"))
        numbers = range(last + 1, last + 1 + _NUMBERS_OFFERED)
        offers = [Path(scratch, f"module_{number:04}.{name}.ptx") for number in numbers]
        for offer in offers:
            offer.symlink_to("pipe")
        backend = _Backend(Path(scratch, "dump"), name)
        options = {
            **compiler_options,
            **_dump_options(backend.dump),
            "xla_dump_hlo_module_re": f"^{re.escape(name)}$",
            "xla_gpu_ptx_file": ",".join(map(str, offers)),
            # One part at a time is what tells us which dump a read is for.
            "xla_gpu_force_compilation_parallelism": 1,
            # This cache would bring in kernels that LLVM compiled.
            "xla_gpu_kernel_cache_file": "",
        }
        try:
            with _pipe.answering(Path(scratch, "pipe"), backend.answer):
                executable = lowered.compile(compiler_options=options)
        finally:
            # XLA's own error would only say that ptxas rejected the refusal.
            if backend.failure:
                raise backend.failure
        return executable, backend.finish()


def _dump_options(folder: Path) -> dict[str, Any]:
    """As little as XLA will dump beside the IR, under the names that we expect."""
    return {
        "xla_dump_to": str(folder),
        # Unanchored, it also matches "triton-to-llvm", whose dump takes a second on a softmax.
        "xla_dump_emitter_re": "^llvm$",
        "xla_dump_hlo_as_proto": True,
        "xla_dump_full_hlo_config": False,
        "xla_dump_buffer_assignment_analysis": False,
        "xla_dump_include_timestamp": False,
        "xla_dump_max_hlo_modules": -1,
    }


def _module_name(lowered: Any) -> str:
    name: str = lowered.compiler_ir().operation.attributes["sym_name"].value
    return re.sub(rb"[^\w.-]", b"_", name.encode()).decode()


def _last_module_number(lowered: Any, folder: Path) -> int:
    """XLA counts the modules of a process, so an empty program shows how far it has got."""
    from jax._src import compiler
    from jaxlib.mlir import ir

    devices = lowered._lowering._device_list.addressable_device_list
    device = devices[0]
    if device.platform != "gpu":
        raise CompileError(f"the program was lowered for a {device.platform}, not for a GPU")
    flags = {
        **_dump_options(folder),
        "xla_dump_hlo_module_re": ".*",
        "xla_disable_all_hlo_passes": True,
        "xla_gpu_force_compilation_parallelism": 1,
        # On an H100 its tables would take some 660 numbers after the probe's own.
        "xla_gpu_enable_analytical_sol_latency_estimator": False,
    }
    options = compiler.get_compile_options(
        1, 1, device_assignment=[[device]], env_options_overrides=flags
    )
    # Going below `jax.jit` saves tracing and a new MLIR context, and passes by the persistent cache.
    empty = ir.Module.parse(_EMPTY_PROGRAM, lowered.compiler_ir().context)
    compiler.backend_compile_and_load(device.client, empty, type(devices)((device,)), options, [])
    numbers = [int(re.findall(r"\d+", path.name)[0]) for path in folder.glob("module_*")]
    if not numbers:
        raise CompileError("XLA dumped nothing; `xla_enable_dumping` must stay on")
    return max(numbers)


class _Backend:
    """Compiles the parts of one program as XLA dumps them."""

    def __init__(self, dump: Path, name: str) -> None:
        self.dump = dump
        self.name = name
        self.failure: Exception | None = None
        self.sources: list[bytes] = []
        self.parts: list[Compiled] = []

    def answer(self) -> bytes:
        if self.failure is None:
            try:
                return self._compile_next().ptx.encode()
            except Exception as error:  # noqa: BLE001  # XLA is waiting, whatever went wrong.
                self.failure = error
        return _REFUSAL

    def _dumps(self, suffix: str) -> list[Path]:
        return [self.dump / name for name in os.listdir(self.dump) if name.endswith(suffix)]

    def _compile_next(self) -> Compiled:
        waiting = self._dumps(_DUMP_SUFFIX)
        if len(waiting) != 1:
            raise CompileError(f"XLA asked for PTX with {len(waiting)} modules waiting, not one")
        part = self._compile(waiting)
        self.sources.append(waiting[0].read_bytes())
        self.parts.append(part)
        # The folder stays small, so that a program's parts take linear time to find.
        for done in self._dumps(".ll"):
            done.unlink()
        return part

    @functools.cached_property
    def _compile(self) -> Callable[[Sequence[Path | bytes]], Compiled]:
        """`ptxc.compile` with the meaning of XLA's `CompileToPtx`, under this program's flags."""
        flags = self._fields("debug_options")
        home = json.loads(flags.get("xla_gpu_cuda_data_dir", "null"))
        flushes = flags.get("xla_gpu_ftz") == "true"
        return functools.partial(
            compile_ir,
            target=_target(self._fields("gpu_target_config.pbtxt", "cuda_compute_capability")),
            ptx_version=_toolkit.installed_ptx_version(home),
            opt_level=int(flags.get("xla_backend_optimization_level", 3)),
            fp_contract="on",
            ftz=flushes or None,
            reflect={"__CUDA_FTZ": int(flushes)},
            division="full",
            libdevice=_toolkit.libdevice(home),
        )

    def _fields(self, file: str, message: str | None = None) -> dict[str, str]:
        """The scalar fields in a dump of a protocol buffer, or in one message inside it."""
        text = "".join(path.read_text() for path in self._dumps(f".{self.name}.{file}"))
        if message:
            text = text.partition(f"{message} {{")[2].partition("}")[0]
        return dict(re.findall(r"^\s*(\w+): (.*)$", text, re.MULTILINE))

    def finish(self) -> CompiledProgram:
        """XLA falls back to LLVM in silence, which leaves a dump that nobody asked us for."""
        if not self.dump.is_dir():
            raise CompileError(f"XLA compiled {self.name} under another name, with LLVM")
        if missed := self._dumps(_DUMP_SUFFIX):
            raise _LeftToLlvm(f"XLA compiled {min(missed).name} with LLVM, not with ptxc")
        compile_all, sources = self._compile, self.sources or [b""]
        return CompiledProgram(self.parts, lambda: compile_all(sources).ptx)


def _target(capability: dict[str, str]) -> str:
    if "major" not in capability:
        raise CompileError("XLA is not compiling for a CUDA GPU")
    extension = capability.get("feature_extension", "")
    suffix = "a" if "ACCELERATED" in extension else "f" if "COMPATIBLE" in extension else ""
    return f"sm_{capability['major']}{capability.get('minor', 0)}{suffix}"
