import re
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import jax_workloads
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache

import ptxc


def lower(function, shape, sm="80"):
    sharding = jax.sharding.make_single_device_sharding(jax_workloads.device(sm))
    return jax.jit(function).lower(jax.ShapeDtypeStruct(shape, jnp.float32, sharding=sharding))


def test_the_executable_is_built_from_ptx_that_computes_the_function(simulate):
    executable, compiled = ptxc.jax.compile(lower(lambda x: jnp.exp(x) / (x + 3), (32,)))
    assert isinstance(executable, jax.stages.Compiled)
    (kernel,) = compiled.kernels
    x = np.linspace(-2, 2, 32, dtype="float32")
    arguments = [{"buffer": "x"}, {"buffer": "out"}]
    launch = {"kernel": kernel.name, "grid": [1, 1, 1], "block": [32, 1, 1], "args": arguments}
    simulate(compiled.ptx, [launch], {"x": x}, {"out": np.exp(x) / (x + 3)})


def test_a_sort_and_the_other_kernels_are_all_ours():
    _, compiled = ptxc.jax.compile(lower(lambda x: jnp.sort(jnp.exp(x)) + x.sum(), (8, 128)))
    sorts = [kernel.name.startswith("sort") for kernel in compiled.kernels]
    assert set(sorts) == {True, False}


@pytest.mark.parametrize(
    ("name", "sm"), [("classifier", "90"), ("histogram", "80"), ("orbits", "100")]
)
def test_each_kernel_that_a_whole_program_launches_is_in_its_own_part(name, sm, monkeypatch):
    launched = []

    def finish(backend, original=ptxc.jax._Backend.finish):
        (thunks,) = backend.dump.glob("*.thunk_sequence.txt")
        launched.extend(re.findall(r"k\w*Kernel \[.*?\] (?:kernel=)?(\w+)", thunks.read_text()))
        return original(backend)

    monkeypatch.setattr(ptxc.jax._Backend, "finish", finish)
    _, compiled = ptxc.jax.compile(jax_workloads.lower(name, sm))
    assert launched and set(launched) <= {kernel.name for kernel in compiled.kernels}
    assert all(part.ptx.count(".entry") == len(part.kernels) <= 1 for part in compiled.parts)
    assert compiled.ptx.count(".entry") == len(compiled.kernels)


def test_xlas_flags_are_honoured():
    def ptx(**options):
        return ptxc.jax.compile(lower(lambda x: 2 / x, (32,), "90"), **options)[1].ptx

    assert ".target sm_90a" in ptx() and "div.full.f32" in ptx()
    assert "div.full.ftz.f32" in ptx(xla_gpu_ftz=True)


def test_threads_get_their_own_kernels():
    programs = [lower(lambda x, n=n: x + (1000.0 + n), (32,), "90") for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(ptxc.jax.compile, programs))
    for number, (_, compiled) in enumerate(results):
        assert f"0f{np.float32(1000 + number).view('uint32'):08X}" in compiled.ptx


def test_a_program_without_kernels_has_none():
    assert ptxc.jax.compile(lower(lambda x: x, (32,)))[1].kernels == ()


def test_a_refusal_raises_and_the_next_program_compiles(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(ptxc._toolkit, "libdevice", lambda *_: tmp_path / "missing.bc")
        with pytest.raises(ptxc.CompileError, match=r"missing\.bc") as raised:
            ptxc.jax.compile(lower(jnp.sin, (32,)))
    assert raised.value.kind == "missing-tool"
    assert len(ptxc.jax.compile(lower(jnp.sin, (32,)))[1].kernels) == 1


def test_a_compilation_that_takes_our_number_costs_only_a_second_try(monkeypatch):
    others = [lower(jnp.cos, (32,), "90")]

    def last_number(*arguments, original=ptxc.jax._last_module_number):
        number = original(*arguments)
        if others:
            others.pop().compile()
        return number

    monkeypatch.setattr(ptxc.jax, "_last_module_number", last_number)
    assert "tanh" in ptxc.jax.compile(lower(jnp.tanh, (32,)))[1].kernels[0].name


def test_the_persistent_cache_brings_in_nothing_of_llvms(tmp_path):
    settings = {
        "jax_compilation_cache_dir": str(tmp_path),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    before = {name: getattr(jax.config, name) for name in settings}
    try:
        for name, value in settings.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()
        lower(jnp.sinh, (32,)).compile()
        for _ in range(2):
            assert len(ptxc.jax.compile(lower(jnp.sinh, (32,)))[1].kernels) == 1
    finally:
        for name, value in before.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()


def test_a_silent_fall_back_to_llvm_is_an_error(monkeypatch):
    monkeypatch.setattr(ptxc.jax, "_last_module_number", lambda *_: 9_000_000)
    with pytest.raises(ptxc.CompileError, match="with LLVM"):
        ptxc.jax.compile(lower(jnp.tanh, (32,)))


def test_a_program_for_the_cpu_is_refused():
    with pytest.raises(ptxc.CompileError, match="for a cpu"):
        ptxc.jax.compile(jax.jit(jnp.tanh).lower(1.0))


def test_an_unknown_version_is_refused(monkeypatch):
    monkeypatch.setattr(jax, "__version__", "0.13.0")
    with pytest.raises(RuntimeError, match=r"JAX 0\.10 to 0\.12, and this is 0\.13\.0"):
        ptxc.jax.compile(lower(jnp.tanh, (32,)))
