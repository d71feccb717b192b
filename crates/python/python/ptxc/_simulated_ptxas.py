"""Runs ptxas, and leaves the PTX in the cubin for the simulated driver. Needs nothing of the package.

Usage: _simulated_ptxas.py PTXAS [its arguments, as XLA gives them]
"""

import struct
import subprocess
import sys
from pathlib import Path


def with_ptx(cubin: bytes, ptx: bytes) -> bytes:
    """A cubin that carries its PTX, as crates/driver/src/image.rs reads it. It stays valid."""
    return cubin[:9] + b"PTX" + struct.pack("<I", len(cubin)) + cubin[16:] + ptx + b"\0"


def main(command: list[str]) -> int:
    status = subprocess.call(command)
    if status == 0 and "-o" in command:
        source, cubin = Path(command[1]), Path(command[command.index("-o") + 1])
        cubin.write_bytes(with_ptx(cubin.read_bytes(), source.read_bytes()))
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
