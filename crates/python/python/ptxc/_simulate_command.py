"""The `ptxc` command of the wheel. It has only `simulate`, and hands the rest to the full one."""

import os
import shutil
import signal
import sys

from . import _native


def main() -> int | str:
    if sys.argv[1:2] == ["simulate"]:
        # The command gets the terminal's interrupt too, and decides what becomes of it.
        signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return _native.simulate(sys.argv[2:], _native.__file__)
        except OSError as error:
            return f"error: {error}"
    for folder in os.get_exec_path():
        if (other := shutil.which("ptxc", path=folder)) and not _is_script(other):
            os.execv(other, [other, *sys.argv[1:]])
    return "error: the Python package has only `ptxc simulate`; the crate ptxc-cli has the rest"


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"
