"""Each program has a process of its own, since the simulator takes the driver's place for good."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SIMULATE = ["ptxc", "simulate"]


def run(*command, status=0, **environment):
    environment = {**os.environ, **environment}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == status, done.stderr
    return done


def test_the_driver_answers_nvidias_bindings():
    errors = run(sys.executable, HERE / "simulated_driver_program.py").stderr
    assert "ptxc simulator: cuGraphCreate: not implemented" in errors


@pytest.mark.parametrize(
    ("before", "after", "first_line"),
    [
        ([], ["ptxc"], "ptxc ptxc simulator (sm_80)"),
        ([*SIMULATE, "--races", "--arch=sm_90", "--"], [], "ptxc ptxc simulator (sm_90)"),
        ([*SIMULATE, "--races", "--compiler=frontend"], [], "libNVVM ptxc simulator (sm_80)"),
    ],
)
def test_numba_runs_and_its_faults_name_the_source(before, after, first_line):
    output = run(*before, sys.executable, HERE / "simulated_numba_program.py", *after).stdout
    assert output.splitlines()[0] == first_line
    race, _, overrun = output.partition("CUDA_ERROR_ILLEGAL_ADDRESS")
    assert "data race" in race
    assert "simulated_numba_program.py:21" in race
    assert "offset 240 of a 240-byte allocation" in overrun
    assert "simulated_numba_program.py:18" in overrun


@pytest.mark.parametrize("compiler", ["llvm", "ptxc", "ptxc-alone"])
@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_triton_gives_numpys_results(arch, compiler, tmp_path_factory):
    cache = str(tmp_path_factory.getbasetemp() / "triton")
    program = HERE / "simulated_triton_program.py"
    run(sys.executable, program, arch, compiler, TRITON_CACHE_DIR=cache)


@pytest.mark.parametrize(
    ("arch", "programs"),
    [
        ("sm_80", ["classifier", "histogram"]),
        ("sm_90", ["orbits", "narrow_types", "distributions"]),
    ],
)
def test_jax_gives_the_cpus_results(arch, programs):
    program = [sys.executable, HERE / "simulated_jax_program.py", *programs]
    # XLA would otherwise leave out other roundings on the GPU than on the CPU.
    environment = {"JAX_PLATFORMS": "cuda,cpu", "XLA_FLAGS": "--xla_allow_excess_precision=false"}
    output = run(*SIMULATE, "--races", f"--arch={arch}", *program, **environment).stdout
    assert [line.split()[0] for line in output.splitlines()] == programs


def test_jax_starts_with_one_call_and_refuses_what_needs_a_library():
    code = """import ptxc
ptxc.simulator.jax()
import jax.numpy as jnp
total = jnp.arange(100).sum()
print(total, total.device.device_kind)
jnp.fft.fft(jnp.ones(8)).block_until_ready()"""
    done = run(sys.executable, "-c", code, status=1, JAX_PLATFORMS="cuda")
    assert done.stdout == "4950 ptxc simulator (sm_80)\n"
    assert "JaxRuntimeError" in done.stderr


def test_a_kernel_that_is_built_into_jax_fails_rather_than_being_left_out():
    code = """import jax
print(jax.lax.linalg.lu_pivots_to_permutation(jax.numpy.array([2, 2, 2]), 3))"""
    done = run(*SIMULATE, sys.executable, "-c", code, status=1, JAX_PLATFORMS="cuda")
    assert done.stdout == ""
    assert "built into the program as machine code" in done.stderr.splitlines()[-1]


def test_importing_hides_no_driver():
    code = """import ctypes, os, ptxc.simulator
assert not hasattr(ctypes.CDLL(None), "cuInit")
ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)"""
    assert "OSError" in run(sys.executable, "-c", code, status=1).stderr


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ("load(arch='sm_81')", "ValueError"),
        ("load(race=True)", "there is no setting 'race'"),
        ("load(arch='sm_80'); load(); load(arch='sm_90')", "already running"),
    ],
)
def test_wrong_settings_are_refused(calls, message):
    code = f"from ptxc.simulator import load; {calls}"
    assert message in run(sys.executable, "-c", code, status=1).stderr


def test_the_command_keeps_the_users_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = run(*SIMULATE, sys.executable, "-c", "exit(3)", status=3, PYTHONPATH=path)
    assert done.stdout == "mine\n" * 2
