"""Makes numba-cuda hand the simulated driver PTX, which it would otherwise link to a cubin alone."""

import functools
from typing import Any

from cuda.core import ObjectCode
from numba import cuda  # noqa: F401  # This import is what makes `numba.cuda` numba-cuda's.
from numba.cuda import dispatcher
from numba.cuda.cudadrv import driver

from . import _simulated_driver
from ._simulated_ptxas import with_ptx


@functools.cache
def install() -> None:
    create, complete, launch = driver._Linker.__init__, driver._Linker.complete, dispatcher.launch

    def create_without_lto(linker: Any, *arguments: Any, **options: Any) -> None:
        create(linker, *arguments, **options)
        # With LTO the inputs would not be PTX. A link with flags is only for looking at.
        if not linker.additional_flags:
            linker.lto = False

    def complete_with_ptx(linker: Any) -> Any:
        cubin = complete(linker)
        texts = [code.code for code in linker._object_codes if code.code_type == "ptx"]
        ptx = b"\n".join(bytes(text).rstrip(b"\0") for text in texts)
        return ObjectCode.from_cubin(with_ptx(bytes(cubin.code), ptx))

    def launch_and_explain(*arguments: Any) -> None:
        try:
            launch(*arguments)
        except Exception as error:
            if str(error).startswith("CUDA_ERROR") and (message := _simulated_driver.message()):
                error.args = (f"{str(error).partition(':')[0]}: {message}",)
            raise

    driver._Linker.__init__ = create_without_lto
    driver._Linker.complete = complete_with_ptx
    dispatcher.launch = launch_and_explain
