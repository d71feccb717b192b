import importlib.metadata
import sys
import threading
import time
from pathlib import Path

import pytest

import ptxc

FIXTURES = Path(__file__).parents[3] / "fixtures"
KERNEL = """define ptx_kernel void @"k.1"(i8 %n, ptr %p) "nvvm.reqntid"="64" {
  call void @helper(ptr %p)
  ret void
}
declare void @helper(ptr)
"""


def test_the_result_describes_the_kernels():
    compiled = ptxc.compile(KERNEL, "sm_90", ptx_version="8.0")
    (kernel,) = compiled.kernels
    assert ".version 8.0\n.target sm_90" in compiled.ptx
    assert (kernel.source_name, kernel.name) == ("k.1", "k_$_1")
    assert kernel.directives == (".reqntid 64, 1, 1",)
    assert [(each.offset, each.size) for each in kernel.parameters] == [(0, 1), (8, 8)]
    assert compiled.undefined_symbols == ("helper",)
    assert [each.severity for each in compiled.diagnostics] == ["warning"]


def test_modules_are_linked_and_libdevice_is_found():
    helper = b"define void @helper(ptr %p) { ret void }"
    modules = [KERNEL, helper, FIXTURES / "xla/softmax-f32/raw.ll"]
    assert ptxc.compile(modules, "sm_80").undefined_symbols == ()


def test_bad_ir_raises_with_its_place():
    with pytest.raises(ptxc.CompileError, match="<module 1>:2:3") as raised:
        ptxc.compile(KERNEL.replace("call", "cal"), "sm_80")
    error = raised.value.diagnostics[-1]
    assert (error.severity, error.line, error.column) == ("error", 2, 3)
    assert raised.value.kind == error.kind == "invalid-input"
    with pytest.raises(ptxc.CompileError) as raised:
        ptxc.compile("@x = thread_local global i32 0", "sm_80")
    assert raised.value.kind == "unsupported"


def test_an_option_that_is_not_given_leaves_the_choice_to_the_ir():
    ir = """define float @f(float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
      %ratio = fdiv afn float %x, %y
      ret float %ratio
    }"""
    assert "div.approx.ftz.f32" in ptxc.compile(ir, "sm_80").ptx
    assert "div.approx.f32" in ptxc.compile(ir, "sm_80", ftz=False).ptx
    assert "div.rn.ftz.f32" in ptxc.compile(ir, "sm_80", division="exact").ptx


def test_launch_bounds_come_from_the_options():
    def directives(ir, bounds):
        return ptxc.compile(ir, "sm_80", launch_bounds=bounds).kernels[0].directives

    bare = KERNEL.replace('"nvvm.reqntid"="64"', "")
    assert directives(bare, "maxntid=16,16") == (".maxntid 16, 16, 1",)
    assert directives(KERNEL, "maxntid=16,16") == (".reqntid 64, 1, 1",)
    assert directives(KERNEL, {"k.1": "maxnreg=40"}) == (".reqntid 64, 1, 1", ".maxnreg 40")


def test_the_wheel_carries_its_readme_and_licences():
    wheel = importlib.metadata.distribution("ptxc")
    assert "ptxc.compile(" in wheel.read_text("METADATA")
    assert "Apache License" in wheel.read_text("licenses/LICENSE-APACHE")
    assert "Permission is hereby granted" in wheel.read_text("licenses/LICENSE-MIT")


@pytest.mark.parametrize(
    "options", [{"target": "90"}, {"fp_contract": "yes"}, {"opt_level": 4}, {"ptx_version": "x"}]
)
def test_a_bad_option_is_a_value_error(options):
    with pytest.raises(ValueError):
        ptxc.compile(KERNEL, **{"target": "sm_80", **options})


def test_other_threads_run_meanwhile():
    ir = "".join(f"define void @f{number}() {{ ret void }}\n" for number in range(20000))
    turns, stop = [], threading.Event()

    def take_turns():
        while not stop.is_set():
            turns.append(None)
            time.sleep(0.0001)

    # With so long an interval, the other thread runs only when this one lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=take_turns)
    thread.start()
    before = len(turns)
    ptxc.compile(ir, "sm_80", libdevice="unused", threads=1)
    after = len(turns)
    stop.set()
    thread.join()
    sys.setswitchinterval(interval)
    assert after > before
