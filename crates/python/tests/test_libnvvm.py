"""Our libNVVM interface beside NVIDIA's own library."""

import ctypes

import pytest
from cuda import pathfinder
from cuda.bindings import nvjitlink

HEADER = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
"""
CALLEE = "define half @second(half %a, half %b) { ret half %b }"
CALLER = """
declare half @second(half, half)
define void @k(half* %p) {
  %old = load half, half* %p
  %new = call half @second(half 1.0, half %old)
  store half %new, half* %p
  ret void
}
!nvvm.annotations = !{!1}
!1 = !{void (half*)* @k, !"kernel", i32 1}
"""


def compile_with(library, ir):
    nvvm, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()
    source = (HEADER + ir).encode()
    nvvm.nvvmCreateProgram(ctypes.byref(program))
    nvvm.nvvmAddModuleToProgram(program, source, ctypes.c_size_t(len(source)), b"module")
    assert nvvm.nvvmCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=compute_80")) == 0
    nvvm.nvvmGetCompiledResultSize(program, ctypes.byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    nvvm.nvvmGetCompiledResult(program, ptx)
    nvvm.nvvmDestroyProgram(ctypes.byref(program))
    return ptx.value


@pytest.mark.parametrize(("for_us", "for_nvidia"), [(CALLER, CALLEE), (CALLEE, CALLER)])
def test_nvidias_linker_joins_a_call_that_passes_halves(build, for_us, for_nvidia):
    nvidias = pathfinder.load_nvidia_dynamic_lib("nvvm").abs_path
    modules = [compile_with(build / "libnvvm.so", for_us), compile_with(nvidias, for_nvidia)]
    assert [b"ptxc" in ptx for ptx in modules] == [True, False]
    linker = nvjitlink.create(1, ["-arch=sm_80"])
    for ptx in modules:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), "module")
    nvjitlink.complete(linker)
    assert nvjitlink.get_linked_cubin_size(linker) > 0
