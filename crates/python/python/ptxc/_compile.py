"""`ptxc.compile` and what it returns."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from . import _native, _toolkit

Module: TypeAlias = str | bytes | os.PathLike[str]
ErrorKind: TypeAlias = Literal["invalid-input", "unsupported", "limit", "missing-tool"]


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """A message about the input. `str()` shows it with its source line."""

    severity: Literal["note", "warning", "error"]
    message: str
    kind: ErrorKind | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    _text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """Where a kernel's parameter lies in a buffer of all arguments, in bytes."""

    offset: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """A kernel: the name to launch it by, its name in the IR, and its launch directives."""

    name: str
    source_name: str
    directives: tuple[str, ...]
    parameters: tuple[Parameter, ...]


@dataclass(frozen=True, kw_only=True)
class Compiled:
    """PTX, and what a caller needs to launch it."""

    ptx: str = field(repr=False)
    kernels: tuple[Kernel, ...]
    undefined_symbols: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


class CompileError(Exception):
    """The input was refused. `diagnostics` ends with the error, where it has one."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)

    @property
    def kind(self) -> ErrorKind | None:
        """Why ptxc refused the IR; None if the fault lies between ptxc and a frontend."""
        return self.diagnostics[-1].kind if self.diagnostics else None


def compile(
    modules: Module | Sequence[Module],
    target: str,
    *,
    ptx_version: str | None = None,
    opt_level: int = 3,
    debug: bool = False,
    fp_contract: Literal["off", "on", "fast", "fast-honor-pragmas"] = "fast-honor-pragmas",
    ftz: bool | None = None,
    division: Literal["exact", "exact-with-denormals", "full", "approx"] | None = None,
    sqrt: Literal["exact", "approx"] | None = None,
    relaxed_atomics: bool | Literal["plain"] = False,
    reflect: Mapping[str, int] | None = None,
    launch_bounds: str | Mapping[str, str] | None = None,
    libdevice: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Compiled:
    """Links modules of LLVM IR in order and compiles them for a target such as "sm_90".

    A module is text, bitcode, or a `Path` to either. The options are those of the `ptxc` command,
    and one that is None leaves the choice to the IR. `launch_bounds`, such as "reqntid=128", is for
    the kernels that state none; as a mapping it overrides the bounds of the kernels that it names.
    Other threads run meanwhile. Raises `CompileError` for bad IR and `ValueError` for a bad option.
    """
    if isinstance(modules, str | bytes | os.PathLike):
        modules = [modules]
    atomics = "relax-plain" if relaxed_atomics == "plain" else "relax-all"
    settings: list[tuple[str, object]] = [
        ("target", target),
        ("ptx-version", ptx_version),
        ("opt-level", opt_level),
        ("debug", "true" if debug else None),
        ("fp-contract", fp_contract),
        ("ftz", None if ftz is None else "true" if ftz else "false"),
        ("division", division),
        ("sqrt", sqrt),
        ("atomics", atomics if relaxed_atomics else None),
        ("threads", threads),
        *(("reflect", f"{name}={answer}") for name, answer in (reflect or {}).items()),
    ]
    if isinstance(launch_bounds, Mapping):
        settings += [("launch-bounds", f"{name}:{text}") for name, text in launch_bounds.items()]
    else:
        settings.append(("launch-bounds", launch_bounds))
    output, messages = _native.compile(
        [_named(module, number) for number, module in enumerate(modules, 1)],
        _libdevice(Path(libdevice) if libdevice else _toolkit.libdevice()),
        [(name, str(value)) for name, value in settings if value is not None],
    )
    diagnostics = tuple(_diagnostic(*message) for message in messages)
    if output is None:
        raise CompileError(str(diagnostics[-1]), diagnostics)
    ptx, kernels, undefined = output
    return Compiled(
        ptx=ptx,
        kernels=tuple(_kernel(*kernel) for kernel in kernels),
        undefined_symbols=tuple(undefined),
        diagnostics=diagnostics,
    )


def _named(module: Module, number: int) -> tuple[str, bytes]:
    if isinstance(module, os.PathLike):
        return os.fspath(module), Path(module).read_bytes()
    return f"<module {number}>", module.encode() if isinstance(module, str) else module


def _libdevice(path: Path | None) -> _native.Libdevice:
    """A file is read once, for as long as it does not change."""
    if path is None or not path.is_file():
        return _native.Libdevice(path)
    status = path.stat()
    return _kept_libdevice(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=4)
def _kept_libdevice(path: Path, _identity: object) -> _native.Libdevice:
    return _native.Libdevice(path)


def _diagnostic(
    severity: Literal["note", "warning", "error"],
    kind: ErrorKind | None,
    message: str,
    text: str,
    place: tuple[str, int, int] | None,
) -> Diagnostic:
    file, line, column = place or (None, None, None)
    return Diagnostic(
        severity=severity,
        kind=kind,
        message=message,
        file=file,
        line=line,
        column=column,
        _text=text,
    )


def _kernel(
    name: str, source_name: str, directives: list[str], parameters: list[tuple[int, int]]
) -> Kernel:
    return Kernel(
        name=name,
        source_name=source_name,
        directives=tuple(directives),
        parameters=tuple(Parameter(offset=offset, size=size) for offset, size in parameters),
    )
