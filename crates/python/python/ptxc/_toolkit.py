"""Finds the parts of NVIDIA's CUDA toolkit, and says which PTX a release of it takes."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_LIBDEVICE = "nvvm/libdevice/libdevice.10.bc"


def _in_wheels(name: str) -> Iterator[Path]:
    """NVIDIA's wheels beside this package, and then anywhere on Python's path."""
    for folder in (str(Path(__file__).parent.parent), *sys.path):
        yield from sorted(Path(folder, "nvidia").glob(f"*/{name}"))


def libdevice(home: str | None = None) -> Path | None:
    """The file in `home`, in the toolkit that the environment names, or else in a wheel."""
    if home and Path(home, _LIBDEVICE).is_file():
        return Path(home, _LIBDEVICE)
    if named := os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"):
        # The library's own search says best what is wrong with a toolkit.
        return Path(named, _LIBDEVICE) if Path(named, _LIBDEVICE).is_file() else None
    return next(_in_wheels(_LIBDEVICE), None)


def ptx_version_of(release: tuple[int, int]) -> str:
    """The newest PTX version that a release of CUDA, from 11.0 on, takes."""
    major, minor = release
    # CUDA 12.6 brought no new version.
    return f"{major - 4}.{minor - 1 if major == 12 and minor >= 6 else minor}"


@functools.cache
def installed_ptx_version(home: str | None) -> str | None:
    """The newest PTX version that every ptxas which XLA may pick takes; None if there is none."""
    homes = filter(None, (home, os.environ.get("CUDA_HOME")))
    found = [*(Path(each, "bin/ptxas") for each in homes), *_in_wheels("bin/ptxas")]
    programs = {path for path in found if path.is_file()} or {
        Path(path) for path in map(shutil.which, ("ptxas", "/usr/local/cuda/bin/ptxas")) if path
    }
    banners = (subprocess.check_output([path, "--version"], text=True) for path in programs)
    matches = (re.search(r"release (\d+)\.(\d+)", banner) for banner in banners)
    releases = [(int(match[1]), int(match[2])) for match in matches if match]
    return ptx_version_of(min(releases)) if releases else None
