"""Runs whole programs of ptxc's kernels: `ptxc simulate python simulated_jax_program.py NAME...`."""

import sys

import jax
import jax.numpy as jnp
import jax_workloads
import numpy as np

import ptxc

random = np.random.default_rng(0)


def array(dtype, *shape):
    if jnp.issubdtype(dtype, jnp.integer):
        return random.integers(0, 8, shape).astype(dtype)
    return random.uniform(0.1, 1, shape).astype(dtype)


def check(name):
    function, *arguments = getattr(jax_workloads, name)(array)
    on_gpu, on_cpu = (jax.device_put(arguments, jax.devices(kind)[0]) for kind in ("cuda", "cpu"))
    executable, compiled = ptxc.jax.compile(jax.jit(function).lower(*on_gpu))
    results, expected = executable(*on_gpu), jax.jit(function)(*on_cpu)
    for ours, theirs in zip(*map(jax.tree.leaves, (results, expected)), strict=True):
        assert ours.device.device_kind.startswith("ptxc simulator")
        ours, theirs = (np.asarray(each).astype("float64") for each in (ours, theirs))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)
    print(name, len(compiled.kernels))


if __name__ == "__main__":
    # A GPU would otherwise multiply in TF32.
    jax.config.update("jax_default_matmul_precision", "highest")
    for name in sys.argv[1:]:
        check(name)
