from pathlib import Path
from typing import Literal, TypeAlias

_Diagnostic: TypeAlias = tuple[
    Literal["note", "warning", "error"],
    Literal["invalid-input", "unsupported", "limit", "missing-tool"] | None,
    str,
    str,
    tuple[str, int, int] | None,
]
_Kernel: TypeAlias = tuple[str, str, list[str], list[tuple[int, int]]]

VERSION: str
NVVM_VERSION: list[int]
NVVM_IR_VERSION: list[int]

class Libdevice:
    def __init__(self, path: Path | None, /) -> None: ...

def compile(
    modules: list[tuple[str, bytes]], libdevice: Libdevice, settings: list[tuple[str, str]]
) -> tuple[tuple[str, list[_Kernel], list[str]] | None, list[_Diagnostic]]: ...
def simulate(arguments: list[str], library: str, /) -> int: ...

class NvvmProgram:
    def add_module(self, contents: bytes, name: str, is_lazy: bool, /) -> None: ...
    def verify(self, options: list[str], /) -> bool: ...
    def compile(self, options: list[str], /) -> bool: ...
    def ptx(self) -> bytes: ...
    def log(self) -> bytes: ...
