"""Loads the simulated driver under the names by which programs ask for NVIDIA's."""

import ctypes
import functools
import os
import struct
import sys
import tempfile
from pathlib import Path

from . import _native


def path() -> str:
    """The file with the driver's functions: that of `ptxc simulate`, or the package's own."""
    return os.environ.get("PTXC_SIMULATOR_LIBRARY", _native.__file__)


@functools.cache
def library() -> ctypes.CDLL:
    driver = ctypes.CDLL(path())
    driver.ptxcSimulatorMessage.restype = ctypes.c_char_p
    return driver


def started() -> ctypes.CDLL:
    """The driver after `cuInit`. That is put off, since no process forked later can use it."""
    if status := library().cuInit(0):
        raise RuntimeError(f"the simulated GPU does not start (status {status}) {message()}")
    return library()


def message() -> str:
    """Why this thread's latest call of the driver failed."""
    return str((library().ptxcSimulatorMessage() or b"").decode())


def load(flags: list[str]) -> None:
    if sys.platform != "linux":
        raise RuntimeError("the simulated driver needs Linux")
    if library().ptxcSimulatorConfigure(" ".join(flags).encode()):
        raise ValueError(message())
    take_names("libcuda.so.1", "libcuda.so")


def take_names(*names: str) -> None:
    """From now on, whoever loads a library of one of these names gets the simulated driver."""
    missing = [name for name in names if not _is_ours_already(name)]
    with tempfile.TemporaryDirectory(prefix="ptxc-") as folder:
        for name in missing:
            Path(folder, name).write_bytes(_alias(name, path()))
            ctypes.CDLL(os.path.join(folder, name), ctypes.RTLD_GLOBAL)


def _is_ours_already(name: str) -> bool:
    try:
        loaded = ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    if not hasattr(loaded, "ptxcSimulatorMessage"):
        raise RuntimeError(f"NVIDIA's {name} is loaded already; start the simulator before that")
    return True


def _alias(name: str, target: str) -> bytes:
    """A shared library that has a name, and nothing else but a dependency on `target`.

    The dynamic loader takes a loaded library of the right name before it searches any folder, and
    looks for symbols in its dependencies. The package's own library cannot bear the name itself,
    since importing ptxc would then hide a real GPU.
    """
    with open(target, "rb") as file:
        identification, _, machine = struct.unpack("<16sHH", file.read(20))
    strings = b"\0" + name.encode() + b"\0" + os.fsencode(target) + b"\0"
    header, segment, entry, symbol = 64, 56, 16, 24
    dynamic_at = header + 3 * segment
    symbols_at = dynamic_at + 7 * entry
    strings_at = symbols_at + symbol
    size = strings_at + len(strings)
    shared_object, read_write = 3, 6

    def describe(kind: int, start: int, length: int, align: int) -> bytes:
        return struct.pack("<IIQQQQQQ", kind, read_write, *[start] * 3, length, length, align)

    fields = (shared_object, machine, 1, 0, header, 0, 0, header, segment, 3, 0, 0, 0)
    entries = [
        (1, len(name) + 2),  # DT_NEEDED
        (14, 1),  # DT_SONAME
        (5, strings_at),  # DT_STRTAB
        (10, len(strings)),  # DT_STRSZ
        (6, symbols_at),  # DT_SYMTAB
        (11, symbol),  # DT_SYMENT
        (0, 0),
    ]
    return b"".join(
        [
            struct.pack("<16sHHIQQQIHHHHHH", identification, *fields),
            describe(1, 0, size, 1 << 16),  # PT_LOAD
            describe(2, dynamic_at, len(entries) * entry, 8),  # PT_DYNAMIC
            describe(0x6474E551, 0, 0, 16),  # PT_GNU_STACK: no executable stack
            *(struct.pack("<QQ", *pair) for pair in entries),
            bytes(symbol),
            strings,
        ]
    )
